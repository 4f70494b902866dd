"""Training: one loop that keeps the run folder, around a learner for each agent."""
