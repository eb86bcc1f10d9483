"""The suite: its schema, readers, datasets and templates."""
