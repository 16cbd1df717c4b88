"""Which candidates to evaluate next: posteriors in, indices out. Nothing here knows of chemistry."""
