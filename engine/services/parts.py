"""Names the files that are written aside, so that those of a killed run can be told and removed."""

import os
import re
import sys
import time
import zlib
from contextlib import suppress
from pathlib import Path

PART = re.compile(r"\.pipeloom-([0-9a-f]{8})-(\d{1,9})-[0-9a-f]+\.part")
WEEK = 7 * 86_400
LOOK_EVERY = 600
_looked: dict[Path, float] = {}


def new_part_name() -> str:
    return f".pipeloom-{_system()}-{os.getpid()}-{os.urandom(6).hex()}.part"


def remove_abandoned_parts(folder: Path) -> None:
    """Looks only now and then, as a run may write thousands of files into one folder."""
    now = time.time()
    if now - _looked.get(folder, 0) < LOOK_EVERY:
        return
    if len(_looked) > 1000:
        _looked.clear()
    _looked[folder] = now
    with suppress(OSError):
        for match in filter(None, map(PART.fullmatch, os.listdir(folder))):
            with suppress(OSError):
                part, is_local = folder / match[0], os.name == "posix" and match[1] == _system()
                if _is_dead(int(match[2])) if is_local else part.stat().st_mtime < now - WEEK:
                    part.unlink()


def _system() -> str:
    """Within which a process id means one process: other machines and containers may write to the same folder."""
    if sys.platform == "win32":
        name = ""
    else:
        name = os.uname().nodename
    with suppress(OSError):
        name += os.readlink("/proc/self/ns/pid")
    return f"{zlib.crc32(os.fsencode(name)):08x}"


def _is_dead(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return True
    return False
