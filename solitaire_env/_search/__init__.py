"""The solver, the fair look-ahead, the value net that guides both, and hints."""
