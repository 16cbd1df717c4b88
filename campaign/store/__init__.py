"""The campaign's memory: one SQLite file.

`store.Store` is the way in. Its methods are written by topic, in `settings`, `picks`, `attempts` and `results`, and
return the types of `records`. `schema` has the tables and their migrations.
"""
