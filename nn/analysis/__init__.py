"""Reading a model: the numbers of one pass, and why it does not learn."""
