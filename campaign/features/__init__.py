"""Numbers that describe candidates."""
