"""Makes the checkout's .venv from the pinned versions, and keeps it up to date."""

import hashlib
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036 (any python3 may start these scripts)
    sys.exit(f"Pipeloom needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")

import system_packages

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PINS = ROOT / "constraints.txt"
STAMP = VENV / "installed.txt"
"""What the environment was made from, then the extras that it has. Written last, so a broken-off set-up is redone."""
VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


def say(text: str) -> None:
    """Stdout is left to the flow's items."""
    print(text, file=sys.stderr, flush=True)


def program(name: str) -> str:
    return str(VENV / "Scripts" / f"{name}.exe" if os.name == "nt" else VENV / "bin" / name)


def prepare(extras: set[str]) -> None:
    """Install Pipeloom with these extras and the system packages that they need, unless that is done already."""
    _install_system_packages(system_packages.missing(extras))
    recipe = _recipe()
    made_from, *installed = STAMP.read_text(encoding="utf-8").split("\n") if STAMP.exists() else [""]
    if made_from == recipe and extras <= set(installed) and os.path.exists(program("python")):
        return
    STAMP.unlink(missing_ok=True)
    if not _venv_works():
        _make_venv()
    extras = extras | set(installed) if made_from == recipe else extras
    target = f".[{','.join(sorted(extras))}]" if extras else "."
    say(f"Installing Pipeloom's libraries into {VENV}. Later starts skip this.")
    pip = [program("python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    _run([*pip, "--constraint", PINS.name, "--editable", target], "The libraries could not be installed")
    STAMP.write_text("\n".join([recipe, *sorted(extras)]), encoding="utf-8")


def _recipe() -> str:
    sources = [(ROOT / "pyproject.toml").read_bytes(), PINS.read_bytes(), bytes(ROOT), VERSION.encode()]
    return hashlib.sha256(b"\0".join(sources)).hexdigest()


def _venv_works() -> bool:
    probe = f"import pip, sys; sys.exit(sys.version_info[:2] != {sys.version_info[:2]})"
    python = program("python")
    return os.path.exists(python) and subprocess.run([python, "-c", probe], capture_output=True).returncode == 0


def _make_venv() -> None:
    if not find_spec("ensurepip"):  # Debian and Ubuntu ship it apart from Python
        _install_system_packages([{"apt-get": f"python{VERSION}-venv"}], vital=True)
    _run([sys.executable, "-m", "venv", "--clear", str(VENV)], f"{VENV} could not be made")


def _install_system_packages(packages: list[system_packages.Package], vital: bool = False) -> None:
    """Without a vital package the set-up ends. Without another it goes on, as the desktop may not need that one."""
    advice = system_packages.install(packages)
    if advice and vital:
        sys.exit(advice)
    if advice:
        say(advice)


def _run(command: list[str], failure: str) -> None:
    # Stdin may hold the flow or its data.
    if subprocess.call(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        sys.exit(f"{failure}; the cause is above. Mend it and run the same command again.")
