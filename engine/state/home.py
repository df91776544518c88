"""Where Pipeloom keeps its state and its caches."""

import os
from pathlib import Path


def state_folder() -> Path:
    """For what must last: trust and the state of flows. Made if missing."""
    return _private_folder("state")


def cache_folder() -> Path:
    """For what can be fetched again. Made if missing."""
    return _private_folder("cache")


def _private_folder(kind: str) -> Path:
    if home := os.environ.get("PIPELOOM_HOME"):
        folder = Path(home, kind).expanduser().absolute()
    else:
        from platformdirs import PlatformDirs

        usual = PlatformDirs("pipeloom", appauthor=False)
        folder = usual.user_state_path if kind == "state" else usual.user_cache_path
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
