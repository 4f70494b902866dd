"""The files that runs and reports store: their schemas, and how older formats are read."""
