"""Playing games with agents. What comes out is a record of each game."""
