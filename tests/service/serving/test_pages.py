"""The status page and a flow's page, in a real Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from pipeloom.nodes.machinery.browsing.chromium import FLAGS
from tests.serving import flow_text, serving, titled

SCRIPT = "document.title = 'ran'"
MARKUP = f'<img src="data:," onerror="{SCRIPT}"><script>{SCRIPT}</script>'


@pytest.fixture(scope="module")
def page():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not installed")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=FLAGS) as browser:
        yield browser.new_page()


def test_the_status_page_leads_to_a_form_and_then_shows_the_run(page, write, tmp_path):
    search = {
        "topic": ("input", {"default": "tide", "label": "Search for"}),
        "news": titled("Tide tables", "Ferry times"),
        "wanted": ("filter", {"rules": [{"field": "title", "op": "contains"}]}),
        "out": "output",
    }
    wires = ["news wanted out", "topic wanted.rules.0.value"]
    write("search.flow.json", flow_text({"name": "Harbour search"}, wires, **search))
    write("dead.flow.json", flow_text(news=("fetch_json", {"source": "lost.json"}), out="output"))
    write("risky.flow.json", flow_text(run=("shell", {"command": ["true"]})))
    write("nightly.flow.json", flow_text({"schedule": "0 3 1 1 *", "timezone": "UTC"}, news=titled("a"), out="output"))
    with serving(tmp_path, "--token", "s3cret") as server:
        server.get("dead.rss?access_token=s3cret")
        page.goto(f"{server.url}?access_token=s3cret")
        assert page.locator(".state").all_inner_texts() == ["Failed", "Not run yet", "Needs trust", "Not run yet"]
        assert "news: lost.json: there is no such file" in page.inner_text("#dead")
        assert "03:00:00 UTC" in page.inner_text("#nightly")
        page.get_by_role("link", name="Harbour search").click()
        page.get_by_label("Search for").fill("ferry")
        with page.expect_navigation():
            page.get_by_role("button", name="Show").click()
        assert "Ferry times" in page.inner_text("main") and "Tide" not in page.inner_text("main")
        assert server.titles(page.get_by_role("link", name="JSON").get_attribute("href")) == ["Ferry times"]
        page.goto(f"{server.url}?access_token=s3cret")
        page.click("#search summary")
        assert "1 item" in page.inner_text("#search dd")
        assert page.locator("#search tr", has_text="wanted").inner_text().split() == ["wanted", "2", "1", "0"]


def test_markup_in_sources_names_and_queries_stays_text(page, write, tmp_path):
    script = f'<x:script xmlns:x="http://www.w3.org/1999/xhtml">{SCRIPT}</x:script>'
    entry = f"<item><title>a</title><description><![CDATA[{MARKUP}]]></description>{script}</item>"
    write("feed.xml", f'<rss version="2.0"><channel><title>A</title>{entry}</channel></rss>')
    nodes = {"q": ("input", {"default": ""}), "news": ("fetch_feed", {"sources": ["feed.xml"]}), "out": "output"}
    write("a.flow.json", flow_text({"name": MARKUP}, ["news out", "q out.description"], **nodes))
    write("b.flow.json", flow_text(bad=MARKUP))
    with serving(tmp_path) as server:
        page.goto(server.url)
        assert (page.inner_text("#a h2"), MARKUP in page.inner_text("#b li")) == (MARKUP, True)
        page.goto(server.get("a", params={"q": f'">{MARKUP}'}).url)
        assert page.get_by_label("Q").input_value() == f'">{MARKUP}'
        assert page.locator("script, [onerror]").count() == 0
        # Some browsers show a feed as an XML document, where only the policy keeps its scripts from running.
        feed = server.get("a.rss")
        body = feed.text.replace("</item>", f"{script}</item>")
        for policy, runs in (("", True), (feed.headers["Content-Security-Policy"], False)):
            headers = {"Content-Type": "application/xml", "Content-Security-Policy": policy}
            page.route(
                "**/a.rss",
                lambda route, _, h=headers: route.fulfill(
                    body=body.replace("document.title", "window.mark"), headers=h
                ),
            )
            page.goto(feed.url)
            assert (page.evaluate("window.mark") == "ran") is runs
