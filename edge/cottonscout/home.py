"""Where the log and the settings are kept."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    chosen = os.environ.get("COTTONSCOUT_HOME")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("cottonscout")
