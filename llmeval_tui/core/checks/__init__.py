"""Pure, synchronous checks: an outcome in, a verdict out."""
