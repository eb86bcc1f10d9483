"""Chat messages as vendors and frameworks write them, and what in them we cannot read."""
