"""Compiling and caching kernels, and the machine operations that they use. Nothing here knows of cards."""
