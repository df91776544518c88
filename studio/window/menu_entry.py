"""Puts the studio in the desktop's menu of applications."""

import re
import sys
from pathlib import Path

from PySide6.QtCore import QStandardPaths

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.services.files import save
from pipeloom.studio.look.icons import LOGO
from pipeloom.studio.window.commands.help import TAGLINE

DESKTOP_NAME = "pipeloom"


def add_to_menu() -> Path:
    """Gives the file that was written."""
    if sys.platform in ("win32", "darwin"):
        raise PipeloomError("--add-to-menu is for Linux and BSD desktops. Here, make a shortcut to `pipeloom`.")
    folder = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.ApplicationsLocation))
    python = re.sub(r'["`$\\]', r"\\\g<0>", sys.executable).replace("%", "%%")
    entry = {
        "Type": "Application",
        "Name": "Pipeloom",
        "Comment": TAGLINE,
        "Exec": f'"{python}" -P -m pipeloom studio %f',
        "Icon": str(LOGO),
        "Categories": "Utility;",
        "StartupWMClass": "Pipeloom",
    }
    lines = "".join(f"{key}={value}\n" for key, value in entry.items()).replace("\\", "\\\\")
    folder.mkdir(parents=True, exist_ok=True)
    save(file := folder / f"{DESKTOP_NAME}.desktop", f"[Desktop Entry]\n{lines}".encode())
    return file
