"""Telling which items are the same one."""

import pytest

from pipeloom.nodes.machinery.values.identity import identity
from tests.nodes.machinery.feeds.samples import read, rss


def entry(title, link="", guid=""):
    return f"<title>{title}</title><link>{link}</link><guid isPermaLink='false'>{guid}</guid>"


def identities(*entries, site="https://radio.example/"):
    return [identity(item) for item in read(rss(*entries, link=site))]


def test_case_07_two_feeds_share_an_item_with_a_link_and_no_guid():
    shared = entry("A", "https://news.example/a")
    assert len({*identities(shared), *identities(shared, entry("B", "/b"), site="https://other.example/")}) == 2


def test_case_09_a_scraped_row_outlasts_a_change_of_price():
    runs = [[identity({"name": name, "url": f"/{name}", "price": price}) for name in ("Red", "Blue")] for price in "56"]
    assert runs[0] == runs[1] and len(set(runs[0])) == 2


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (entry("Typo", "/a", "1"), entry("Fixed", "/a", "1")),
        (entry("Typo", "", "1"), entry("Fixed", "", "1")),
        (entry("Typo", "/a"), entry("Fixed", "/a")),
        (entry("A", "http://www.news.example/a/"), entry("A", "https://news.example/a?utm_source=x&amp;fbclid=1")),
        (entry("A", "https://news.example/a"), entry("A", "https://news.example/a", "https://news.example/a")),
    ],
)
def test_an_edit_leaves_the_item_the_same(before, after):
    assert identities(before) == identities(after)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (entry("A", "/a", "latest"), entry("B", "/b", "latest")),
        (entry("A", "/show", "1"), entry("B", "/show", "2")),
        (entry("A", "/"), entry("B", "/")),
        (entry("A", "/?p=1"), entry("A", "/?p=2")),
        (entry("A", "/log#1"), entry("A", "/log#2")),
        (entry("Forecast") + "<description>Rain</description>", entry("Forecast") + "<description>Sun</description>"),
    ],
)
def test_entries_that_share_a_mark_differ_together_or_alone(one, other):
    together = identities(one, other)
    assert together[0] != together[1]
    assert together == identities(one) + identities(other)


def test_a_short_guid_means_nothing_in_another_feed():
    assert identities(entry("A", guid="1")) != identities(entry("B", guid="1"), site="https://other.example/")


def test_entries_that_share_both_marks_are_each_new_once_as_they_come_and_go():
    seen, new = set(), []
    for titles in ("A", "BA", "CBA", "CB", "DC", "DDC"):
        for title, name in zip(titles, identities(*(entry(title, "/x", "x") for title in titles)), strict=True):
            new += [title] * (name not in seen)
            seen.add(name)
    assert new == ["A", "B", "C", "D"]


def test_a_row_with_no_marks_is_known_by_all_its_fields():
    assert identity({"a": 1, "b": {"c": 2, "d": 3}}) == identity({"b": {"d": 3, "c": 2}, "a": 1})
    assert identity({"name": "Rope", "size": 1}) != identity({"name": "Rope", "size": 2})
