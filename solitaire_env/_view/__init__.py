"""Showing a position to people."""
