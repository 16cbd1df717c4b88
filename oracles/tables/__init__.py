"""Tables of results as people save them, and the oracle that replays one."""
