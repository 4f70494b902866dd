"""The relational network that reads `observation="tokens"`: its graph, and its layers."""
