"""Which candidates next. Numbers in, indices out."""
