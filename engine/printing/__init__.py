"""Writing explanations out. Each output format has a file here."""
