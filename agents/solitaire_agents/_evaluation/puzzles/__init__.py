"""Scoring agents on the puzzles, and the report of that."""
