"""Games with a stock and a waste."""
