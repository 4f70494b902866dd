"""Evaluation: playing agents on the same deals, and the statistics and reports on those games."""
