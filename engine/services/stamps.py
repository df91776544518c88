"""Telling whether a file has changed."""

import os

Stamp = tuple[int, int, int] | None


def stamp_of(path: str | os.PathLike[str]) -> Stamp:
    """Differs once the file has been edited or replaced. None if there is no such file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
