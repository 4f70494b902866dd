"""The evaluator. A task has samples. Running it appends to a log, a summary is a function of the log, and the tables
and the page are views of the summary.
"""
