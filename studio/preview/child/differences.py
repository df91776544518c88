"""What a node changed in each item, word by word."""

import re
from collections.abc import Iterator
from datetime import datetime
from difflib import SequenceMatcher
from itertools import islice
from typing import Any, Literal, NamedTuple

from pipeloom.engine.fields import ABSENT, as_text
from pipeloom.studio.preview.child.job import ChildJob
from pipeloom.studio.preview.child.lineage import differ
from pipeloom.studio.preview.child.listing import chosen
from pipeloom.studio.preview.messages import Place, Slice
from pipeloom.studio.preview.showing import MORE, headline

Piece = tuple[Literal["same", "old", "new"], str]
AT_A_TIME, MOST_FIELDS, MOST_PIECES, MOST_WORDS = 10, 12, 24, 600
AROUND, LONGEST = 40, 240
WORD = re.compile(r"\w+|\s+|.")


class Difference(NamedTuple):
    headline: str
    place: Place
    fields: list[tuple[Piece, list[Piece]]]
    """Each changed field's name, which is old if it went and new if it came, and its text."""
    more: int


def differences(job: ChildJob, slice: Slice, start: int) -> list[Difference]:
    items, numbers = chosen(job, slice)
    lineage, found = job.lineage(slice.node), []
    for number in numbers[start : start + AT_A_TIME]:
        changes = list(_changes(lineage.arrivals[lineage.changed[number]], items[number]))
        fields: list[tuple[Piece, list[Piece]]] = [
            (("new" if old is ABSENT else "old" if new is ABSENT else "same", path), _pieces(old, new))
            for path, old, new in changes[:MOST_FIELDS]
        ]
        place = Place(slice.node, slice.port, number)
        found.append(Difference(headline(items[number]), place, fields, len(changes) - len(fields)))
    return found


def _changes(old: Any, new: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from _changes(old.get(key, ABSENT), new.get(key, ABSENT), f"{path}.{key}" if path else str(key))
    elif differ(old, new):
        yield path, old, new


def _pieces(old: Any, new: Any) -> list[Piece]:
    before, after = ("" if each is ABSENT else as_text(each) for each in (old, new))
    if before == after and old is not ABSENT and new is not ABSENT:
        return [("old", f"{before[:LONGEST]} ({_kind(old)})"), ("new", f"{after[:LONGEST]} ({_kind(new)})")]
    kept = islice(
        (piece for piece in _compared(WORD.findall(before), WORD.findall(after)) if piece[1]), MOST_PIECES + 1
    )
    pieces: list[Piece] = [(kind, _brief(text, AROUND if kind == "same" else LONGEST // 2)) for kind, text in kept]
    return [*pieces[:MOST_PIECES], ("same", MORE)] if len(pieces) > MOST_PIECES else pieces


def _kind(value: Any) -> str:
    kinds = {str: "text", int: "number", float: "number", bool: "flag", type(None): "missing", datetime: "date"}
    return kinds.get(type(value), type(value).__name__)


def _compared(old: list[str], new: list[str]) -> Iterator[Piece]:
    shortest = min(len(old), len(new))
    head = next((at for at in range(shortest) if old[at] != new[at]), shortest)
    tail = next((at for at in range(shortest - head) if old[~at] != new[~at]), shortest - head)
    yield "same", "".join(old[:head])
    ending = "".join(old[len(old) - tail :])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    # Matching costs the square of the length, and texts with little in common read better whole.
    matcher = SequenceMatcher(None, old, new, autojunk=False) if max(len(old), len(new)) <= MOST_WORDS else None
    if matcher and matcher.ratio() > 0.5:
        for operation, start, end, new_start, new_end in matcher.get_opcodes():
            yield "same" if operation == "equal" else "old", "".join(old[start:end])
            yield "new", "" if operation == "equal" else "".join(new[new_start:new_end])
    else:
        yield "old", "".join(old)
        yield "new", "".join(new)
    yield "same", ending


def _brief(text: str, each_end: int) -> str:
    """Its two ends, cut between words where it has any."""
    if len(text) <= 2 * each_end + 10:
        return text
    start, end = text[:each_end], text[-each_end:]
    return f"{start.rpartition(' ')[0] or start} {MORE} {end.partition(' ')[2] or end}"
