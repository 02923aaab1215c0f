"""Fit a network that names whole pictures, and learn from held-out groups how far to trust it."""
