"""Training. fit.py is the front; it runs the loop on an objective, after checking the data."""

from nn.training.history import History as History  # pickles look for it here
