"""The files that an import copies beside a suite. They use nothing of llmeval's."""
