"""A training run on disk: its config and its folder. Trainers write these, and agents are loaded from them."""
