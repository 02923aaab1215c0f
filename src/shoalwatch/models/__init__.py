"""Saved models, and running them without PyTorch."""
