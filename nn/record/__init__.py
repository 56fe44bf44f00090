"""The record of a pass: calls.py writes it, and layers.py reads it as neurons and layers."""
