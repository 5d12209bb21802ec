"""One training loop for every network, and the pairs that feed it."""
