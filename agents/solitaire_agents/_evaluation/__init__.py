"""The evaluator, in three rooms: `play/`, `reports/` and `benchmarks/`.

Each imports only those before it. The files here are the entry points, which use all three.
"""
