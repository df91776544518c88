"""What the studio keeps from one start to the next."""

import json
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QSettings

from pipeloom.engine.state.home import state_folder

RECENT_KEPT = 10


def preferences() -> QSettings:
    return QSettings(str(state_folder() / "studio.ini"), QSettings.Format.IniFormat)


def recent_files(key: str = "recent") -> list[Path]:
    """With the key "open", those that were open when the studio was closed."""
    with suppress(ValueError, TypeError):
        return [path for path in map(Path, json.loads(str(preferences().value(key)))) if path.is_file()]
    return []


def remember(path: Path) -> None:
    paths = list(dict.fromkeys([path, *recent_files()]))[:RECENT_KEPT]
    preferences().setValue("recent", json.dumps(list(map(str, paths))))
