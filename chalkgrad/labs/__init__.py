"""The labs that ship with chalkgrad, one to a file. Each file holds its own solutions."""
