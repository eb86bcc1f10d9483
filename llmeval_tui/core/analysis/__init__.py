"""From trial rows to candidates, a selection, comparisons and a verdict."""
