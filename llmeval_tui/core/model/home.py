"""Where llmeval keeps its data."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    """The folder of the store and of the app's preferences."""
    return Path(os.environ.get("LLMEVAL_HOME") or user_data_path("llmeval")).expanduser()
