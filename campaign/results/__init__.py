"""Views of the store: rankings, tables, status and structures."""
