"""Times a job's `in_process.py`, without start-up, and prints the goal and each contender's seconds as JSON."""

import gc
import importlib
import json
import sys
from statistics import median
from time import perf_counter

from compare import check_agreement


def seconds(work) -> float:
    gc.collect()  # or one contender pays for the garbage of the one before
    start = perf_counter()
    work()
    return perf_counter() - start


name, runs = sys.argv[1:]
job = importlib.import_module(f"jobs.{name}.in_process")
check_agreement(name, {who: job.essence(work()) for who, work in job.CONTENDERS.items()})
rounds = [{who: seconds(work) for who, work in job.CONTENDERS.items()} for _ in range(int(runs))]
print(json.dumps([job.GOAL, {who: median(each[who] for each in rounds) for who in job.CONTENDERS}]))
