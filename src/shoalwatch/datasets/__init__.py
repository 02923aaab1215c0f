"""Labelled frames, crops and clips, for training and evaluation."""
