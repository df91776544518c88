"""The example flows that come with Pipeloom."""

from pathlib import Path

from pipeloom import resources
from pipeloom.engine.flow.file import SUFFIX

FIRST_EXAMPLE = "news-digest"


def examples() -> dict[str, Path]:
    folder = Path(resources.__path__[0], "examples").resolve()
    return {path.name.removesuffix(SUFFIX): path for path in sorted(folder.glob(f"*{SUFFIX}"))}
