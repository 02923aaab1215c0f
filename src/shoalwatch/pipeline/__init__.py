"""Whole jobs: read, detect, track, measure, store."""
