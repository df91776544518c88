"""Tells the user how to get the libraries of an optional part."""

import os
import sys


def libraries_of(extra: str) -> list[str]:
    from importlib.metadata import requires

    marker = f'; extra == "{extra}"'
    return [line.removesuffix(marker) for line in requires("pipeloom") or () if line.endswith(marker)]


def install_advice(extra: str) -> str:
    """It names the libraries themselves, so it holds wherever Pipeloom was installed from."""
    return pip_advice(*libraries_of(extra))


def pip_advice(*requirements: str) -> str:
    """The `pip` on the path may belong to another Python. Double quotes serve in every system's shell."""
    from shlex import quote

    python = quote(sys.executable) if os.name == "posix" else sys.executable
    return " ".join([f"Run: {python} -m pip install", *(f'"{each}"' for each in requirements)])
