"""Runs and comparisons as reports, and JSON reports read back as runs."""
