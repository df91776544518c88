"""A result is kept once, and written in each format when a reader asks for it."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from pipeloom.engine.services.store import Store
from pipeloom.engine.state.home import state_folder
from pipeloom.service.results import FORMATS
from pipeloom.service.serving.caching import ResultCache
from pipeloom.service.serving.catalogue import Catalogue
from tests.flows import pipeloom_command, template
from tests.serving import flow_text, serving, titled

FILES = [format for format in FORMATS if format != "html"]
WANTED = ("filter", {"rules": [{"field": "title", "op": "contains", "value": "Tide"}]})


def podcast(*titles, owner="Harbour desk", site="https://radio.example/"):
    entries = "".join(
        f"<item><title>{title}</title><guid>urn:{title}</guid><pubDate>Fri, 01 May 2026 08:00:00 +0200</pubDate>"
        f'<x:part at="1"><x:name>{title}</x:name></x:part></item>'
        for title in titles
    )
    channel = f"<title>Radio</title><link>{site}</link><x:owner>{owner}</x:owner>"
    return f'<rss version="2.0" xmlns:x="https://x.example/"><channel>{channel}{entries}</channel></rss>'


def fetching(source, **nodes):
    return flow_text(get=("fetch_feed", {"sources": [source]}), **nodes, out="output")


def test_a_format_first_asked_for_after_a_restart_is_what_a_run_writes(write, tmp_path):
    feed = write("radio.xml", podcast("Tide", "Ferry"))
    path = write("radio.flow.json", fetching("radio.xml", wanted=WANTED))
    expected = {format: pipeloom_command("run", path, "-f", format).stdout for format in FILES}
    with serving(tmp_path) as server:
        tag = server.get("radio.csv").headers["ETag"]
    feed.unlink()
    with serving(tmp_path) as server:
        replies = {format: server.get(f"radio.{format}") for format in FILES}
    assert {format: reply.content.decode().replace("\r\n", "\n") for format, reply in replies.items()} == expected
    assert '<x:part at="1"><x:name>Tide</x:name></x:part>' in expected["rss"]
    assert replies["csv"].headers["ETag"] == tag


def test_a_change_in_the_source_that_does_not_show_keeps_the_etag(write, tmp_path):
    write("radio.flow.json", fetching("radio.xml", wanted=WANTED))
    tags = []
    with serving(tmp_path, "--max-age", 0) as server:
        for titles in (["Tide"], ["Tide", "Ferry"], ["Tide", "Tides"]):
            write("radio.xml", podcast(*titles))
            tags.append(server.get("radio.rss").headers["ETag"])
    assert tags[0] == tags[1] != tags[2]


def test_the_channel_is_the_latest_one_though_a_kept_item_comes_first(write, tmp_path):
    write("radio.flow.json", fetching("radio.xml", keep="keep_last", turned="reverse"))
    with serving(tmp_path, "--max-age", 0) as server:
        for title in ("Old", "New"):
            write("radio.xml", podcast(title, owner=f"{title} desk"))
            feed = server.get("radio.rss").text
    assert re.findall("<x:(?:owner|name)>(.*?)<", feed) == ["New desk", "Old", "New"]


@pytest.mark.parametrize("key", ["{{ secrets.key }}", "hunter2-hunter2"])
def test_a_secret_in_a_feeds_address_is_neither_served_nor_stored(write, tmp_path, web, monkeypatch, key):
    monkeypatch.setenv("PIPELOOM_SECRET_KEY", "hunter2-hunter2")
    web.page("/feed", podcast("Tide", site=f"<![CDATA[{web.url}/feed?key=hunter2-hunter2]]>"))
    write("radio.flow.json", fetching(template(f"{web.url}/feed?key={key}")))
    with serving(tmp_path, "--trust") as server:
        texts = [server.get(f"radio.{format}").text for format in FORMATS]
    assert all("Tide" in text and "hunter2" not in text for text in texts)
    stored = b"".join(file.read_bytes() for file in state_folder().glob("state.sqlite3*"))
    assert b"Tide" in stored and b"hunter2" not in stored


def test_items_that_hold_any_object_are_served_also_after_a_restart(write, tmp_path):
    def coded(code):
        path = write(
            "odd.flow.json",
            flow_text(news=titled("a"), odd=("python", {"code": f"def transform(item):\n    {code}"}), out="output"),
        )
        pipeloom_command("trust", path)

    with serving(tmp_path) as server:
        for code, expected in (("return {'n': [1]}", [1]), ("return {'n': range(2)}", [0, 1])):
            coded(code)
            assert server.get("odd.json").json() == [{"n": expected}]
    coded("raise ValueError")
    with serving(tmp_path, "--trust") as server:
        assert server.get("odd.json").json() == [{"n": [0, 1]}]


@pytest.fixture
def cache(write):
    """Gives the readings of a flow with the input `q`, which have room for two results of items alone."""
    path = write(
        "a.flow.json", flow_text(wires=["news out", "q out.title"], q="input", news=titled("a" * 9000), out="output")
    )
    with closing(Store()) as store:
        catalogue = Catalogue([path], store, trusted=True)
        readings = ResultCache(catalogue, print, max_age=600, run_seconds=60, cache_bytes=20_000)
        yield readings, lambda q: readings.read(catalogue.find("a"), {"q": q}).result


def test_a_format_is_written_once_and_only_if_asked_for(cache):
    readings, read = cache
    with ThreadPoolExecutor(8) as pool:
        bodies = list(pool.map(lambda _: readings.body(read("1"), "json"), range(8)))
    assert all(body is bodies[0] for body in bodies) and len(json.loads(bodies[0].data)) == 1
    assert list(read("1").bodies) == ["json"]


def test_a_written_format_counts_against_the_memory_for_results(cache):
    readings, read = cache
    first = read("1")
    read("2")
    assert read("1") is first
    readings.body(read("2"), "rss")
    assert read("1") is not first
