"""Times every node, reader and writer, and large flows, against hand-written equivalents. Run it where Pipeloom is."""

import argparse
import os
import re
import sys
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.wide.measuring import FEWEST, measure
from benchmarks.wide.sample import Sample
from benchmarks.wide.servers import servers
from benchmarks.wide.table import HEAD, ROWS, Line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="?", default="", metavar="PATTERN", help="only the rows whose names match")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000, 1_000_000], metavar="N")
    options = parser.parse_args()
    if not (rows := [row for row in ROWS if re.search(options.rows, row.name)]):
        parser.error(f"no row's name matches {options.rows}")
    os.environ["no_proxy"] = "*"
    largest, failures = [], []
    print(HEAD, flush=True)
    with TemporaryDirectory() as folder, servers() as (web, mail):
        for row in rows:
            line = None
            try:
                for count in sorted({max(FEWEST, size // row.fewer) for size in options.sizes}):
                    line = Line(row, count, *measure(row, Sample(count, Path(folder), web, mail)), line)
                    print(line, flush=True)
            except Exception as error:
                failures.append(f"{row.name}: {type(error).__name__}: {error}")
            else:
                largest.append(line)
    worst = sorted(filter(attrgetter("ratio"), largest), key=attrgetter("ratio"), reverse=True)[:10]
    print("\nThe worst against hand-written code:\n", HEAD, *worst, sep="\n")
    failures += [f"{line.row.name}: {fault}" for line in largest for fault in line.faults]
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
