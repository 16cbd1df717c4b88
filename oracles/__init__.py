"""A molecule in, numbers out."""
