"""Errors, files and optional dependencies. These know nothing of cards, and are all that the agents share privately."""
