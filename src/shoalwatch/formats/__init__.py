"""Readers for the files that people bring: sheets and label sets."""
