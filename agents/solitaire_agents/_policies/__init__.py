"""The agents that can be evaluated or watched, and how each is loaded."""
