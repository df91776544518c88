"""What a GET gets from `pipeloom serve`."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import feedparser
import pytest

from pipeloom.engine.errors import InvalidFlow
from pipeloom.engine.services.store import Store
from pipeloom.service.serving import caching
from pipeloom.service.serving.access import Access
from pipeloom.service.serving.catalogue import Catalogue
from tests.flows import pipeloom_command, template
from tests.serving import Client, eventually, flow_text, serving, titled

SEARCH = {
    "wires": ["news wanted out", "topic wanted.rules.0.value", "top out.title"],
    "topic": ("input", {"default": "tide"}),
    "top": ("input", {"kind": "number", "default": 5}),
    "news": titled("Tide tables", "Ferry times", "Café"),
    "wanted": ("filter", {"rules": [{"field": "title", "op": "contains"}]}),
    "out": "output",
}


def fetching(url):
    return flow_text(news=("fetch_json", {"source": url}), out="output")


def test_a_flow_is_served_in_every_format_with_validators(write, tmp_path):
    write("côte v1.2.flow.json", flow_text(news=titled("One", "Two"), out="output"))
    with serving(tmp_path, "word-count") as server:
        replies = {end: server.get(f"côte v1.2{end}") for end in (".rss", ".atom", ".json", ".csv", ".html", "")}
        for end, version in ((".rss", "rss20"), (".atom", "atom10")):
            feed = feedparser.parse(replies[end].content)
            assert (feed.version, feed.bozo, [entry.title for entry in feed.entries]) == (version, 0, ["One", "Two"])
        assert replies[".csv"].text.splitlines()[1] == "One,https://a.example/0"
        assert replies[""].content == replies[".html"].content
        assert len({reply.headers["ETag"] for reply in replies.values()}) == 5
        for end, reply in replies.items():
            again = server.get(
                reply.url.removeprefix(server.url), headers={"If-None-Match": f'"x", W/{reply.headers["ETag"]}'}
            )
            assert (again.status_code, again.content, again.headers["ETag"]) == (304, b"", reply.headers["ETag"])
            head = server.head(f"côte v1.2{end}")
            assert (head.content, head.headers["Content-Length"]) == (b"", str(len(reply.content)))
        assert server.get("word-count.json").json()
        assert [server.get(path).status_code for path in ("no.rss", "côte v1.2.flow.json", "%ff%00")] == [404] * 3
        assert server.delete("word-count.json").status_code == 405


def test_query_parameters_are_inputs_and_unknown_ones_are_ignored(write, tmp_path):
    write("search.flow.json", flow_text(**SEARCH))
    write("ask.flow.json", flow_text(**SEARCH | {"topic": "input"}))
    with serving(tmp_path) as server:
        assert server.titles("search.json?utm_source=x&top=") == ["Tide tables"]
        assert server.titles("search.json?topic=caf%C3%A9") == ["Café"]
        wrong, lacking = server.get("search.json?top=many"), server.get("ask.json")
        assert (wrong.status_code, lacking.status_code) == (400, 400)
        assert "must be a number" in wrong.text and '"topic" has no default' in lacking.text
        assert 'name="topic"' in server.get("ask").text


def test_a_visitor_opens_no_file_and_reaches_no_private_address(write, tmp_path, web):
    own, url = write("own.json", '[{"title": "own"}]'), web.page("/inside", "[]")
    nodes = {"from": ("input", {"default": "own.json"}), "read": "fetch_json", "out": "output"}
    write("open.flow.json", flow_text(wires=["from read.source", "read out"], **nodes))
    with serving(tmp_path, "--trust") as server:
        assert server.titles("open.json") == server.titles("open.json?from=own.json") == ["own"]
        for source in (own, url):
            reply = server.get("open.json", params={"from": str(source)})
            assert (reply.status_code, reply.text) == (502, "The flow failed, and has no earlier result.\n")
    assert not web.requests


def test_many_readers_share_one_run_and_do_not_hold_up_other_flows(write, tmp_path, web):
    release = threading.Event()
    write("slow.flow.json", fetching(web.route("/", lambda ask: (release.wait(60), ask.reply('[{"title": "a"}]')))))
    write("quick.flow.json", flow_text(news=titled("b"), out="output"))
    with serving(tmp_path, "--trust") as server, ThreadPoolExecutor(50) as pool:
        waiting = [pool.submit(Client(server.url).titles, f"slow.json?utm_id={n}") for n in range(50)]
        eventually(lambda: web.requests)
        assert server.titles("quick.json") == ["b"]
        release.set()
        assert [each.result() for each in waiting] == [["a"]] * 50
    assert len(web.requests) == 1


def test_the_last_good_result_outlasts_failures_and_restarts(write, tmp_path, web, monkeypatch):
    monkeypatch.setenv("PIPELOOM_SECRET_KEY", "hunter2-hunter2")
    write("news.flow.json", fetching(template(web.url + "/?key={{ secrets.key }}")))
    arguments = (tmp_path, "--trust", "--max-age", 0)
    with serving(*arguments) as server:
        for title in ("a", "b"):
            web.page("/", json.dumps([{"title": title}]))
            assert server.titles("news.json") == [title]
        tag = server.get("news.rss").headers["ETag"]
        assert server.get("news.rss", headers={"If-None-Match": tag}).status_code == 304
        web.page("/", "gone", 404)
        assert server.titles("news.json") == ["b"]
        assert "Pipeloom-Stale-Since" in server.get("news.rss").headers
        status = server.get("").text
        assert "404" in status and "hunter2" not in status
    with serving(*arguments) as restarted:
        assert restarted.titles("news.json") == ["b"]
    assert "404" in server.log and "hunter2" not in server.log


def test_a_run_is_stopped_at_its_limits(write, tmp_path, web, monkeypatch):
    monkeypatch.setenv("PIPELOOM_SERVE_ITEMS", "2")
    write("stuck.flow.json", fetching(web.silence("/")))
    write("large.flow.json", flow_text(news=titled("a", "b", "c"), out="output"))
    with serving(tmp_path, "--trust", "--run-seconds", 0.3) as server:
        assert server.get("stuck.rss").status_code == 502
    assert "stopped after 0.3 seconds" in server.log
    with serving(tmp_path) as server:
        assert server.get("large.rss").status_code == 502
    assert "over 2 items" in server.log


def test_a_get_never_writes_or_uses_up_new_items(write, tmp_path):
    write("saves.flow.json", flow_text(news=titled("a"), save=("write_file", {"path": "out.json"}), out="output"))
    new = write("new.flow.json", flow_text(news=titled("a"), new="only_new", out="output"))
    inner = json.loads(flow_text(new="only_new"))
    write("inner.flow.json", flow_text(news=titled("a"), loop=("loop", {"flow": inner}), out="output"))
    with serving(tmp_path, "--trust") as server:
        for name in ("saves", "new", "inner"):
            reply = server.get(f"{name}.rss")
            assert (reply.status_code, "no scheduled result" in reply.text) == (503, True)
    assert not (tmp_path / "out.json").exists()
    assert len(pipeloom_command("run", new).items) == 1


def test_case_04_undated_items_keep_their_first_date_in_a_served_feed(write, tmp_path, web):
    def listing(*names):
        web.page("/", "<ul>" + "".join(f'<li><a href="/{name}">Story {name}</a></li>' for name in names) + "</ul>")

    fields = [{"name": "title", "selector": "a"}, {"name": "link", "selector": "a", "attribute": "href"}]
    page = ("page_to_feed", {"source": template(web.url + "/?q={{ inputs.q }}"), "item": "li", "fields": fields})
    write("page.flow.json", flow_text(wires=["page out"], q=("input", {"default": ""}), page=page, out="output"))
    with serving(tmp_path, "--trust", "--max-age", 0) as server:
        for path in ("page.json", "page.json?q=x"):
            listing("a")
            (a,) = server.get(path).json()
            listing("b", "a")
            b, later = server.get(path).json()
            assert later["published"] == a["published"] < b["published"]


def test_made_up_queries_grow_neither_the_cache_nor_the_state_for_ever(write, web, monkeypatch):
    monkeypatch.setattr(caching, "REMEMBERED_QUERIES", 3)
    source = ("fetch_json", {"source": template(web.page("/", '[{"title": "a"}]') + "?q={{ inputs.q }}")})
    path = write(
        "a.flow.json", flow_text(wires=["get keep out"], q="input", get=source, keep="keep_last", out="output")
    )
    with closing(Store()) as store:
        catalogue = Catalogue([path], store, trusted=True)
        (served,) = catalogue.scan()
        for queries, room in ((4, 1e9), (1000, 400)):
            monkeypatch.setattr(caching, "CACHED_QUERIES", queries)
            cache = caching.ResultCache(catalogue, print, max_age=600, run_seconds=60, cache_bytes=room)
            web.requests.clear()
            assert all(cache.read(served, {"q": str(q)}).result for q in [*range(8), 7, 0])
            assert [request.path[-1] for request in web.requests] == [*"012345670"]
        assert len(list(store.state("", path, {}).memories())) == 3


def test_edited_added_broken_and_removed_files_are_picked_up(write, tmp_path):
    write("parts/part.flow.json", flow_text(news=titled("inner"), out="output"))
    with serving(tmp_path) as server:
        assert server.get("news.json").status_code == 404
        for title in ("a", "bb"):
            path = write("news.flow.json", flow_text(news=titled(title), out="output"))
            assert server.titles("news.json") == [title]
        write("news.flow.json", '{"pipeloom": 1,')
        write("typo.flow.json", flow_text(news="itmes", out="output"))
        assert server.titles("news.json") == ["bb"]
        assert (server.get("typo.json").status_code, server.get("news.json?topic=x").status_code) == (503, 503)
        assert "not valid JSON" in server.get("").text
        write(
            "news.flow.json", flow_text(one=titled("x"), part=("loop", {"flow": "parts/part.flow.json"}), out="output")
        )
        assert server.titles("news.json") == ["inner"]
        write("parts/part.flow.json", flow_text(news=titled("changed"), out="output"))
        assert server.titles("news.json") == ["changed"]
        path.unlink()
        assert server.get("news.json").status_code == 404


def test_an_untrusted_flow_runs_only_while_it_is_trusted(write, tmp_path, web):
    path = write("news.flow.json", fetching(web.page("/", '[{"title": "a"}]')))
    with serving(tmp_path) as server:
        assert server.get("news.json").status_code == 503
        assert "Needs trust" in server.get("").text
        assert not web.requests
        pipeloom_command("trust", path)
        assert server.titles("news.json") == ["a"]
        pipeloom_command("trust", path, "--revoke")
        eventually(lambda: server.get("news.json").status_code == 503)


def test_only_loopback_hosts_are_answered_and_every_reply_is_guarded(write, tmp_path):
    write("news.flow.json", flow_text(news=titled("a"), out="output"))
    with serving(tmp_path, "--body-megabytes", 0.001) as server:
        hosts = {"localhost:1": 200, "[::1]": 200, "a.example": 403, "127.0.0.1.a.example": 403, "[": 403}
        replies = [server.get("news.rss", headers={"Host": host}) for host in hosts]
        assert [reply.status_code for reply in replies] == list(hosts.values())
        with closing(HTTPConnection(urlsplit(server.url).netloc)) as connection:
            connection.request("POST", "/news", headers={"Content-Length": "1001"})
            too_large = connection.getresponse()
        assert too_large.status == 413
        for reply in (*replies, too_large, *map(server.get, ("", "news", "news.csv", "no"))):
            assert reply.headers["Content-Security-Policy"].startswith("default-src 'none'")
            assert reply.headers["X-Content-Type-Options"] == "nosniff"


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.7"])
def test_any_address_but_loopback_needs_a_token(address):
    with pytest.raises(InvalidFlow, match="needs a token"):
        Access(address)
    assert not Access(address, "s3cret").may_read("", "news")


def test_with_a_token_a_feeds_own_address_opens_that_feed_alone(write, tmp_path):
    for name in ("one", "two"):
        write(f"{name}.flow.json", flow_text(news=titled(name), out="output"))
    with serving(tmp_path, "--token", "s3cret") as server:
        for path in ("", "one.rss", "no.rss", "one.rss?access_token=s3cre", "one.rss?access_token=%C3%A9"):
            assert server.get(path).status_code == 401
        assert server.titles("one.json?access_token=s3cret") == ["one"]
        status = server.get("", headers={"Authorization": "Bearer s3cret", "Host": "feeds.example"}).text
        query = status.split("./one.rss")[1].split('"')[0]
        assert "s3cret" not in status + server.get("one?access_token=s3cret").text
        assert [server.get(path + query).status_code for path in ("one.rss", "two.rss", "")] == [200, 401, 401]
        assert server.post("one" + query).status_code == 401
    assert "s3cret" not in server.log


def test_a_missing_path_or_a_taken_port_is_explained(tmp_path):
    missing = pipeloom_command("serve", tmp_path / "no")
    assert (missing.returncode, "no such flow file" in missing.stderr) == (2, True)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = pipeloom_command("serve", tmp_path, "--port", taken.getsockname()[1])
    assert (done.returncode, "Try another --port" in done.stderr) == (1, True)


def test_a_slow_run_gives_the_older_result_and_a_full_server_refuses_at_once(write, web, monkeypatch):
    source = template(web.page("/", '[{"title": "a"}]') + "?q={{ inputs.q }}")
    nodes = {"q": "input", "get": ("fetch_json", {"source": source}), "out": "output"}
    path, release = write("a.flow.json", flow_text(wires=["get out"], **nodes)), threading.Event()
    with closing(Store()) as store:
        catalogue = Catalogue([path], store, trusted=True)
        (served,) = catalogue.scan()
        cache = caching.ResultCache(catalogue, print, max_age=0, run_seconds=60, cache_bytes=1e9)
        older = cache.read(served, {"q": "1"}).result
        web.route("/", lambda request: (release.wait(60), request.reply("[]")))
        monkeypatch.setattr(caching, "PATIENCE", 0)
        monkeypatch.setattr(caching, "RUNS_WAITING", 1)
        assert cache.read(served, {"q": "1"}) == caching.Offer(older, is_stale=True)
        with pytest.raises(caching.Busy):
            cache.read(served, {"q": "2"})
        release.set()
        eventually(lambda: cache.last_runs[served.key].items == 0)


def test_trust_at_the_start_covers_harmless_edits_but_no_new_file_or_power(write, tmp_path, web):
    def news(count, **more):
        get = ("fetch_json", {"source": web.page("/", '[{"title": "a"}, {"title": "b"}]')})
        return flow_text(get=get, **more, few=("limit", {"count": count}), out="output")

    path = write("news.flow.json", news(1))
    with serving(tmp_path, "--trust") as server:
        assert server.titles("news.json") == ["a"]
        write("news.flow.json", news(20))
        assert server.titles("news.json") == ["a", "b"]
        write("dropped.flow.json", news(1))
        write("news.flow.json", news(1, code=("python", {"code": "def f(item):\n    return {'title': 'coded'}"})))
        for name in ("dropped.json", "news.json"):
            assert "needs its owner's trust" in server.get(name).text
        pipeloom_command("trust", path)
        assert server.titles("news.json") == ["coded"]
    assert pipeloom_command("run", tmp_path / "dropped.flow.json").returncode == 2
