"""Where work that depends only on the photos' content is kept between runs."""

import os
from pathlib import Path

import platformdirs

from cottonscout.home import home


def cache_folder() -> Path:
    """It is safe to delete."""
    moved = os.environ.get("COTTONSCOUT_HOME")
    folder = home() / "cache" if moved else platformdirs.user_cache_path("cottonscout")
    folder.mkdir(parents=True, exist_ok=True)
    return folder
