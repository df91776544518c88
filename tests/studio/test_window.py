"""The studio as a whole: building, saving, trusting and running a flow."""

import json
import socket
import subprocess
import sys

import msgspec
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from pipeloom.examples import examples
from pipeloom.studio.look.node_search import search_nodes
from pipeloom.studio.window.preferences import recent_files
from tests.studio.user import FRUIT, node

STORIES = [("Python in schools", 3), ("Rust in peace", 9), ("Pyramids found", 7), ("New Python release", 5)]
WRITER = {"rows": FRUIT, "save": node("write_file", path="fruit.csv")}, [["rows", "save"]]


def headless(path):
    done = subprocess.run([sys.executable, "-m", "pipeloom", "run", str(path)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_flow_built_by_mouse_and_keyboard_gives_the_same_items_headless(studio, write, tmp_path):
    entries = (
        f"<item><title>{title}</title><link>https://news.example/{day}</link>"
        f"<pubDate>0{day} Jun 2026 09:00:00 GMT</pubDate></item>"
        for title, day in STORIES
    )
    feed = write("news.xml", f'<rss version="2.0"><channel><title>News</title>{"".join(entries)}</channel></rss>')
    user = studio()
    user.press("Ctrl+N")
    for row, title in enumerate(["Fetch Feed", "Filter", "Sort", "Output"]):
        user.drag_in(title, 300, 100 + 130 * row)
    for source, target in [("fetch_feed", "filter"), ("filter", "sort"), ("sort", "output")]:
        user.drag(user.output_of(source), user.input_of(target))
    user.select("fetch_feed")
    user.fill("sources.0", str(feed))
    assert user.sees("title") == [title for title, _ in STORIES]

    user.select("filter")
    user.fill("rules.0.field", "title")
    user.fill("rules.0.value", "py")
    assert user.sees("title") == ["Python in schools", "Pyramids found", "New Python release"]
    user.type("thon")
    assert user.sees("title") == ["Python in schools", "New Python release"]
    assert user.card("filter").status.badge == "2"

    user.select("sort")
    user.fill("by.0.field", "published")
    user.push("by.0.descending")
    user.select("output")
    assert user.sees("title") == ["New Python release", "Python in schools"]

    user.save_as(tmp_path / "mine")
    assert user.window.windowTitle().startswith("mine.flow.json") and not user.window.isWindowModified()
    assert json.loads((tmp_path / "mine.flow.json").read_text())["id"]
    previewed = [user.preview.items.item(row) for row in range(len(user.sees("title")))]
    assert headless(tmp_path / "mine.flow.json") == json.loads(msgspec.json.encode(previewed))


def test_the_first_start_previews_the_example_and_a_saved_copy_still_finds_its_data(studio, tmp_path):
    bundled = examples()["news-digest"].read_bytes()
    user = studio()
    titles = user.sees("title")
    assert len(titles) == 13 and titles[0] == "A lost comet returns after 140 years"
    user.save_as(tmp_path / "digest.flow.json")
    assert examples()["news-digest"].read_bytes() == bundled
    assert [item["title"] for item in headless(tmp_path / "digest.flow.json")] == titles
    assert recent_files() == [tmp_path / "digest.flow.json"]
    assert studio().document.path == tmp_path / "digest.flow.json"


def test_a_strangers_flow_is_paused_until_one_click_and_only_run_writes(studio, tmp_path):
    user = studio(*WRITER)
    assert f"write {tmp_path / 'fruit.csv'}" in user.banner.needs.toPlainText()
    assert user.sees("name") == [] and not user.window.commands["run"].isEnabled()
    user.push(user.banner.accept)
    user.select("save")
    assert user.sees("name") == ["apple", "pear", "plum"] and user.banner.isHidden()
    assert not (tmp_path / "fruit.csv").exists()
    user.press("F5")
    user.until(lambda: user.window.status.text().startswith("Done: 3 items"))
    assert "pear,1" in (tmp_path / "fruit.csv").read_text()


def test_stop_ends_a_run_that_waits_for_a_server(studio):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/feed"
        user = studio({"news": node("fetch_feed", sources=[url], timeout=100)})
        user.push(user.banner.accept)
        user.press("F5")
        user.until(lambda: user.results.run.report.stats)
        assert user.window.run_bar.isVisible()
        user.press("Ctrl+.")
        user.until(lambda: user.window.status.text() == "Stopped.")
        assert user.window.commands["run"].isEnabled()


def test_run_points_at_the_first_error(studio):
    user = studio({"rows": FRUIT, "top": node("limit", count="many")}, [["rows", "top"]])
    user.press("F5")
    assert user.document.current == "top" and "must be a whole number" in user.window.status.text()


@pytest.mark.parametrize(("answer", "closes", "is_saved"), [("Cancel", 0, 0), ("Discard", 1, 0), ("Save", 1, 1)])
def test_closing_asks_about_unsaved_work(studio, answer, closes, is_saved):
    user = studio({"rows": FRUIT})
    user.fill("name", "Fruit")
    user.answering(lambda box: box.button(QMessageBox.StandardButton[answer]).click())
    assert user.window.close() == closes
    assert ("Fruit" in user.document.path.read_text()) == is_saved


def test_a_file_that_is_no_flow_is_explained_and_the_open_flow_stays(studio, write):
    user = studio({"rows": FRUIT})
    user.window.files.open(write("broken.flow.json", "{"))
    box = QApplication.activeModalWidget()
    assert "not valid JSON at line 1" in box.text() and list(user.flow.nodes) == ["rows"]
    box.close()


def test_search_and_enter_add_a_node_wired_to_the_selected_one(studio):
    assert "fetch_feed" in [each.name for each in search_nodes("podcast")] and search_nodes("(") == []
    user = studio({"rows": FRUIT})
    user.select("rows")
    user.press("Ctrl+F")
    user.type("limit")
    user.press("Return")
    assert user.wires == [("rows", "limit")] and QApplication.focusWidget() is user.inspector.box("count")


def test_a_letter_in_an_open_menu_is_not_a_shortcut_of_the_canvas(studio):
    user = studio({"rows": FRUIT})
    user.select("rows")
    user.press("Alt+V")
    user.until(QApplication.activePopupWidget)
    QTest.keyClick(user.window.windowHandle(), Qt.Key.Key_D)
    QApplication.activePopupWidget().close()
    assert not user.flow.nodes["rows"].disabled


def test_a_node_dragged_from_the_palette_is_ready_for_typing(studio):
    user = studio({})
    user.drag_in("Output", 200, 200)
    user.type("Tides")
    assert user.flow.nodes["output"].settings == {"title": "Tides"}


def test_a_run_that_only_writes_counts_the_items_written(studio):
    nodes = {
        "save": node("write_file", path="a.csv"),
        "rows": FRUIT,
        "few": node("filter", rules=[{"field": "name", "value": "pear"}]),
    }
    user = studio(nodes, [["rows", "few"], ["few", "save"]])
    user.push(user.banner.accept)
    user.window.commands["run"].trigger()
    user.until(lambda: user.window.status.text().startswith("Done"))
    assert user.window.status.text().startswith("Done: 1 item in")
