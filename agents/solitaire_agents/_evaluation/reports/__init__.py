"""Reports: keeping the records of games, and the figures, tables, pages and datasets that follow from them."""
