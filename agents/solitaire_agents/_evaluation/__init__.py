"""The evaluator. `play/`, `reports/` and `benchmarks/` each import only those before them, and the files here use all."""
