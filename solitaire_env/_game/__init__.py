"""One game as Python sees it: positions, move notation, and `Game`."""
