"""The reranker: a graph network over the cards, which gives the fair hint a second opinion on a turn's best stops."""
