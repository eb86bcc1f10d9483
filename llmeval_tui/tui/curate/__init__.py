"""Reviewing the cases that traces suggest."""
