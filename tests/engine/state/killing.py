"""Runs a flow again and again, each time in a fork that is killed at a random point. Prints a line for each run.

A program of its own, since only a process with one thread can fork safely. A point is a count of the calls that the
run makes in any thread, so that kills spread over the whole run on a machine of any speed.
"""

import itertools
import os
import random
import signal
import sys
import threading

import pipeloom


def run_in_fork(path, fatal_call):
    """Gives how many calls the run made; 0 if it was killed."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        calls = itertools.count(1)

        def count(*_):
            if next(calls) == fatal_call:
                os.kill(os.getpid(), signal.SIGKILL)

        threading.setprofile(count)
        sys.setprofile(count)
        list(pipeloom.run(path, trust=True))
        sys.setprofile(None)
        os.write(writing, str(next(calls)).encode())
        os._exit(0)
    os.close(writing)
    with open(reading) as pipe:
        made = int(pipe.read() or 0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == (0 if made else -signal.SIGKILL)
    return made


def main(warming, path):
    list(pipeloom.run(warming, trust=True))
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join(10)
    chance, length = random.Random(6), 0
    for line in sys.stdin:
        # Half of the kills fall in the last part, where files are renamed and keys are stored.
        start = chance.choice([1, length * 9 // 10])
        made = run_in_fork(path, chance.randint(start, length) if line.strip() == "kill" else 0)
        length = made or length
        print("done" if made else "killed", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
