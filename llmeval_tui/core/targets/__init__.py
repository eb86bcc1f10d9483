"""What answers one case: a model, the tool loop or the user's own agent."""
