"""Starting jobs, waiting for them, and recording how they ended."""
