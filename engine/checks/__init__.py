"""Checking a gradient against finite differences: at one point, or for a whole operation."""
