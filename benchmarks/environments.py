"""Makes the environments that the contenders run in, outside the checkout and on one Python."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pipeloom-benchmarks")

# riko's fastest build. Its extra "perf" would silently resolve to an old release.
RIKO = ["riko[async]==0.77.3", "lxml", "fastfeedparser"]
PETL = "petl==1.8.3"


def find_python(given: str | None) -> str:
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    usual = [sys.executable, "python3.12", *map(str, pyenv.glob("versions/3.12.*/bin/python"))]
    for python in filter(None, map(shutil.which, [given] if given else usual)):
        if subprocess.run([python, "--version"], capture_output=True).stdout.startswith(b"Python 3.12."):
            return python
    sys.exit("riko's best build needs Python 3.12. Say where one is with --python.")


def for_riko(python: str) -> Path:
    return _environment("riko", python, RIKO, [])


def for_pipeloom(python: str) -> Path:
    """The hand-written scripts and petl run here too, on the same libraries."""
    pins = ROOT / "constraints.txt"
    arguments = ["--constraint", str(pins), "--editable", str(ROOT), PETL]
    return _environment("pipeloom", python, arguments, [pins, ROOT / "pyproject.toml"])


def _environment(name: str, python: str, pip_arguments: list[str], sources: list[Path]) -> Path:
    """The folder of its programs. It is made anew when what it was made from has changed."""
    folder = HOME / name
    stamp = folder / "installed.txt"
    recipe = repr([python, pip_arguments, [path.read_bytes() for path in sources]])
    if not stamp.exists() or stamp.read_text(encoding="utf-8") != recipe:
        print(f"Installing {name} into {folder}", file=sys.stderr)
        subprocess.run([python, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin" / "python", "-m", "pip", "install", "--quiet", *pip_arguments], check=True)
        stamp.write_text(recipe, encoding="utf-8")
    return folder / "bin"
