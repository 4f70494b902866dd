"""Compiled kernels: the one implementation of the rules. They check nothing, so callers validate first."""
