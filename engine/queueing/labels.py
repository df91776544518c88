"""The labels that say which workers may take a job."""

import re
from collections.abc import Iterable

from pipeloom.engine.errors import InvalidFlow, Problem


def tidy_labels(labels: Iterable[str]) -> list[str]:
    """Labels as people type them: in any case and order, and perhaps with commas between."""
    found = {part.strip().lower() for label in labels for part in label.split(",")} - {""}
    for label in found:
        if not re.fullmatch(r"[\w.-]+", label):
            raise InvalidFlow(Problem(f'"{label}" cannot be a label: use letters, digits, "_", "-" and "."'))
    return sorted(found)
