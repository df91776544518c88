"""Jobs, workers, and what a worker lets a job do."""

import json
import os
import shutil
import signal
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

import pipeloom
from pipeloom import InvalidFlow, Run, RunFailed, TrustNeeded
from pipeloom import nodes as n
from pipeloom.engine.queueing.queue import Queue
from pipeloom.engine.services.store import open_store
from pipeloom.service import worker
from pipeloom.service.scheduling import take_due
from pipeloom.service.submitting import submit
from pipeloom.service.worker import Worker
from tests.flows import command, data_of, pipeloom_command, rss, template, text_of
from tests.redis_server import running_redis, until


def work(store, **options):
    """Work the queue off. Gives the runs, the oldest first."""
    Worker(store, **options).work(until_empty=True)
    return store.history(limit=1000)[::-1]


def paths(web):
    return [request.path for request in web.requests]


def fetching(web):
    """A flow that requests /job?N for its input N."""
    return pipeloom.Flow(
        {**n.input("number", default="0").nodes, **n.fetch_json(template(web.url + "/job?{{ inputs.number }}")).nodes},
        ends=("fetch_json", "fetch_json"),
        id="fetching",
    )


@contextmanager
def worker_process(url):
    with subprocess.Popen(command("worker", "--trust", "--queue", url), stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "waiting for jobs" in process.stderr.readline()
            threading.Thread(target=process.stderr.read, daemon=True).start()
            yield process
        finally:
            process.kill()


def test_the_commands_queue_run_and_list_an_example():
    job = pipeloom_command("submit", "news-digest").stdout.strip()
    assert job in pipeloom_command("runs", "--waiting").stdout
    unwanted = pipeloom_command("submit", "news-digest", "--at", "2099-01-01 09:00").stdout.strip()
    assert [pipeloom_command("runs", "--cancel", unwanted).returncode for _ in range(2)] == [0, 2]
    assert pipeloom_command("worker", "--until-empty").returncode == 0
    (run,) = json.loads(pipeloom_command("runs", "--json").stdout)
    assert (run["job"], run["outcome"], run["items"]) == (job, "done", len(list(pipeloom.run("news-digest"))))
    assert json.loads(pipeloom_command("runs", "--waiting", "--json").stdout) == []


@pytest.mark.parametrize("trusting", [False, True])
def test_a_job_carries_its_flow_sub_flows_data_and_state_key(store, url, write, tmp_path, trusting):
    write("desk/parts/rows.csv", "id\n1\n2\n")
    write("desk/parts/rows.flow.json", text_of(rows=("read_table", {"source": "rows.csv"})))
    nodes = {"one": ("items", {"items": [{}]}), "rows": ("loop", {"flow": "parts/rows.flow.json"}), "new": "only_new"}
    flow = pipeloom.load(write("desk/a.flow.json", text_of(["one rows new"], **nodes)))
    assert len(list(Run(flow, store=store))) == 2
    write("desk/parts/rows.csv", "id\n1\n2\n3\n")
    submit(flow, {}, url, publishes=True)
    shutil.rmtree(tmp_path / "desk")
    assert [(run.outcome, run.items) for run in work(store, trusting=trusting)] == [("done", 2), ("done", 1)]


def test_a_job_that_would_use_up_new_items_and_deliver_none_is_refused(tmp_path):
    new = n.items([{"id": 1}]) | n.only_new()
    with pytest.raises(InvalidFlow, match="would be lost"):
        submit(new)
    assert submit(new | n.write_file(str(tmp_path / "new.jsonl"), append=True))
    assert submit(new | n.keep_last())


def test_a_worker_takes_only_what_is_due_and_what_it_has_all_the_labels_for(store, url, web):
    web.page("/job", "[]")
    for number, labels in enumerate([[], ["Fast"], ["eu, fast"]]):
        submit(fetching(web), {"number": number}, url, labels=labels)
    submit(fetching(web), {"number": "never"}, url, at=datetime.now(UTC) + timedelta(minutes=20))
    for labels, expected in [(["eu"], ["/job?0"]), (["fast"], ["/job?1"]), (["fast", "eu"], ["/job?2"])]:
        web.requests.clear()
        work(store, labels=labels, trusting=True)
        assert paths(web) == expected
    submit(fetching(web), {"number": "soon"}, url, at=(due := datetime.now(UTC) + timedelta(seconds=0.3)))
    assert until(lambda: work(store, trusting=True)[3:])[0].started >= due


@pytest.mark.parametrize(("retries", "outcomes"), [(0, "f"), (1, "ff"), (5, "ffd")])
def test_a_failed_job_is_retried_as_often_as_asked(store, url, web, monkeypatch, retries, outcomes):
    monkeypatch.setattr(worker, "FIRST_RETRY", 0)
    web.route("/job", lambda request: request.reply("[]", 200 if len(web.requests) > 2 else 404))
    submit(fetching(web), {}, url, retries=retries)
    assert "".join(run.outcome[0] for run in work(store, trusting=True)) == outcomes
    assert Queue(store.tables).ids() == []


@pytest.fixture
def local():
    with closing(open_store()) as store:
        yield store


def test_what_needs_trust_needs_it_of_the_submitter_and_of_the_operator(store, url, write, tmp_path):
    def writer(name):
        nodes = {"rows": ("items", {"items": [{"a": 1}]}), "save": ("write_file", {"path": name})}
        return pipeloom.load(write("a.flow.json", text_of(["rows save"], **nodes)))

    flow = writer("out.json")
    with pytest.raises(TrustNeeded):
        submit(flow)
    submit(flow, {}, url, trust=True)
    assert "worker with --trust" in work(store)[-1].problems[0].message
    assert not (tmp_path / "out.json").exists()
    submit(flow, {}, url, trust=True)
    assert work(store, trusting=True)[-1].outcome == "done" and (tmp_path / "out.json").exists()

    other = writer("other.json")
    pipeloom_command("trust", writer("granted.json").path)
    submit(other, {}, url, trust=True), submit(pipeloom.load(flow.path), {}, url)
    assert [run.outcome for run in work(store)[-2:]] == ["failed", "done"]
    assert (tmp_path / "granted.json").exists() and not (tmp_path / "other.json").exists()


@pytest.fixture
def shared(redis_url):
    with closing(open_store(redis_url)) as store:
        yield store


def test_on_one_machine_a_job_may_do_all_that_a_run_may_without_trust(local, write, web):
    write("flows/rows/large.txt", "a" * 6_000_000)
    nodes = {"at": "input", "page": "read_lines", "files": ("list_files", {"pattern": "rows"}), "out": "output"}
    nodes["large"] = ("read_lines", {"source": "rows/large.txt"})
    wires = ["at page.source", "page out", "files out", "large out"]
    submit(pipeloom.load(write("flows/a.flow.json", text_of(wires, **nodes))), {"at": web.page("/", "a")})
    assert [(run.outcome, run.items) for run in work(local)] == [("done", 3)]


def test_an_untrusted_job_gets_neither_the_workers_files_nor_its_private_hosts(shared, redis_url, write, web, tmp_path):
    private, address = write("private.csv", "a\n1\n"), web.page("/rows.csv", "a\n1\n")
    nodes = {"at": ("input", {"default": "private.csv"}), "rows": ("read_table", {})}
    flow = pipeloom.load(write("a.flow.json", text_of(["at rows.source"], **nodes)))
    with closing(Queue(shared.tables)) as queue:
        for inputs in ({}, {"at": str(private)}, {"at": address}):
            job = queue.job(submit(flow, inputs, redis_url))
            queue.update(replace(job, trusted=True, hosts=["127.0.0.1"], files={f"/../..{tmp_path}/planted": b""}))
    assert [run.outcome for run in work(shared)] == ["failed"] * 3
    assert not web.requests and not (tmp_path / "planted").exists()
    submit(flow, {"at": address}, redis_url)
    with closing(Queue(shared.tables)) as queue:
        queue.update(replace(queue.job(submit(flow, {"at": address}, redis_url)), named=[]))
    assert [run.outcome for run in work(shared, trusting=True)[3:]] == ["done", "failed"]


def test_a_job_that_only_claims_to_have_brought_a_file_does_not_get_the_workers(shared, redis_url, write, tmp_path):
    private, log = str(write("private.txt", "a\nb\n")), write("log.jsonl", "")
    nodes = {"at": "input", "rows": "read_lines", "save": ("write_file", {"path": log.name, "append": True})}
    flow = pipeloom.load(write("a.flow.json", text_of(["at rows.source", "rows save"], **nodes)))
    pipeloom_command("trust", flow.path)
    with closing(Queue(shared.tables)) as queue:
        for files in ({}, {private: b"brought"}):
            queue.update(replace(queue.job(submit(flow, {"at": private}, redis_url)), files=files))
    assert [run.outcome for run in work(shared)] == ["failed", "done"]
    assert json.loads(log.read_text())["text"] == "brought"


def test_a_damaged_job_does_not_stop_the_worker(local):
    flow = n.items([{}])
    with closing(Queue(local.tables)) as queue:
        local.tables.put("jobs", {submit(flow).encode(): b"\x80\x04not json"})
        queue.update(replace(queue.job(submit(flow)), flow={"data": 1}))
        queue.update(replace(queue.job(submit(flow)), starts=3))
        submit(flow)
        runs = work(local)
        assert queue.ids() == []
    assert [run.outcome for run in runs] == ["failed", "failed", "done"]
    assert "3 workers died" in runs[1].problems[0].message


def test_a_flow_spreads_its_items_over_jobs(store, url, web, write, tmp_path):
    links = [{"link": web.page(f"/{k}", json.dumps([{"k": k}, {"k": k}])), "k": k} for k in range(3)]
    child = data_of(
        ["page new save"],
        name=("input", {}),
        page=("fetch_json", {"source": template("{{ link }}")}),
        new="only_new",
        save=("write_file", {"path": template("{{ inputs.name }}.json")}),
    )
    nodes = {
        "links": ("fetch_json", {"source": web.page("/index", json.dumps(links))}),
        "jobs": ("queue_flow", {"flow": child, "inputs": {"name": template("page{{ k }}")}, "to": "job"}),
        "out": "output",
    }
    path = write("crawl.flow.json", text_of(["links jobs out"], **nodes))
    with pytest.raises(TrustNeeded, match="jobs: queue runs"):
        Run(pipeloom.load(path))
    list(Run(pipeloom.load(path), trust=True, store=store, dry_run=True))
    assert Queue(store.tables).ids() == []
    jobs = [item["job"] for item in Run(pipeloom.load(path), trust=True, store=store)]
    assert [(run.job, run.outcome) for run in work(store, trusting=True)[1:]] == [(job, "done") for job in jobs]
    assert [json.loads((tmp_path / f"page{k}.json").read_text()) for k in range(3)] == [[{"k": k}] for k in range(3)]
    remembered = json.loads(pipeloom_command("state", path, "--json", "--queue", url).stdout)
    assert [(row["node"], row["count"]) for row in remembered] == [("jobs/new", 1)] * 3


def test_a_flow_schedules_jobs_at_a_time_and_after_a_delay(local):
    def queueing(when, **settings):
        later = n.queue_flow(n.incoming() | n.limit(), at=template("{{ when }}"), delay=90, **settings)
        return list(n.items([{"when": when}]) | later)

    queueing("2099-03-01 09:00+01:00", labels=["EU"])
    queue = Queue(local.tables)
    (job,) = map(queue.job, queue.ids())
    assert (job.due, job.labels) == (datetime(2099, 3, 1, 8, 1, 30, tzinfo=UTC), ["eu"])
    with pytest.raises(RunFailed, match="must be a date"):
        queueing("whenever")
    with pytest.raises(InvalidFlow, match="cannot be a label"):
        queueing("", labels=["two words"])


def test_one_signal_lets_the_job_finish(local, web):
    release = threading.Event()
    web.route("/job", lambda request: release.wait(60) and request.reply("[]"))
    _, second = (submit(fetching(web), {"number": number}) for number in range(2))
    with worker_process("") as process:
        until(lambda: web.requests)
        process.send_signal(signal.SIGTERM)
        release.set()
        assert process.wait(60) == 0
    assert [run.outcome for run in local.history()] == ["done"] and Queue(local.tables).ids() == [second]


def test_a_second_signal_puts_the_job_back(local, web):
    web.silence("/job")
    submit(fetching(web))
    with worker_process("") as process:
        until(lambda: web.requests)
        process.send_signal(signal.SIGTERM), process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    web.page("/job", "[]")
    assert [run.outcome for run in work(local, trusting=True)] == ["stopped", "done"]


def test_machines_in_different_zones_agree_on_when_a_job_is_due(redis_url):
    soon = datetime.now(UTC) + timedelta(seconds=2)
    pipeloom_command("submit", "word-count", "--queue", redis_url, "--at", soon, env=os.environ | {"TZ": "WEST+11"})
    with closing(open_store(redis_url)) as store:
        assert until(lambda: work(store))[0].started >= soon


def test_a_worker_outlasts_a_restart_of_redis(redis_folder, web):
    web.page("/job", "[]")
    with ExitStack() as stack:
        with running_redis(redis_folder) as url:
            process = stack.enter_context(worker_process(url))
        with running_redis(redis_folder):
            submit(fetching(web), {}, url)
            until(lambda: web.requests)
            assert process.poll() is None


def test_three_workers_finish_200_jobs_though_one_is_killed_and_a_schedule_fires_once(store, url, web):
    def keep_schedule(_):
        flow, start = replace(fetching(web), schedule="0 * * * *"), datetime(2027, 3, 1, tzinfo=UTC)
        with closing(open_store(url)) as own:
            for hour in range(6):
                together.wait(60)
                if take_due(own.tables, "hourly", flow, start + timedelta(hours=hour, minutes=1)):
                    fired.append(submit(flow, {"number": 199 + hour}, url))

    together, fired = threading.Barrier(3), []
    web.page("/job", "[]"), web.silence("/job?0")
    with ExitStack() as stack:
        victim = stack.enter_context(worker_process(url))
        jobs = [submit(fetching(web), {"number": 0}, url)]
        until(lambda: web.requests)
        del web.routes["/job?0"]
        for _ in range(2):
            stack.enter_context(worker_process(url))
        jobs += [submit(fetching(web), {"number": number}, url) for number in range(1, 200)]
        victim.kill()
        with ThreadPoolExecutor(3) as machines:
            list(machines.map(keep_schedule, range(3)))
        until(lambda: not Queue(store.tables).ids())
    assert Counter(paths(web)) == Counter(f"/job?{number}" for number in [0, *range(205)])
    expected = Counter([(jobs[0], "killed"), *((job, "done") for job in jobs + fired)])
    until(lambda: Counter((run.job, run.outcome) for run in store.history(limit=500)) == expected)


def test_a_worker_says_so_if_its_redis_would_forget_in_a_crash(redis_url):
    def start():
        return pipeloom_command("worker", "--until-empty", "--queue", redis_url).stderr

    assert "appendonly" not in start()
    with closing(open_store(redis_url)) as store, store.tables.connected() as client:
        client.config_set("appendonly", "no")
    assert "set `appendonly yes`" in start()


def test_a_comma_in_the_name_of_a_brought_file_leads_to_none_of_the_workers(shared, redis_url, write):
    private, own = write("private.xml", rss("a", "b")), str(write("own.xml", ""))
    nodes = {"at": ("input", {"kind": "list"}), "rows": "fetch_feed"}
    flow, name = pipeloom.load(write("a.flow.json", text_of(["at rows.sources"], **nodes))), f"{own},{private}"
    with closing(Queue(shared.tables)) as queue:
        job = queue.job(submit(flow, {"at": own}, redis_url))
        queue.update(replace(job, paths={"at": [name]}, files={name: rss("brought").encode()}))
    assert [(run.outcome, run.items) for run in work(shared)] == [("done", 1)]


@pytest.mark.parametrize("kind", ["text", "list"])
def test_a_job_reads_an_input_from_a_folder_with_a_comma(kind, store, url, write, monkeypatch):
    monkeypatch.chdir(write("News, local/feed.xml", rss("a")).parent)
    nodes = {"at": ("input", {"kind": kind}), "rows": "fetch_feed"}
    submit(pipeloom.load(write("flows/a.flow.json", text_of(["at rows.sources"], **nodes))), {"at": "feed.xml"}, url)
    monkeypatch.chdir("..")
    assert [(run.outcome, run.items) for run in work(store)] == [("done", 1)]
