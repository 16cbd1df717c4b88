"""Properties of any complex or structure."""
