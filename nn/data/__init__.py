"""From a CSV file to a data set. Start at reading.py."""
