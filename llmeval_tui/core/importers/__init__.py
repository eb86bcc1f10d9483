"""Other tools' files, read as ours: promptfoo configurations and golden sets."""
