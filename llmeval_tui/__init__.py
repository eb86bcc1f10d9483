"""Find out which model, prompt or agent version to ship, and how sure you can be."""

from llmeval_tui.core.targets.recording import step

__all__ = ["step"]
