"""Plumbing for the modules: checking inputs and writing files."""
