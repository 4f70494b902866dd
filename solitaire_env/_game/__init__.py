"""`Game`, and the positions that it starts from."""
