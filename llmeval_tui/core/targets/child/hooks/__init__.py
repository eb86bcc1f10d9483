"""Seeing an agent's model and tool calls through its framework's own hook, a module for each."""
