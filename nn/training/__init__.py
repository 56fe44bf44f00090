"""Training. Start at fit.py, which checks the data and runs the loop on an objective."""

from nn.training.history import History as History  # pickles look for it here
