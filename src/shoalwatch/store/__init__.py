"""The SQLite record, and the tables that derive from it."""
