"""The Run tab: setting a run up and watching it."""
