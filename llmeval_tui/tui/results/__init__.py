"""The Results tab: candidates, the grid of trials, and each trial."""
