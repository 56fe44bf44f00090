"""Putting a backward pass into words: names, formulas, the walk, the quiz, why and nudge."""
