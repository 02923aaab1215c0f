"""Fit a detector: varied pictures from labelled frames, and the run that spends the budget on them."""
