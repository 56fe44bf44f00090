"""Plumbing for the core and the features: error messages, copying, and formatting numbers."""
