import pytest

from pipeloom import RunFailed
from pipeloom import nodes as n
from tests.flows import template


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"start": 3, "end": 1, "step": -1}, [3, 2, 1]),
        ({"start": 3, "end": 1}, []),
        ({"start": 0, "end": 4, "step": 2, "include_end": False}, [0, 2]),
        ({"start": 0, "end": 1, "step": 0.3}, [0, 0.3, 0.6, 0.9]),
    ],
)
def test_number_ranges(settings, expected):
    assert [item["number"] for item in n.number_range(**settings)] == expected


def test_rows_become_a_feed_that_reads_back(tmp_path):
    path = str(tmp_path / "out.rss")
    built = n.items([{"name": "Tea <b> cake", "on": "14.03.2026"}]) | n.build_feed_item(
        title=template("{{ name }}"),
        link="https://a.example/tea",
        summary='<img src="t.png" onerror="x()">',
        published=template("{{ on }}"),
        tags=["food"],
        enclosure="https://a.example/t.mp3",
        enclosure_type="audio/mpeg",
        fields=[{"name": "media:thumbnail.url", "value": "https://a.example/t.png"}],
    )
    (item,) = built | n.write_file(path)
    (read,) = n.fetch_feed([path])
    assert item["summary"] == '<img src="https://a.example/t.png">'
    for name in ("title", "link", "summary", "published", "tags", "enclosures", "media:thumbnail"):
        assert read[name] == item[name]


def test_an_unreadable_date_is_an_error():
    with pytest.raises(RunFailed, match="not a date"):
        list(n.build_feed_item(published="soon"))
