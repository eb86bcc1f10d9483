"""The `table` format: results laid out for a terminal."""
