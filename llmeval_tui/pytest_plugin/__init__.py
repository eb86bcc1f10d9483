"""Suites as pytest tests: `pytest --llmeval`."""
