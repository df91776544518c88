"""The command line, in a process that ends when the studio does, however that ends."""

import os
import sys
import threading

from pipeloom.cli.main import main


def _end_with_input() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_input, daemon=True).start()
    main()
