"""Benchmarks: who may enter, how entries are scored, and the reference entries."""
