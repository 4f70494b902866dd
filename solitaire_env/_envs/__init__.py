"""The Gymnasium environments, and the batch of games that all of them step."""
