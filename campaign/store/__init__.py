"""The campaign's memory: one SQLite file."""
