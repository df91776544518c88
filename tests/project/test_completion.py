"""Tab completes commands, options, flows and node types, with the line that the manual gives."""

import os
import re
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux" or not shutil.which("bash"), reason="needs Bash 4.4")
PRESS_TAB = """
compopt() { echo "(${*: -1})"; }
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_pipeloom_completion pipeloom
printf '%s\\n' "${COMPREPLY[@]}"
"""


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ru", ["run", "runs"]),
        ("run --dry", ["--dry-run"]),
        ("run -f jsonl --log-format j", ["json"]),
        ("run news-", ["news-digest", "news-mine.flow.json"]),
        ("studio news-d", ["news-digest"]),
        ("check ./", ["(default)"]),
        ("nodes fetch_fe", ["fetch_feed"]),
    ],
)
def test_bash_completes(root, write, typed, offered):
    [line] = re.findall(r"`(eval [^`]*bash_source[^`]*)`", (root / "docs/install.md").read_text(encoding="utf-8"))
    done = subprocess.run(
        ["bash", "-c", line + PRESS_TAB, "bash", "pipeloom", *typed.split()],
        cwd=write("news-mine.flow.json", "").parent,
        env=os.environ | {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]},
        capture_output=True,
        encoding="utf-8",
    )
    assert (done.stdout.split(), done.stderr) == (offered, "")
