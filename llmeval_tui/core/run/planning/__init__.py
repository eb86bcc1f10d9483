"""What a run will do, worked out before any call: its trials, its cost and its refusals."""
