"""A results folder: the SQLite record, the corrections of a review, and the tables."""
