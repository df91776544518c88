import copy

import pytest

from pipeloom import nodes as n
from pipeloom.engine import Field

ITEM = {"feed": {"title": "F"}, "enclosures": [{"url": "a"}, {"url": "b"}], "x.y": 1, "x": {"y": 2}, "No.": 3}


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("feed.title", "F"),
        ("enclosures.0.url", "a"),
        ("enclosures.-1.url", "b"),
        ("enclosures.url", ["a", "b"]),
        ("enclosures.2.url", None),
        ("x.y", 1),
        ("No.", 3),
        ("feed.title.more", None),
    ],
)
def test_reading(path, value):
    assert Field(path).get(ITEM) == value


@pytest.mark.parametrize(
    "path", ["new", "feed.title", "feed.new.deep", "enclosures.1.url", "x.y", "Approx. cost", "a.0.b"]
)
def test_setting_and_dropping_leave_the_original_alone(path):
    before, field = copy.deepcopy(ITEM), Field(path)
    changed = field.set(ITEM, "v")
    assert field.get(changed) == "v"
    assert field.get(field.drop(changed)) != "v"
    assert before == ITEM


def test_a_field_within_a_list_is_changed_in_each_element_apart():
    item = {"files": [{"url": "a.MP3"}, {"size": 1}, {"url": "b.MP3"}], "tags": ["Sea", None, "Sky"]}
    lowered = [{"url": "a.mp3"}, {"size": 1}, {"url": "b.mp3"}]
    rule = {"field": "files.url", "find": "MP3", "with": "mp3"}
    assert (n.items([item]) | n.replace([rule])).value[0]["files"] == lowered
    assert (n.items([item]) | n.tidy_text(field="files.url", case="lower")).value[0]["files"] == lowered
    assert (n.items([item]) | n.tidy_text(field="tags", case="lower")).value[0]["tags"] == ["sea", None, "sky"]
