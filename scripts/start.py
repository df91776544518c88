"""Opens the studio, or runs any pipeloom command, after setting up whatever that needs."""

import os
import signal
import subprocess
import sys

import environment


def main(arguments: list[str]) -> int:
    opens_studio = arguments[:1] in ([], ["studio"])
    environment.prepare({"studio"} if opens_studio else set())
    command = [environment.program("pipeloom"), *arguments]
    if os.name == "posix":
        os.execv(command[0], command)
    # Windows cannot replace a process. Ctrl-C reaches the child too, which decides what to do about it.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
