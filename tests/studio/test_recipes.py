"""The manual's five recipes, from their text to a run and a served feed, and its tutorial by mouse and keys."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

from PySide6.QtCore import Qt

from pipeloom.engine.services.http.recordings import SITES
from pipeloom.examples import examples
from tests.flows import pipeloom_command
from tests.serving import eventually, serving

RECIPES = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text("utf-8")
DATA = SITES.parent
CONTENT = "{http://purl.org/rss/1.0/modules/content/}encoded"


def entries(feed):
    return ElementTree.fromstring(feed).findall("channel/item")


def titles(found):
    return [entry.findtext("title") for entry in found]


def put_up_the_sites(web, jobs):
    samples = {
        "one/feed": "field-notes.rss",
        "two/feed": "harbour-post.rss",
        "town/notices": "town-notices.html",
        "show/feed": "how-it-works.rss",
    }
    for path, name in samples.items():
        web.page(f"/{path}", (DATA / name).read_bytes())
    for file in (site := SITES / "almanac.example").rglob("*.*"):
        text = file.read_text("utf-8").replace("https://almanac.example", f"{web.url}/almanac")
        web.page(f"/almanac/{file.relative_to(site).as_posix().removesuffix('.html')}", text)

    def page_of_jobs(request):
        start = int(request.path.partition("=")[2] or 0)
        following = f"{web.url}/jobs/api?from={start + 2}" if jobs[start + 2 :] else None
        request.reply(json.dumps({"next": following, "results": [{"id": id} for id in jobs[start : start + 2]]}))

    web.route("/jobs/api", page_of_jobs)
    web.page("/hooks/jobs", "")


def test_the_five_recipes_run_and_are_served_or_scheduled(web, write, tmp_path):
    put_up_the_sites(web, jobs := [1, 2, 3, 4, 5])
    texts = re.findall(r"```json\n(.*?)```", RECIPES, re.DOTALL)
    feeds = ("merged", "page", "full", "podcast")
    for name, text in zip((*feeds, "notify"), texts, strict=True):
        assert len(json.loads(text)["nodes"]) <= 5
        local = re.sub(r"https://(\w+)\.example", rf"{web.url}/\1", text).replace("*/15 * * * *", "* * * * * *")
        write(f"{name}.flow.json", local)

    def run(name, *options):
        done = pipeloom_command("run", f"{name}.flow.json", "--trust", *options, cwd=tmp_path)
        assert done.returncode == 0, done.stderr

    def sent():
        return [json.loads(request.body)["id"] for request in web.requests if request.method == "POST"]

    for name in feeds:
        run(name, "-o", f"{name}.rss")
    run("notify")
    assert sent() == jobs
    merged, page, full, podcast = written = [entries((tmp_path / f"{name}.rss").read_bytes()) for name in feeds]
    assert titles(merged)[:2] == ["A lost comet returns after 140 years", "Night trains come back to the coast line"]
    assert len(merged) == len({entry.findtext("link") for entry in merged}) == 9
    assert len(page) == 5 and titles(page)[0] == "Swing bridge closed for a week"
    assert len(full) == 3 and "drier air" in (article := full[1].findtext(CONTENT)) and "Subscribe" not in article
    assert [title[:3] for title in titles(podcast)] == ["46.", "45.", "44."]
    assert all(entry.find("enclosure").get("type") == "audio/mpeg" for entry in podcast)

    jobs.append(6)
    with serving(tmp_path, "--trust") as server:
        served = [entries(server.get(f"/{name}.rss").content) for name in feeds]
        eventually(lambda: 6 in sent())
    assert list(map(titles, served)) == list(map(titles, written))
    assert sent() == [1, 2, 3, 4, 5, 6]


def test_the_recipes_list_every_example():
    assert re.findall(r"(?m)^\| `([\w-]+)` \|", RECIPES) == list(examples())


def test_the_tutorial_ends_in_a_served_feed(studio, tmp_path):
    user = studio()
    user.press("Ctrl+N")

    def add(name):
        user.press("Ctrl+F")
        user.type(name)
        user.press("Return")

    add("fetch feed")
    user.type("https://almanac.example/feed.rss")
    assert len(user.sees("title")) == 3
    add("filter")
    user.type("title")
    user.fill("rules.0.value", "fog")
    assert len(user.sees("title")) == 1
    user.qtbot.keyClick(user.inspector.box("mode"), Qt.Key.Key_Down)
    add("full")
    add("output")
    user.type("Almanac in full")
    user.save_as(tmp_path / "almanac.flow.json")
    with serving(tmp_path / "almanac.flow.json") as server:
        found = entries(server.get("/almanac.rss").content)
    assert titles(found) == ["Why spring tides come all year", "An hour in a rock pool"]
    assert all(entry.findtext(CONTENT) for entry in found)
