"""Reading and writing users' files: YAML and JSON with positions, tables, and atomic writes."""
