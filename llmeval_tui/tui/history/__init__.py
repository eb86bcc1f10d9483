"""The History tab: every stored run."""
