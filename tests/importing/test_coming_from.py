"""The table of other tools' modules is complete, and names only what the library has."""

import re
from pathlib import Path

import pytest

from pipeloom.engine.declaring.library import library
from tests.corpus import CORPUS, needs_corpus

PAGE = (Path(__file__).parents[2] / "docs" / "coming-from.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"(?ms)^## (.+?)$(.*?)(?=^## |\Z)", PAGE))
NOT_SETTINGS = {"after", "schedule", "yields", "split", "sh", "threading_size"}
"""A port, a key of the flow, and words of templates and of the other tools."""


def words_of(shape):
    """Its settings and their choices, however deep."""
    yield from [*shape.parts, *shape.choices]
    for part in filter(None, [*shape.parts.values(), shape.element]):
        yield from words_of(part)


def test_every_name_is_a_node_or_belongs_to_one_in_its_row():
    cells = re.findall(r"(?m)^\| .*? \| (.*) \|$", PAGE)
    assert len(cells) > 100
    unknown = []
    for cell in cells:
        names = re.findall(r"`([a-z_]+)`", cell)
        types = list(filter(None, map(library.get, names)))
        known = {
            word for each in types for word in (each.name, *words_of(each.shape), *re.findall(r"`(\w+)", each.help))
        }
        unknown += [(name, cell) for name in names if name not in known | NOT_SETTINGS]
    assert not unknown


@needs_corpus
@pytest.mark.parametrize(
    ("tool", "sections", "start", "end", "name"),
    [
        ("yahoo", ["Yahoo! Pipes"], "### Sources", "**Filter ops", r"`([a-z]+)`"),
        ("yahoo", ["Yahoo! Pipes"], "### Scalar modules", "[recalled], type", r"`([a-z]+)`"),
        ("riko", ["Yahoo! Pipes", "riko"], "## Modules", "## expected", r"`([a-z]+)`"),
        ("legs", ["legs"], "## Actions", "`validator` is", r"`([A-Z_]+)"),
        ("bingdog", ["bingdog"], "## Tasks", "With any of", r"`([A-Z]\w+)`"),
        ("pluck", ["pluck"], "| Key", "Captures are", r"`([a-z]+)`"),
    ],
)
def test_every_module_of_a_format_is_listed(tool, sections, start, end, name):
    part = (CORPUS / tool / "FORMAT.md").read_text().partition(start)[2].partition(end)[0]
    modules = set(re.findall(name, " ".join(re.findall(r"(?m)^\| (.*?) \|", part))))
    listed = " ".join(re.findall(r"(?m)^\| (.*?) \|", "".join(SECTIONS[each] for each in sections)))
    assert len(modules) > 5
    assert not modules - set(re.findall(r"`(\w+)`", listed))
