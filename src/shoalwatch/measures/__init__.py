"""Pure functions from counted detections to ecological numbers."""
