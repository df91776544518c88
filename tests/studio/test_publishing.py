"""Publish, Schedule, Export and the panel of past runs, by mouse and keyboard."""

import json
import runpy
from dataclasses import replace
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox, QToolBar

import pipeloom
from pipeloom.engine.flow.model import Node
from pipeloom.examples import examples
from pipeloom.studio.publishing.export_dialog import ExportDialog
from pipeloom.studio.publishing.feed_bar import FeedBar
from pipeloom.studio.publishing.runs_panel import RunsPanel
from pipeloom.studio.publishing.schedule_dialog import ScheduleDialog
from tests.flows import data_of, rss


def opened(studio, wires, **nodes):
    data = data_of(wires, **nodes)
    return studio(data["nodes"], data["wires"])


def click_tool(user, name):
    user.push(user.window.findChild(QToolBar).widgetForAction(user.window.commands[name]))


def get(url):
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=60) as reply:
            return reply.read().decode()
    except HTTPError as error:
        return f"status {error.code}"


def published(user):
    click_tool(user, "publish")
    bar = user.window.findChild(FeedBar)
    user.until(bar.url.text)
    return bar


def entered(user, kind):
    """With no window manager a dialog does not get the keyboard, and the canvas's shortcuts would."""
    dialog = user.window.findChild(kind)
    dialog.activateWindow()
    user.until(dialog.isActiveWindow)
    return dialog


def retype(box, text):
    QTest.keySequence(box, "Ctrl+A")
    QTest.keyClicks(box, text)


def test_one_click_gives_a_feed_that_follows_edits_and_ends_with_the_window(studio):
    user = studio(examples()["news-digest"])
    bar = published(user)
    user.push(bar.copy)
    url = QGuiApplication.clipboard().text()
    assert url.endswith("/news-digest.rss") and get(url).count("<item>") > 2
    user.select("digest")
    user.fill("title", "Evening digest")
    user.until(lambda: "<title>Evening digest</title>" in get(url))
    user.document.history.setClean()
    user.window.close()
    with pytest.raises(OSError):
        get(url)


def test_publishing_gives_no_trust_and_follows_it_once_given(studio, web):
    user = opened(studio, ["news out"], news=("fetch_feed", {"sources": [web.page("/f", rss("a"))]}), out="output")
    bar = published(user)
    assert "trust" in bar.note.text() and get(bar.url.text()) == "status 404" and not web.requests
    user.push(user.banner.accept)
    user.until(lambda: "<title>a</title>" in get(bar.url.text()))
    user.push(bar.stop)
    assert not bar.isVisible() and not bar.server.is_on


def test_a_reader_of_a_published_flow_sends_nothing(studio, web):
    hook = ("send_webhook", {"url": web.page("/hook", "")})
    user = opened(studio, ["rows post out"], rows=("items", {"items": [1]}), post=hook, out="output")
    user.push(user.banner.accept)
    bar = published(user)
    assert get(bar.url.text()) == "status 503" and "Schedule it" in bar.note.text() and not web.requests
    assert not bar.copy.isEnabled() and not bar.open.isEnabled()


def test_a_schedule_is_chosen_shown_in_words_saved_and_undone(studio):
    user = opened(studio, ["rows out"], rows="items", out="output")
    click_tool(user, "schedule")
    dialog = entered(user, ScheduleDialog)
    ok = dialog.buttons.button(dialog.buttons.StandardButton.Ok)
    retype(dialog.cron, "61 * * * *")
    assert not ok.isEnabled() and "not a cron line" in dialog.problem.text()
    QTest.keyClicks(dialog.preset, "Mon")
    retype(dialog.zone.lineEdit(), "Asia/Tokyo")
    QTest.keyClick(dialog.zone.completer().popup(), Qt.Key.Key_Escape)
    retype(dialog.notify, "ntfys://me:hunter2@push.example/desk")
    assert "pipeloom secret set" in dialog.problem.text()
    retype(dialog.notify, "{{ secrets.owner }}")
    assert dialog.times.text().count("Monday") == dialog.times.text().count("at 07:00 JST") == 4
    user.push(ok)
    assert user.flow.schedule
    user.come_back()
    user.press("Ctrl+S")
    saved = json.loads(user.document.path.read_text())
    assert [saved[key] for key in ("schedule", "timezone", "notify")] == [
        "0 7 * * mon",
        "Asia/Tokyo",
        "{{ secrets.owner }}",
    ]
    user.press("Ctrl+Z")
    assert not user.flow.schedule


def test_export_shows_the_file_and_says_what_it_would_replace(studio, write, tmp_path):
    user = opened(studio, ["rows out"], rows=("items", {"items": [1]}), out="output")
    mine = write("to.here/test_flow.py", "mine")
    user.press("Ctrl+Shift+E")
    dialog = entered(user, ExportDialog)
    assert "n.items(items=[1])" in dialog.text.toPlainText()
    retype(dialog.folder, "to.here")
    user.push(dialog.write)
    assert mine.read_text() == "mine" and str(mine) in dialog.problem.text() and dialog.write.text() == "Replace"
    user.push(dialog.write)
    assert list(runpy.run_path(str(mine))["flow"]) == [{"value": 1}]
    user.document.edit("Name it", replace(user.flow, name="Changed"))
    QTest.keyClicks(dialog.target, "systemd")
    user.push(dialog.write)
    assert not user.document.is_modified
    user.push(dialog.write)
    assert "Changed" in (tmp_path / "to.here/test.timer").read_text()


def test_the_export_of_a_paused_flow_is_not_trusted(studio):
    user = opened(studio, ["rows post"], rows="items", post=("send_webhook", {"url": "https://hooks.example/"}))
    user.press("Ctrl+Shift+E")
    dialog = entered(user, ExportDialog)
    assert "trust=False" in dialog.text.toPlainText() and "not trusted" in dialog.notes.text()


def test_the_panel_lists_runs_and_forgets_state_after_asking(studio):
    user = opened(studio, ["rows new out"], rows=("items", {"items": [1, 2]}), new="only_new", out="output")
    user.press("Ctrl+Shift+H")
    panel = user.window.findChild(RunsPanel)
    assert "No runs yet" in panel.note.text()
    user.press("F5")
    user.until(lambda: panel.runs.topLevelItemCount() and panel.runs.topLevelItem(0).text(1) == "Done")
    assert panel.runs.topLevelItem(0).text(2) == "2"
    dead = replace(user.flow, nodes={**user.flow.nodes, "rows": Node("read_table", {"source": "gone.csv"})})
    with pytest.raises(pipeloom.PipeloomError):
        list(pipeloom.run(dead))
    user.until(lambda: "gone.csv" in panel.runs.topLevelItem(0).text(4))
    QTest.mouseClick(panel.sides, Qt.MouseButton.LeftButton, pos=panel.sides.tabRect(1).center())
    assert [panel.state.topLevelItem(0).text(each) for each in range(3)] == ["Only New", "Seen items", "2"]
    user.push(panel.reset)
    assert list(pipeloom.run(user.document.path)) == []
    user.push(panel.findChild(QMessageBox).button(QMessageBox.StandardButton.Yes))
    assert not panel.state.topLevelItemCount() and len(list(pipeloom.run(user.document.path))) == 2


def test_publishing_gives_no_trust_to_a_sub_flows_file_that_changed_unseen(studio, write, web):
    write("inner.flow.json", json.dumps(data_of(rows="items")))
    user = opened(studio, ["run out"], run=("flow", {"flow": "inner.flow.json"}), out="output")
    user.document.accept_trust()
    user.settle()
    write("inner.flow.json", json.dumps(data_of(news=("fetch_feed", {"sources": [web.page("/f", rss("a"))]}))))
    bar = published(user)
    assert "trust" in bar.note.text() and get(bar.url.text()) == "status 404" and not web.requests
