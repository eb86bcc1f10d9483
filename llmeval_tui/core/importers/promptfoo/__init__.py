"""A promptfoo configuration as a suite. No code in it is run, and nothing is fetched."""
