"""Puzzles: small positions with nothing hidden, as prompts whose answers can be scored."""
