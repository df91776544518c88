"""A field in another case is found, and one by another name is pointed to."""

import pytest

from pipeloom import Run, RunFailed
from pipeloom import nodes as n
from tests.flows import template


def setting(**texts):
    return n.set_fields([{"name": name, "value": template(text)} for name, text in texts.items()])


@pytest.mark.parametrize("heading", ["Qty", " QTY "])
@pytest.mark.parametrize(
    "node",
    [
        setting(label="{{ qty }} left"),
        setting(qty="{{ qty | int * 2 }}"),
        n.sort([{"field": "qty"}]),
        n.filter([{"field": "qty", "op": "greater", "value": 9}]),
        n.rename([{"field": "qty", "to": "count"}]),
        n.replace([{"field": "qty", "find": "1", "with": "2"}]),
        n.select_fields(["qty"]),
    ],
)
def test_a_heading_in_another_case_gives_the_clean_result(write, heading, node):
    clean, other = (
        n.read_table(str(write(f"{place}.csv", f"good,{name}\ntea,10\nrice,9\n")))
        for place, name in enumerate(["qty", heading])
    )
    run = Run(other | node, trust=True)
    assert list(run) == list(clean | node)
    assert [problem.message for problem in run.problems] == [f'renamed the field "{heading.strip()}" to "qty"']


def test_files_that_were_merged_may_each_have_their_own_case():
    rows = n.merge(n.items([{"qty": 1}]), n.items([{"Qty": 2}]))
    assert list(rows | n.select_fields(["qty"])) == [{"qty": 1}, {"qty": 2}]


def test_a_field_that_is_not_the_only_one_alike_is_not_taken():
    with pytest.raises(RunFailed, match='no item has the field "qty"'):
        list(n.items([{"Qty": 1, "QTY": 2}]) | n.sort([{"field": "qty"}]))
    assert list(n.items([{"Qty": 1}, {"qty": 2}]) | n.select_fields(["qty", "Qty"])) == [{"Qty": 1}, {"qty": 2}]
    assert list(n.items([{"A": 1}]) | setting(a="x", b="{{ a }}")) == [{"A": 1, "a": "x", "b": "x"}]


@pytest.mark.parametrize(
    ("typed", "meant"), [("pubDate", "published"), ("description", "summary"), ("guid", "id"), ("category", "tags")]
)
def test_the_name_of_an_rss_element_leads_to_its_field(write, typed, meant):
    entry = "<guid>a</guid><description>b</description><category>c</category><pubDate>2026-03-14</pubDate>"
    feed = write("feed.xml", f'<rss version="2.0"><channel><item>{entry}</item></channel></rss>')
    run = Run(n.fetch_feed(str(feed)) | n.sort([{"field": typed}]), trust=True)
    list(run)
    assert [each.message for each in run.problems] == [f'no item has the field "{typed}". Did you mean "{meant}"?']
