"""The checkout, and copies of it that a test may build or break."""

import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def pyproject():
    return tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def copy_checkout(tmp_path_factory):
    """Copy what git tracks or would track. Without `links`, each link is a file, as git leaves it on Windows."""
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, encoding="utf-8").split("\0")

    def copy(links=True):
        folder = tmp_path_factory.mktemp("checkout")
        for name in names:
            source, target = ROOT / name, folder / name
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_symlink() and not links:
                target.write_text(os.readlink(source))
            elif source.is_symlink() or source.is_file():
                shutil.copy(source, target, follow_symlinks=False)
        return folder

    return copy
