"""Runs a command with its stdout in a file, and prints its seconds, CPU seconds and peak megabytes.

A program of its own, because a child's peak memory starts at its parent's, and compare.py holds whole results.
"""

import os
import sys
import time

result, *command = sys.argv[1:]
to_file = (os.POSIX_SPAWN_OPEN, 1, result, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ, file_actions=[to_file]), 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
