"""Doing a run's trials: answering, grading, committing and reporting progress."""
