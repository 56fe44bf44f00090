"""Reading the formulas and answers that people type."""
