"""Schedules, on a clock that the tests set, and the messages to a flow's owner."""

import json
import random
import subprocess
import threading
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import feedparser
import pytest

from pipeloom import nodes as n
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.flow.file import dump_flow, load_flow, parse_flow
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.queueing.queue import Queue
from pipeloom.engine.services.store import Store, open_store
from pipeloom.service.results import kept
from pipeloom.service.scheduling import take_due
from pipeloom.service.serving.catalogue import Catalogue
from pipeloom.service.serving.launching import Launcher
from pipeloom.service.worker import Worker
from tests.flows import command, pipeloom_command, rss, template
from tests.serving import eventually, flow_text, serving, titled

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)
MINUTE = timedelta(minutes=1)
EACH_MINUTE = {"schedule": "* * * * *"}


def fired(line, zone, times):
    flow = Flow(schedule=line, timezone=zone)
    with closing(Store()) as store:
        return [now for now in times if take_due(store.tables, "flow", flow, now)]


@pytest.mark.parametrize(
    ("line", "day", "expected"),
    [
        ("30 2 * * *", "2026-03-28", ["28 01:30", "29 01:00", "30 00:30"]),  # 02:30 does not exist on the 29th
        ("30 2 * * *", "2026-10-24", ["24 00:30", "25 00:30", "26 01:30"]),  # and comes twice on the 25th
        ("0 9 * * 1", "2026-03-28", ["30 07:00"]),
        ("@daily", "2026-10-24", ["24 22:00", "25 23:00", "26 23:00"]),
    ],
)
def test_a_time_of_day_fires_once_across_a_clock_change(line, day, expected):
    start = datetime.fromisoformat(f"{day}T00:00Z")
    times = fired(line, "Europe/Berlin", (start + 10 * step * MINUTE for step in range(3 * 144)))
    assert [f"{time:%d %H:%M}" for time in times] == expected


@pytest.mark.parametrize("day", ["2026-03-28", "2026-10-24"])
def test_an_interval_keeps_its_pace_across_a_clock_change(day):
    times = [datetime.fromisoformat(f"{day}T22:00Z") + 10 * step * MINUTE for step in range(40)]
    assert fired("*/30 * * * *", "Europe/Berlin", times) == times[3::3]


@pytest.mark.parametrize("seed", range(5))
def test_however_the_server_stops_in_a_repeated_hour_a_daily_run_fires_once(seed):
    start = datetime(2026, 10, 25, tzinfo=UTC)
    minutes = [0, *sorted(random.Random(seed).sample(range(1, 120), 2)), 89, 90, 91, 200]
    assert len(fired("30 2 * * *", "Europe/Berlin", [start + minute * MINUTE for minute in sorted(minutes)])) == 1


def test_runs_missed_while_stopped_fire_once_and_a_changed_schedule_starts_afresh():
    week_on = NOON + timedelta(days=7)
    assert fired("0 * * * *", "UTC", [NOON]) == []
    assert fired("0 * * * *", "UTC", [week_on, week_on + MINUTE]) == [week_on]
    assert fired("5 * * * *", "UTC", [week_on + timedelta(days=1)]) == []
    assert fired("5 * * * *", "UTC", [NOON, NOON + 5 * MINUTE]) == [NOON + 5 * MINUTE]  # the clock was put right


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"schedule": "61 * * * *"}, 'schedule: "61 * * * *" is not a cron line (bad minute)'),
        ({"schedule": "every day"}, "is not a cron line"),
        ({"schedule": "0 0 30 2 *"}, "is not a cron line"),
        ({"schedule": "@daily", "timezone": "europe/lisbn"}, 'Did you mean "Europe/Lisbon"?'),
        ({"timezone": "../x"}, "timezone: there is no time zone"),
        ({"notify": "desk"}, "notify: must be an address"),
        ({"notify": "ntfys://{{ title }}"}, "notify: must be an address"),
    ],
)
def test_a_wrong_schedule_is_an_error_of_the_flow(keys, message):
    (problem,) = make_plan(parse_flow(flow_text(keys, news=titled("a")))).errors
    assert message in str(problem)


def test_check_reports_a_schedule_and_lists_who_is_told(write):
    keys = {"schedule": "@daily", "timezone": "UTC", "notify": "ntfys://{{ secrets.topic }}"}
    path = write("a.flow.json", flow_text(keys, news=titled("a")))
    assert json.loads(dump_flow(parse_flow(path.read_text()))).items() >= keys.items()
    listed = pipeloom_command("check", path).stderr
    assert "notify: send data to ntfys://{{ secrets.topic }}" in listed and "use the secret topic" in listed
    assert pipeloom_command("check", write("b.flow.json", flow_text({"schedule": "x"}, news=titled()))).returncode == 2


@contextmanager
def scheduler(folder, queue=None, trusted=True):
    """Gives a function that sets the clock to some minutes past noon, and gives the store."""
    with closing(open_store(queue)) as store:
        catalogue = Catalogue([folder], store, trusted)
        launcher = Launcher(catalogue, print)

        def tick(minutes, wait=60):
            launcher.start_due(catalogue.scan(), NOON + minutes * MINUTE)
            launcher.wait(wait)
            return store

        tick(0)
        yield tick


def owner(web):
    return web.page("/owner", "ok").replace("http", "json")


def told(web):
    return [json.loads(request.body)["title"] for request in web.requests if request.path == "/owner"]


def test_a_slow_run_never_piles_up(write, tmp_path, web):
    release = threading.Event()
    url = web.route("/", lambda request: (release.wait(60), request.reply("[]")))
    write("slow.flow.json", flow_text(EACH_MINUTE, get=("fetch_json", {"source": url}), out="output"))
    with scheduler(tmp_path) as tick:
        for minute in range(1, 6):
            tick(minute, wait=0)
        release.set()
        for _ in range(3):
            tick(5)
    assert len(web.requests) == 2


def test_the_owner_hears_once_of_failing_and_once_of_recovery(write, tmp_path, web, monkeypatch):
    monkeypatch.setenv("PIPELOOM_SECRET_OWNER", owner(web))
    keys = EACH_MINUTE | {"name": "Tides", "notify": "{{ secrets.owner }}"}
    write("a.flow.json", flow_text(keys, get=("fetch_json", {"source": web.url + "/"}), out="output"))
    for minute, status in enumerate((200, 404, 404, 200, 200), 1):
        web.page("/", "[]", status)
        with scheduler(tmp_path) as tick:
            tick(minute)
    assert told(web) == ["Tides is failing", "Tides works again"]
    assert "404" in next(request.body for request in web.requests if request.body).decode()


def test_a_feed_that_stays_dead_counts_as_failing_and_a_refused_message_is_sent_again(write, tmp_path, web):
    news = ("fetch_feed", {"sources": [web.page("/", rss("a"))]})
    write("a.flow.json", flow_text(EACH_MINUTE | {"notify": owner(web)}, news=news, out="output"))
    with scheduler(tmp_path) as tick:
        tick(1), web.page("/", "", 404), tick(2), tick(3)
        assert told(web) == []
        web.page("/owner", "no", 400), tick(4), owner(web), tick(5), tick(6)
    assert told(web) == ["a is failing"] * 2


def test_an_untrusted_schedule_neither_runs_nor_sends(write, tmp_path, web):
    keys = EACH_MINUTE | {"notify": owner(web)}
    write("a.flow.json", flow_text(keys, get=("fetch_json", {"source": web.url}), out="output"))
    with scheduler(tmp_path, trusted=False) as tick:
        assert "needs trust" in tick(1).history()[0].problems[0].message
    assert not web.requests


def test_the_last_scheduled_result_is_served_also_after_a_restart(write, tmp_path):
    nodes = {"news": titled("a"), "save": ("write_file", {"path": "a.json"}), "out": "output"}
    write("a.flow.json", flow_text({"schedule": "* * * * * *"}, **nodes))
    with serving(tmp_path, "--trust") as server:
        eventually(lambda: server.get("a.json").ok)
    (tmp_path / "a.json").unlink()
    write("a.flow.json", flow_text(**nodes))
    with serving(tmp_path, "--trust") as server:
        assert server.titles("a.json") == ["a"]
    assert not (tmp_path / "a.json").exists()


def test_two_servers_queue_a_schedule_once_and_serve_the_workers_result(write, tmp_path, web, redis_url):
    get = ("fetch_json", {"source": web.page("/", '[{"title": "a"}]')})
    keys = {"schedule": "0 * 1 6 *", "timezone": "UTC", "notify": owner(web)}
    path = write("a.flow.json", flow_text(keys, get=get, new="only_new", out="output"))
    with scheduler(tmp_path, redis_url) as one, scheduler(tmp_path, redis_url) as other:
        for minute in (60, 120):
            store, _ = one(minute), other(minute)
        assert (len(Queue(store.tables).ids()), web.requests) == (1, [])
        Worker(store, trusting=True).work(until_empty=True)
        web.page("/", "", 404)
        for _ in range(2):
            one(120), other(120)
        Worker(store, trusting=True).work(until_empty=True)
        one(120), other(120)
        assert [run.outcome for run in store.history()] == ["failed", "done"]
    assert told(web) == ["a is failing"]
    write(path.name, flow_text(get=get, new="only_new", out="output"))
    with serving(tmp_path, "--trust", "--queue", redis_url) as server:
        assert server.titles("a.json") == ["a"]


def test_run_every_goes_on_after_a_failure_and_picks_up_edits(write, web):
    keys = {"notify": owner(web)}
    path = write("a.flow.json", flow_text(keys, get=("fetch_json", {"source": "lost.json"}), out="output"))
    with subprocess.Popen(command("run", path, "--every", "0.1s", "--trust"), stdout=subprocess.PIPE) as process:
        try:
            eventually(lambda: told(web))
            write("a.flow.json", flow_text(keys, news=titled("a"), out="output"))
            assert [json.loads(process.stdout.readline())["title"] for _ in range(2)] == ["a", "a"]
        finally:
            process.terminate()
    assert told(web) == ["a is failing", "a works again"]


@pytest.mark.parametrize("interval", ["10", "0m", "5ms"])
def test_run_every_refuses_an_unclear_interval(interval):
    done = pipeloom_command("run", "word-count", "--every", interval)
    assert (done.returncode, "such as 30s" in done.stderr) == (2, True)


def test_run_every_does_not_overwrite_the_only_copy_of_new_items(write, tmp_path):
    path = write("a.flow.json", flow_text(news=titled("a"), new="only_new", out="output"))
    done = pipeloom_command("run", path, "--every", "1h", "-o", tmp_path / "new.rss", timeout=60)
    assert (done.returncode, "put Keep Last after Only New" in done.stderr) == (2, True)
    assert [each["title"] for each in pipeloom_command("run", path).items] == ["a"]


def test_a_result_too_large_to_serve_loses_no_item(write, tmp_path, monkeypatch):
    monkeypatch.setenv("PIPELOOM_SERVE_ITEMS", "1")
    news, save = titled("a", "b", "c"), ("write_file", {"path": "all.json"})
    write("saves.flow.json", flow_text(EACH_MINUTE, news=news, save=save, out="output"))
    new = write("new.flow.json", flow_text(EACH_MINUTE, news=news, new="only_new", out="output"))
    with scheduler(tmp_path) as tick:
        assert {run.flow: run.outcome for run in tick(1).history()} == {"saves": "done", "new": "failed"}
    assert len(json.loads((tmp_path / "all.json").read_text())) == len(pipeloom_command("run", new).items) == 3


def served_titles(store, path):
    result = kept(store.tables, store.key_of(load_flow(path)))
    return [entry.title for entry in feedparser.parse(result.body("rss", threading.Semaphore()).data).entries]


@pytest.mark.parametrize("address", ["/", "/?key={{ secrets.key }}"])
def test_a_reader_who_comes_seldom_misses_nothing_of_only_new(write, tmp_path, web, home, monkeypatch, address):
    monkeypatch.setenv("PIPELOOM_SECRET_KEY", "hunter2-hunter2")
    news = ("fetch_feed", {"sources": [template(web.url + address)]})
    path = write("a.flow.json", flow_text(EACH_MINUTE, news=news, new="only_new", out="output"))
    with scheduler(tmp_path) as tick:
        for minute, titles in enumerate(("a", "ba", "ba", "cb"), 1):
            web.page("/", rss(*titles))
            store = tick(minute)
        assert served_titles(store, path) == ["c", "b", "a"]
    assert not any(b"hunter2" in file.read_bytes() for file in home.glob("state/state.sqlite3*"))


def test_only_old_items_beyond_the_latest_hundred_leave_a_feed_and_keep_last_overrules(write, tmp_path, monkeypatch):
    def give(*titles):
        nodes = {"news": ("items", {"items": [{"title": str(each)} for each in titles]}), "new": "only_new"}
        write("kept.flow.json", flow_text(EACH_MINUTE, **nodes, keep=("keep_last", {"count": 2}), out="output"))
        return write("a.flow.json", flow_text(EACH_MINUTE, **nodes, out="output"))

    path = give(*range(150))
    with scheduler(tmp_path) as tick:
        tick(1), give("next")
        assert len(served_titles(tick(2), path)) == 151
        monkeypatch.setenv("PIPELOOM_SERVE_DAYS", "0")
        assert served_titles(store := tick(3), path) == ["next", *map(str, range(99))]
        assert served_titles(store, tmp_path / "kept.flow.json") == ["next", "0"]


def test_servers_in_different_zones_queue_a_daily_run_once(write, tmp_path, redis_url, monkeypatch):
    write("a.flow.json", flow_text({"schedule": "0 9 * * *"}, news=titled("a"), out="output"))
    with closing(open_store(redis_url)) as store:
        timings = []
        for zone in ("Asia/Tokyo", "America/Denver"):
            monkeypatch.setattr("tzlocal.get_localzone_name", lambda zone=zone: zone)
            monkeypatch.setattr("tzlocal.get_localzone", lambda zone=zone: ZoneInfo(zone))
            timings += [served.timing for served in Catalogue([tmp_path], store, trusted=False).scan()]
        hours = [NOON + 60 * hour * MINUTE for hour in range(24)]
        assert [now.hour for now in hours for timing in timings if take_due(store.tables, "a", timing, now)] == [0]


def test_run_every_with_trust_does_not_follow_an_edit_to_another_destination(write, tmp_path):
    def saving(name):
        return write("a.flow.json", flow_text(news=titled("a"), save=("write_file", {"path": name})))

    arguments = command("run", saving("own.json"), "--every", "0.1s", "--trust")
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            for _ in range(2):
                eventually((tmp_path / "own.json").exists)
                (tmp_path / "own.json").unlink()
            saving("other.json")
            assert any("needs your trust" in line for line in process.stderr)
        finally:
            process.terminate()
    assert not (tmp_path / "other.json").exists()


@pytest.mark.parametrize("format_", ["rss", "atom", "jsonfeed"])
def test_a_new_item_is_served_as_it_was_and_does_not_keep_its_whole_feed(write, tmp_path, format_):
    chance = random.Random(1)
    rows = [{"title": f"t{k}", "id": f"urn:t:{k}", "summary": chance.randbytes(2000).hex()} for k in range(30)]
    source = write("rows.json", json.dumps(rows))
    list(n.fetch_json(str(source)) | n.write_file(str(tmp_path / "feed"), format=format_))
    nodes = {"news": ("fetch_feed", {"sources": ["feed"]})}
    nodes["one"] = ("filter", {"rules": [{"field": "title", "op": "is", "value": "t17"}]})
    path = write("a.flow.json", flow_text(EACH_MINUTE, **nodes, new="only_new", out="output"))
    whole = feedparser.parse(pipeloom_command("run", path, "--dry-run", "-f", "atom").stdout.encode()).entries
    with scheduler(tmp_path) as tick:
        tick(1)
        result = kept((store := tick(2)).tables, store.key_of(load_flow(path)))
    (entry,) = feedparser.parse(result.body("atom", threading.Semaphore()).data).entries
    assert [(entry.id, entry.summary)] == [(each.id, each.summary) for each in whole]
    assert len(result.packed) < 20_000
