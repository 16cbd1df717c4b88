"""The candidates of a campaign. `protocol.SearchSpace` says what a space offers; `Space` and `Library` are two."""
