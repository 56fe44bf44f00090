"""Saving a model as a JSON file, and loading it."""
