"""Pictures of a position: where its cards lie, and how they are drawn."""
