"""Name a whole campaign's tracks from the few that a person names."""
