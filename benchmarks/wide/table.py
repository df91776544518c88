"""All the rows, and what is said of their costs."""

from typing import NamedTuple

from benchmarks.wide import flow_rows, format_rows, item_rows, outside_rows, value_rows
from benchmarks.wide.measuring import Cost, Row
from pipeloom import nodes as n
from pipeloom.engine.declaring.library import library

WRITTEN = [row for part in (item_rows, value_rows, outside_rows, format_rows, flow_rows) for row in part.ROWS]
HEAD = """\
| Row | Count | CPU seconds | µs each | By hand | Ratio | Growth | More MB | Fault |
|---|--:|--:|--:|--:|--:|--:|--:|---|"""
MOST_MEGABYTES, NOTICEABLE_SECONDS = 50, 0.05


def completed(rows: list[Row]) -> list[Row]:
    """A node that has no row is timed with its default settings, against no hand-written code."""
    named = {row.name.partition(":")[0] for row in rows}
    missing = [each for each in library.built_in() if each.name not in named]
    flows = {each.name: n.incoming() | (each(field="title") if each.subject else each()) for each in missing}
    return rows + [item_rows.stream(name, flow, None) for name, flow in flows.items()]


ROWS = completed(WRITTEN)


class Line(NamedTuple):
    row: Row
    count: int
    ours: Cost
    by_hand: Cost | None
    smaller: "Line | None"

    @property
    def ratio(self) -> float:
        return self.ours.seconds / self.by_hand.seconds if self.by_hand else 0

    @property
    def growth(self) -> float:
        """The cost of one item, against that at the size before."""
        smaller = self.smaller or self
        return (self.ours.seconds / self.count) / (smaller.ours.seconds / smaller.count)

    @property
    def faults(self) -> list[str]:
        more = self.ours.megabytes - (self.smaller or self).ours.megabytes
        found = {
            "time grows": self.growth > self.row.most_growth and self.ours.seconds > NOTICEABLE_SECONDS,
            "memory grows": more > MOST_MEGABYTES and not self.row.holds,
        }
        return [fault for fault, is_found in found.items() if is_found]

    def __str__(self) -> str:
        ours = f"{self.ours.seconds:.3f} | {self.ours.seconds / self.count * 1e6:,.1f}"
        theirs = f"{self.by_hand.seconds / self.count * 1e6:,.1f} | {self.ratio:.1f}" if self.by_hand else "|"
        growth = f"{self.growth:.1f}" if self.smaller else ""
        rest = f"{growth} | {self.ours.megabytes:.0f} | {', '.join(self.faults)}"
        return f"| {self.row.name} | {self.count:,} | {ours} | {theirs} | {rest} |"
