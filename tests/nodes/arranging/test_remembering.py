import random
from dataclasses import replace
from datetime import datetime

import pytest

import pipeloom
from pipeloom import PipeloomError, Run, RunFailed, node
from pipeloom import nodes as n
from pipeloom.engine import May
from pipeloom.engine.running import novelty
from pipeloom.nodes.machinery.feeds.memory import entry_of
from tests.flows import data_of, flow_of, template


def rows(*numbers):
    return n.items([{"id": k} for k in numbers])


def run(flow, name="flow", **options):
    return [item["id"] for item in Run(replace(flow, id=name), trust=True, **options)]


@node.each(parallel=True)
def slow(item, *, bad=()):
    if item["id"] in bad:
        raise PipeloomError("is bad")
    return dict(item)


@pytest.fixture
def sent():
    return []


@pytest.fixture
def send(sent):
    @node.each(may=May.COMMAND, on_error="skip")
    def send(item, *, bad=()):
        if item.get("id") in bad:
            raise PipeloomError("was refused")
        sent.append(item.get("id", item))
        return item

    return send


def test_case_10_new_is_never_judged_by_date(write):
    def feed(*entries):
        items = "".join(f"<item><guid>{id}</guid><pubDate>{date}</pubDate></item>" for id, date in entries)
        return n.fetch_feed([write("a.xml", f"<rss><channel>{items}</channel></rss>")]) | n.only_new()

    a, b = ("a", "2026-03-01T09:00Z"), ("b", "2026-03-01T13:00Z")
    assert [run(feed(a, b)), run(feed(a, b))] == [["a", "b"], []]
    assert run(feed(a, b, ("c", "2026-03-01T08:00Z"), ("d", ""))) == ["c", "d"]


@pytest.mark.parametrize("seed", range(25))
def test_whatever_lies_between_each_item_arrives_exactly_once(seed):
    dice = random.Random(seed)
    between = [
        slow(),
        n.sort([{"field": "id", "descending": True}]),
        n.merge(),
        n.loop(n.set_fields([{"name": "x", "value": 1}])),
        n.filter([{"field": "id", "op": "is_not", "value": 7}]),
    ]
    flow = rows(*range(30)) | n.only_new(["id"])
    for part in dice.sample([*between, n.limit(dice.randrange(3, 9))], 6):
        flow |= part
    arrived = [id for _ in range(16) for id in run(flow)]
    assert sorted(arrived) == [k for k in range(30) if k != 7]


def test_what_was_filtered_out_stays_out():
    assert run(rows(1, 2) | n.only_new() | n.filter([{"field": "id", "op": "is", "value": 1}])) == [1]
    assert run(rows(1, 2) | n.only_new()) == []


def test_an_item_is_seen_only_when_all_that_was_made_of_it_arrived():
    flow = rows(1, 2) | n.only_new() | pipeloom.transformer(lambda item: [item, item])
    assert [run(flow | n.limit(3)), run(flow | n.limit(2)), run(flow)] == [[1, 1, 2], [2, 2], []]


def test_what_was_sent_is_not_sent_again_for_a_limit_behind_it(send, sent):
    flow = rows(1, 2, 3) | n.only_new() | send() | n.limit(1)
    assert [run(flow), run(flow), sent] == [[1], [], [1, 2, 3]]


def test_a_refused_item_comes_again_after_the_new_ones(send, sent):
    run(rows(1, 2) | n.only_new() | send(bad=[1], on_error="keep"))
    run(rows(1, 2, 3) | n.only_new() | send())
    assert sent == [2, 3, 1]


def test_an_item_that_could_not_be_enriched_but_was_delivered_is_seen():
    flow = rows(1) | n.only_new() | slow(bad=[1], on_error="keep")
    assert [run(flow), run(flow)] == [[1], []]


def test_a_digest_stands_for_its_items(send, sent):
    digest = rows(1, 2) | n.only_new() | n.count()
    for sender in (send(bad=[None]), send(), send()):
        list(Run(replace(digest | sender, id="flow"), trust=True))
    assert sent == [{"count": 2}, {"count": 0}]


def test_a_failed_run_keeps_what_it_sent_and_one_bad_item_does_not_block_for_ever(send, sent):
    flow = rows(1, 2, 3) | n.only_new() | send(bad=[2], on_error="stop")
    outcomes = []
    for _ in range(4):
        try:
            outcomes.append(run(flow))
        except RunFailed:
            outcomes.append("failed")
    assert (outcomes, sent) == (["failed", "failed", [], "failed"], [1, 3])


def test_a_failed_run_that_writes_marks_nothing(tmp_path):
    flow = rows(1, 2) | n.only_new() | n.write_file(tmp_path / "a.json")
    with pytest.raises(RunFailed):
        run(flow | slow(bad=[2]))
    assert run(flow) == [1, 2]


def test_leaving_the_loop_early_uses_nothing_up():
    flow = replace(rows(1, 2) | n.only_new(), id="flow")
    for _ in flow:
        break
    assert run(flow) == [1, 2]


def test_inside_a_loop_it_follows_items_out_of_the_sub_flow():
    flow = rows(*range(6)) | n.loop(n.only_new()) | n.limit(4)
    assert [run(flow), run(flow), run(flow)] == [[0, 1, 2, 3], [4, 5], []]


def test_a_preview_and_a_dry_run_use_nothing_up():
    flow = rows(1) | n.only_new()
    assert [run(flow, preview=True), run(flow, dry_run=True), run(flow)] == [[], [1], [1]]


def test_a_quiet_first_run_and_a_most_for_each_run():
    quiet = n.only_new(first_run="quiet", max_per_run=2)
    assert [run(rows(1) | quiet), *(run(rows(1, 2, 3, 4) | quiet) for _ in range(3))] == [[], [2, 3], [4], []]


def test_flows_share_a_set_only_by_name():
    assert [run(rows(1) | n.only_new(), name) for name in "ab"] == [[1], [1]]
    assert [run(rows(1) | n.only_new(shared_as="all"), name) for name in "ab"] == [[1], []]


def test_only_what_no_source_lists_any_more_is_forgotten(monkeypatch):
    def on_day(day, *ids):
        monkeypatch.setattr(novelty, "today", lambda: day)
        return run(rows(*ids) | n.only_new(remember_days=10))

    assert [on_day(0, 1, 2), on_day(5, 1), on_day(500, 1), on_day(501, 1, 2)] == [[1, 2], [], [], [2]]


def test_kept_items_follow_the_present_ones_and_a_long_source_does_not_churn():
    assert [run(rows(*ids) | n.keep_last(3)) for ids in ([1], [2, 1], [3], [4], [], [9, 8, 7, 6], [9, 8, 7, 6])] == [
        [1], [2, 1], [3, 2, 1], [4, 3, 2], [4, 3, 2], [9, 8, 7], [9, 8, 7],
    ]  # fmt: skip


def test_only_real_and_served_runs_add_to_what_is_kept():
    run(rows(1) | n.keep_last())
    assert run(rows(2) | n.keep_last(), dry_run=True) == [2, 1]
    run(rows(3) | n.keep_last(), preview=True)
    assert run(rows(4) | n.only_new() | n.keep_last(), dry_run=True, served=True) == [4, 1]
    assert (run(rows() | n.keep_last()), run(rows(4) | n.only_new())) == ([4, 1], [4])


def test_kept_feed_items_are_written_whole_under_their_channel(write, tmp_path):
    for number in (1, 2):
        source = write(
            "cast.rss",
            f"""<rss version="2.0" xmlns:p="https://p.example/"><channel><title>Cast</title>
            <link>https://cast.example/</link><copyright>Desk {number}</copyright>
            <item><guid>e{number}</guid><title>Part {number}</title><pubDate>Mon, 02 Mar 2026 09:00:00 +0100</pubDate>
            <p:who role="host">Desk</p:who><p:who role="guest{number}">Port</p:who></item></channel></rss>""",
        )
        flow = n.fetch_feed([str(source)]) | n.only_new() | n.keep_last() | n.write_file(str(tmp_path / "out.rss"))
        run(flow), run(flow)
    text = (tmp_path / "out.rss").read_text()
    assert "<copyright>Desk 2</copyright>" in text and text.count("09:00:00 +0100</pubDate>") == 2
    assert text.index('<p:who role="guest2">Port</p:who>') < text.index('<p:who role="guest1">Port</p:who>')


RSS = """<rss version="2.0" xmlns:p="https://p.example/"><channel><title>Cast</title><copyright>Desk</copyright>%s
<item><guid>NUMBER</guid><enclosure url="https://cast.example/NUMBER.mp3?pass=s3cr3t"/></item></channel></rss>"""
JSON = """{"version": "https://jsonfeed.org/version/1.1", "title": "Cast", "_owner": "Desk", %s,
"items": [{"id": "NUMBER", "attachments": [{"url": "https://cast.example/NUMBER.mp3?pass=s3cr3t"}]}]}"""


@pytest.mark.parametrize("is_all_secret", [False, True])
@pytest.mark.parametrize(
    "feed",
    [
        RSS % "<docs>http://HOST/feed?a=1&amp;key=s3cr3t</docs>",
        RSS % "<docs><![CDATA[http://HOST/feed?a=1&key=s3cr3t]]></docs>",
        RSS % "<docs>http:&#47;&#47;HOST/feed?a=1&#38;key=s3&#99;r3t</docs>",
        RSS % '<p:home href="https://HOST/feed?a=1&amp;key=s3cr3t"/>',
        RSS % "<!-- made for http://HOST/feed?a=1&key=s3cr3t-->",
        JSON % r'"_home": "http:\/\/HOST\/feed?a=1\u0026key=s3cr3t"',
    ],
    ids=["plain", "cdata", "references", "https", "comment", "json"],
)
def test_a_secret_in_a_feeds_address_is_not_kept(feed, is_all_secret, web, tmp_path, monkeypatch):
    start = web.url + "/feed?a=1&key="
    monkeypatch.setenv("PIPELOOM_SECRET_KEY", start * is_all_secret + "s3cr3t")
    flow = n.fetch_feed([template(start * (not is_all_secret) + "{{ secrets.KEY }}")]) | n.keep_last()
    flow |= n.filter([{"field": "id", "op": "is", "value": "e1"}])
    flow |= n.write_file(str(tmp_path / "out"), format="rss" if feed[0] == "<" else "jsonfeed") | n.output()
    for number in ("e1", "e2"):
        web.page("/feed", feed.replace("HOST", web.url.removeprefix("http://")).replace("NUMBER", number))
        [item] = Run(replace(flow, id="a"), trust=True)
    source = entry_of(item).source
    assert source.is_earlier and "r3t" not in (source.address + source.body.decode()).replace("pass=s3cr3t", "")
    text = (tmp_path / "out").read_text()
    assert "Desk" in text and "e1.mp3?pass=s3cr3t" in text and "key=" not in text


def test_keep_last_keeps_the_newest_of_a_source_that_lists_the_oldest_first():
    def kept(name, *days):
        return run(n.items([{"id": day, "published": datetime(2026, 3, day)} for day in days]) | n.keep_last(3), name)

    assert [kept("rising", 1, 2, 3, 4), kept("rising", 4, 5)] == [[4, 3, 2], [5, 4, 3]]
    assert kept("own order", 1, 3, 2, 4) == [1, 3, 2]


def test_a_key_that_is_typed_differently_is_not_new(tmp_path):
    counts = []
    for key in (1, "1", 1.0, " 1", 2):
        (n.items([{"id": key}]) | n.only_new(["id"])).save(path := tmp_path / "new.flow.json")
        counts.append(len(list(pipeloom.run(path))))
    assert counts == [1, 0, 0, 0, 1]


@pytest.mark.parametrize("counting", [n.count(by="id"), n.group(by=["id"])])
def test_a_group_that_was_delivered_makes_way_for_those_that_a_limit_cut_off(counting):
    flow = n.items([{"id": id, "n": k} for k, id in enumerate("abac")]) | n.only_new(["n"]) | counting | n.limit(2)
    assert [run(flow), run(flow), run(flow)] == [["a", "b"], ["c"], []]


def test_an_item_in_two_groups_comes_again_until_both_are_delivered():
    counts = n.items([{"id": ["a", "b"]}]) | n.only_new() | n.count(by="id")
    assert [run(counts | n.limit(1)), run(counts), run(counts)] == [["a"], ["a", "b"], []]


def test_the_item_that_came_too_late_for_stop_after_comes_again():
    new = rows(1, 2) | n.only_new()
    assert [run(new | n.stop_after(0)), run(new | n.stop_after(600)), run(new | n.stop_after(600))] == [[], [1, 2], []]


def test_keep_last_stores_only_the_entries_that_it_keeps(write):
    entries = "".join(f"<item><guid>entry-{k}</guid></item>" for k in range(3))
    feed = n.fetch_feed([str(write("feed.xml", f"<rss><channel>{entries}</channel></rss>"))])
    run(feed | n.skip(2) | n.keep_last())
    (kept,) = Run(replace(rows() | n.keep_last(), id="flow"), trust=True)
    body = entry_of(kept).source.body
    assert b"entry-2" in body and b"entry-1" not in body


LOOP = "for k, item in enumerate(items):"


@pytest.mark.parametrize(
    "lines",
    [
        [LOOP, " if k == 2: break", " yield {'id': item['id']}"],
        ["out = []", LOOP, " if k == 2: break", " out.append(item)", "yield from out"],
        ["out = []", LOOP, " if k == 2: return out", " out.append({'id': item['id']})", "return out"],
        ["out = []", LOOP, " out.append({**item, 'k': k})", " if k == 1: break", "return out"],
        [LOOP, " yield {'id': item['id'], 'name': 'another'}", " if k == 1: break"],
        ["return [{'id': item['id']} for item, _ in zip(items, 'ab')]"],
        ["from itertools import islice", "return [{'id': i['id'], 'name': 'another'} for i in islice(items, 2)]"],
    ],
)
def test_code_that_stops_reading_gets_each_item_once(lines):
    flow = rows(1, 2, 3, 4, 5) | n.only_new() | n.python_stream("\n ".join(["def f(items):", *lines]))
    assert [run(flow) for _ in range(4)] == [[1, 2], [3, 4], [5], []]


def test_the_item_at_which_a_function_breaks_off_comes_again():
    @pipeloom.transformer
    def digest(items: pipeloom.Stream):
        ids = []
        for item in items:
            if len(ids) == 2:
                break
            ids.append(item["id"])
        return {"id": ids}

    flow = rows(1, 2, 3, 4) | n.only_new() | digest
    assert [run(flow), run(flow), run(flow)] == [[[1, 2]], [[3, 4]], [[]]]


def test_code_that_never_gets_past_its_first_item_is_told_so():
    flow, problems = rows(1, 2) | n.only_new() | n.python_stream("def f(items):\n for _ in items: return {'id': 0}"), []
    run(flow, on_problem=problems.append)
    assert "stopped reading at its first item" in problems[0].message


@pytest.mark.parametrize("last", ["output", "keep_last", ("write_file", {"path": "new.json"})])
def test_a_look_at_a_node_on_the_way_uses_nothing_up(last, tmp_path):
    flow = flow_of(["rows new last"], rows=("items", {"items": [{"id": 1}]}), new="only_new", last=last)
    flow = replace(flow, path=tmp_path / "a.flow.json")
    assert [run(flow, node=node) for node in ("new", "new", "last", "new")] == [[1], [1], [1], []]


def test_each_of_several_outputs_gets_every_new_item():
    flow = flow_of(
        ["rows new a", "new b"], rows=("items", {"items": [{"id": 1}]}), new="only_new", a="output", b="output"
    )
    assert [run(flow, node=node) for node in "abab"] == [[1], [1], [], []]


def test_each_of_several_outputs_gets_every_new_item_of_a_sub_flow():
    inner = data_of(["rows new"], rows=("items", {"items": [{"id": 1}]}), new="only_new")
    flow = flow_of(["inner a", "inner b"], inner=("flow", {"flow": inner}), a="output", b="output")
    assert [run(flow, node=node) for node in "abab"] == [[1], [1], [], []]


def test_several_outputs_do_not_send_an_item_once_each(web):
    nodes = {"rows": ("items", {"items": [{"id": 1}]}), "post": ("send_webhook", {"url": web.page("/", "")})}
    flow = flow_of(["rows new post a", "new b"], **nodes, new="only_new", a="output", b="output")
    assert ([run(flow, node=node) for node in "ba"], len(web.requests)) == ([[1], []], 1)


def test_choosing_one_of_two_senders_says_that_its_items_will_come_again(web, caplog):
    post = ("send_webhook", {"url": web.page("/", "")})
    flow = flow_of(["rows new a", "new b"], rows=("items", {"items": [{"id": 1}]}), new="only_new", a=post, b=post)
    assert [run(flow, node="a"), run(flow, node="b")] == [[1], [1]]
    assert "sent again" in caplog.text


def test_choosing_the_node_that_delivers_uses_items_up(tmp_path):
    save = ("write_file", {"path": str(tmp_path / "new.json")})
    flow = flow_of(
        ["rows new save out"], rows=("items", {"items": [{"id": 1}]}), new="only_new", save=save, out="output"
    )
    assert [run(flow, node="save"), run(flow, node="save")] == [[1], []]


@pytest.mark.parametrize(
    "cutting",
    [
        n.sort([{"field": "id"}]) | n.limit(2),
        n.flow(n.sort([{"field": "id"}]) | n.limit(2)),
        n.python_stream(f"def f(items):\n {LOOP}\n  if k == 2: break\n  yield item"),
    ],
)
def test_what_a_sub_flow_cuts_off_comes_again(cutting):
    flow = rows(1, 2, 3) | n.only_new() | n.flow(cutting)
    assert [run(flow), run(flow), run(flow)] == [[1, 2], [3], []]


def test_what_a_sub_flow_does_not_write_comes_again(tmp_path):
    path = tmp_path / "new.jsonl"
    flow = rows(1, 2, 3) | n.only_new()
    flow |= n.flow(
        flow_of(["few save"], few=("limit", {"count": 2}), save=("write_file", {"path": str(path), "append": True}))
    )
    assert [run(flow), run(flow), run(flow)] == [[1, 2, 3], [3], []]
    assert path.read_text().split() == ['{"id":1}', '{"id":2}', '{"id":3}']


def test_a_limit_in_a_loop_leaves_the_item_dealt_with():
    twice = n.python("def f(item):\n return [item, item]")
    flow = rows(1, 2) | n.only_new() | n.loop(twice | n.limit(1))
    assert [run(flow), run(flow)] == [[1, 2], []]


def test_what_a_sub_flow_wrote_but_kept_from_a_later_writer_comes_again(tmp_path):
    first, second = (n.write_file(str(tmp_path / name)) for name in ("a.json", "b.json"))
    flow = rows(1, 2, 3) | n.only_new() | n.flow(first | n.limit(2)) | second
    assert [run(flow), run(flow), run(flow)] == [[1, 2], [3], []]
