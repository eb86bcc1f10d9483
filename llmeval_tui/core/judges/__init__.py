"""Grading by a model: a rubric on one answer, or a choice between two."""
