"""The Browser node, on a real Chromium and loopback pages."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import pytest

from pipeloom import nodes as n
from pipeloom.engine.errors import Cancelled, InvalidFlow, RunFailed, TrustNeeded
from pipeloom.engine.running.run import Run
from tests.flows import command, flow_of, template, text_of
from tests.loopback import Handler, Site
from tests.redis_server import until

HTML = {"Content-Type": "text/html"}
needs_chromium = pytest.mark.skipif(
    not (os.environ.get("CI") or (shutil.which("chromium") and find_spec("playwright"))),
    reason="needs Playwright and Debian's chromium",
)


def steps(*rows):
    return [dict(zip(("action", "selector", "value"), row, strict=False)) for row in rows]


@needs_chromium
def test_steps_work_a_form_an_endless_list_and_a_frame(web):
    web.page("/more", "fetched")
    web.page("/inner", "<button onclick='parent.say(`framed`)'>in</button>", headers=HTML)
    page = """<title>Shop</title><form><input name=email><input type=password></form><b hidden>x</b>
    <select onchange="say(this.value)"><option>Tea<option value=r>Rice</select><iframe src=/inner></iframe>
    <button onclick="say(document.forms[0].email.value)">Go</button><main></main><div style="height:5000px"></div>
    <script>function say(text) { document.querySelector('main').innerHTML += `<p id=${text}>${text}</p>` }
    onscroll = () => { if (scrollY > 3000) { onscroll = null; fetch('/more').then(r => r.text()).then(say) } }
    </script>"""
    rows = steps(
        ("type", "input", "type"),
        ("press", "", "d"),
        ("click", "//button"),
        ("choose", "select", "Rice"),
        ("enter_frame",),
        ("click", "button"),
        ("leave_frame",),
        ("scroll",),
        ("wait_for", "#fetched"),
        ("check", "b", "has_b"),
        ("check", "#r", "has_r"),
    )
    (item,) = n.browser(web.page("/", page, headers=HTML), steps=rows, user_agent="Owl/1")
    assert (item["url"], item["title"], item["has_b"], item["has_r"]) == (web.url + "/", "Shop", False, True)
    assert item["text"].splitlines()[-4:] == ["typed", "r", "framed", "fetched"]
    assert web.requests[0].headers["User-Agent"] == "Owl/1"


@needs_chromium
def test_pages_come_in_order_and_one_that_fails_is_named(web):
    script = "<script>document.write('<p>' + location.pathname)</script>"
    urls = [web.page("/a", script, headers=HTML), web.url + "/gone", web.page("/b", script, headers=HTML)]
    run = Run(n.items([{"url": url} for url in urls]) | n.browser(template("{{ url }}")), trust=True)
    assert [item["text"] for item in run] == ["/a", "/b"]
    assert ["404" in problem.message for problem in run.problems] == [True]


@needs_chromium
def test_a_step_that_finds_nothing_is_named(web):
    with pytest.raises(RunFailed, match=r'steps\.0: .*could not click "\.more"'):
        list(n.browser(web.page("/", "<p>Bare</p>", headers=HTML), steps=steps(("click", ".more")), timeout=4))


@needs_chromium
def test_a_page_reaches_no_file_and_no_private_host_that_the_flow_does_not_name(web, write):
    with Site("127.0.0.2") as other:
        file = write("a.js", "document.write('leak')").as_uri()
        web.page("/away", "", 302, {"Location": other.url})
        page = f"""<img src="{other.url}/a"><img src="/away"><script src="{file}">
        </script><script>new WebSocket("{other.url.replace("http", "ws")}").onerror = () => document.body.append("shut")
        </script>"""
        run = Run(
            n.browser(web.page("/", page, headers=HTML), steps=steps(("wait_for", "//body[text()='shut']"))),
            trust=True,
        )
        assert [item["text"] for item in run] == ["shut"]
        assert "127.0.0.2 is a private address" in run.problems[0].message
        with pytest.raises(RunFailed, match="private address"):
            list(n.browser(web.url + "/away"))
    assert not other.requests


@needs_chromium
def test_pages_go_through_the_systems_proxy(web, monkeypatch):
    monkeypatch.setattr(Handler, "do_CONNECT", Handler.answer, raising=False)
    with Site() as proxy:
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, proxy.url.replace("//", "//desk:hunter%402@"))
        monkeypatch.setenv("no_proxy", "127.0.0.2")
        proxy.page(web.url + "/", '<body><script src="/a.js"></script>', headers=HTML)
        proxy.page(web.url + "/a.js", "document.write('proxy ')")
        assert [item["text"] for item in n.browser(web.url + "/")] == ["proxy"]
        with pytest.raises(RunFailed, match=r"proxy gave no connection.* 404"):
            list(n.browser(web.url.replace("http", "https")))
    assert {request.headers["Proxy-Authorization"] for request in proxy.requests} == {"Basic ZGVzazpodW50ZXJAMg=="}
    assert not web.requests
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert [item["text"] for item in n.browser(web.page("/", "direct", headers=HTML))] == ["direct"]


@needs_chromium
def test_a_login_in_the_address_goes_to_its_site_and_into_no_item(web):
    def guarded(request):
        if request.headers["Authorization"] != "Basic ZGVzazpodW50ZXJAMg==":
            return request.reply("", 401, {"WWW-Authenticate": "Basic"})
        return request.reply("<a href=b>in</a><script>document.write(document.links[0].href)</script>", headers=HTML)

    (item,) = n.browser(web.route("/a", guarded).replace("//", "//desk:hunter%402@"))
    assert item["url"] == f"{web.url}/a" and f"{web.url}/b" in item["text"] and "hunter" not in repr(item)


@needs_chromium
def test_stopping_the_run_closes_the_browser(web):
    url = web.page(
        "/", "<script>navigator.sendBeacon('/here'); setTimeout(() => { for (;;); }, 50)</script>", headers=HTML
    )
    run = Run(n.browser(url, steps=steps(("wait_for", "p")), timeout=1000), trust=True)
    web.route("/here", lambda _: run.cancel())
    with pytest.raises(Cancelled):
        list(run)
    assert "pipeloom-browser" not in [thread.name for thread in threading.enumerate()]


def is_alive(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"


@needs_chromium
@pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
@pytest.mark.parametrize("moment", ["starting", "loading"])
def test_a_signal_ends_the_run_and_its_browser(moment, name, web, write, tmp_path, monkeypatch):
    noted, program = tmp_path / "pid", "sleep 1000" if moment == "starting" else 'chromium "$@"'
    write("browser", f"#!/bin/sh\necho $$ > {noted}\nexec {program}\n").chmod(0o755)
    monkeypatch.setenv("PIPELOOM_BROWSER", str(tmp_path / "browser"))
    path = write("a.flow.json", text_of(page=("browser", {"source": web.silence("/"), "timeout": 1000})))
    with subprocess.Popen(command("run", path, "--trust"), stderr=subprocess.PIPE, start_new_session=True) as run:
        try:
            until(lambda: noted.exists() and noted.read_text() and (moment == "starting" or web.requests))
            # A terminal sends Ctrl-C to Playwright's driver too.
            (os.killpg if name == "SIGINT" else os.kill)(run.pid, getattr(signal, name))
            assert (run.communicate(timeout=25)[1], run.returncode) == (b"Stopped.\n", 130)
        finally:
            run.kill()
    until(lambda: not is_alive(int(noted.read_text())))


def test_it_needs_trust_and_a_dry_run_clicks_nothing(web):
    with pytest.raises(TrustNeeded, match="run this code"):
        Run(flow_of(page=("browser", {"source": "https://almanac.example/"})))
    assert not list(Run(n.browser(web.url, steps=steps(("click", "a"))), trust=True, dry_run=True))
    assert not web.requests


def test_it_says_what_is_missing(web, write, monkeypatch):
    with pytest.raises(InvalidFlow, match="say which element"):
        list(n.browser(web.url, steps=steps(("click",))))
    with pytest.raises(RunFailed, match="not a URL"):
        list(n.browser(write("page.html", "<p>Own</p>")))
    monkeypatch.setenv("PIPELOOM_BROWSER", "no-such-browser")
    with pytest.raises(RunFailed, match=r"Install Chromium|pipeloom\[browser\]"):
        list(n.browser(web.url))
    monkeypatch.setitem(sys.modules, "playwright", None)
    with pytest.raises(RunFailed, match="needs Playwright"):
        list(n.browser(web.url))


@needs_chromium
def test_steps_repeat_while_a_button_shows_and_branch(web):
    page = """<main></main><button onclick="document.querySelector('main').append(++n); this.hidden = n == 3">More
    </button><script>let n = 0</script>"""
    url, more = web.page("/", page, headers=HTML), [("click", "button"), ("read", "main")]
    branch = [("if", "button"), ("read", "main", "some"), ("else",), ("read", "main", "all")]
    (whole,) = n.browser(url, steps=steps(("while", "button"), *more, ("end",), *branch))
    assert whole["pages"] == ["<main>1</main>", "<main>12</main>", "<main>123</main>"]
    assert (whole["some"], whole["all"]) == ([], ["<main>123</main>"])
    (part,) = n.browser(url, steps=steps(("while", "button", "1"), *more))
    assert part["pages"] == ["<main>1</main>"]


def test_an_end_that_closes_nothing_is_refused():
    with pytest.raises(InvalidFlow, match='"end" belongs to no'):
        list(n.browser("http://127.0.0.1/", steps=steps(("end",))))


@needs_chromium
def test_an_error_page_that_a_step_leads_to_fails_but_one_in_a_frame_does_not(web):
    url = web.page("/", f"<iframe src=/gone></iframe><a href={web.page('/oops', 'Oops', 500, HTML)}>On</a>", 200, HTML)
    assert [page["text"] for page in n.browser(url)] == ["On"]
    with pytest.raises(RunFailed, match="answered 500"):
        list(n.browser(url, steps=steps(("click", "a"))))


@needs_chromium
def test_a_link_to_a_new_tab_is_followed_and_a_scripts_window_is_named(web):
    web.page("/report", "Report", 200, HTML)
    url = web.page("/", "<a href=/report target=_blank>Read</a><b onclick=window.open('/report')>Pop</b>", 200, HTML)
    assert [page["text"] for page in n.browser(url, steps=steps(("click", "a")))] == ["Report"]
    run = Run(n.browser(url, steps=steps(("click", "b"), ("scroll", "", "4"))))
    assert [page["url"] for page in run] == [url]
    assert "opened another window" in run.problems[0].message
