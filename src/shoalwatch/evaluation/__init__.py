"""Run a model over labelled data, and score it."""
