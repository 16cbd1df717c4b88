"""Barriers of elementary steps."""
