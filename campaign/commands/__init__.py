"""What the command line and `Campaign` offer."""
