"""Frames with true times, from the files that cameras write."""
