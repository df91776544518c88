"""Runs the linters and the tests, after setting up whatever they need. Arguments go to pytest."""

import subprocess
import sys

import environment

CHECKS = [
    ["ruff", "check"],
    ["ruff", "format", "--check"],
    ["mypy"],
    ["mypy", "scripts"],
    ["lint-imports"],
]
# A file's tests stay in one process, so that its costly fixtures are made once.
PYTEST = ["pytest", "-q", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]


def passes(command: list[str]) -> bool:
    environment.say("$ " + " ".join(command))
    return subprocess.call([environment.program(command[0]), *command[1:]], cwd=environment.ROOT) == 0


def main(arguments: list[str]) -> int:
    if not (environment.ROOT / "pipeloom" / "engine").is_dir():
        sys.exit(
            "The links in pipeloom/ are plain files here, so mypy and import-linter would check nothing.\n"
            "Clone with `git clone -c core.symlinks=true` (Windows needs Developer Mode for that)."
        )
    environment.prepare({"studio", "dev"})
    failed = [" ".join(command) for command in [*CHECKS, PYTEST + arguments] if not passes(command)]
    if failed:
        environment.say("Failed: " + "; ".join(failed))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
