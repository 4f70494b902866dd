"""Showing a position to people: text, the picture, and the table that they play on."""
