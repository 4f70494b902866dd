"""The four commands: thin shells that read flags, show progress and print results."""
