"""Explanations of a backward pass, as data. engine/printing turns them into text."""
