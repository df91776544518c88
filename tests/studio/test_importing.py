"""Opening other tools' files in the studio."""

import json

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import pipeloom
from pipeloom.studio.window.files.importing import ImportReport
from tests.studio.user import LEFT, PLAIN, node

JOB = [{"action": "TO_FILE/keys/path", "values": {"keys": ["word"], "path": "said.txt"}}, {"action": "own.Desk/SHOUT"}]


def shell(statement):
    return {"class_name": "bingdog.task|task.ShellExecutionTask", "statement": statement}


def drop(widget, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    QApplication.sendEvent(widget, QDragEnterEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, LEFT, PLAIN))
    QApplication.sendEvent(widget, QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, LEFT, PLAIN))


@pytest.fixture
def user(studio):
    return studio({"rows": node("items")})


@pytest.mark.parametrize("way", ["open", "window", "canvas"])
def test_a_file_opens_in_a_new_tab_unsaved_and_untrusted(user, write, tmp_path, way):
    path, first = write("old/touch.json", json.dumps({"touch": shell("touch made")})), user.document
    if way == "open":
        user.window.files.open(path)
    else:
        drop(user.window if way == "window" else user.canvas.viewport(), path)
    user.until(lambda: user.document is not first)
    document = user.document
    assert (document.path, document.title, document.is_modified, document.history.count()) == (None, "touch", True, 0)
    assert document.awaited and list(first.flow.nodes) == ["rows"] and document.flow.layout["positions"]
    document.save(saved := tmp_path / "new.flow.json")
    with pytest.raises(pipeloom.TrustNeeded):
        list(pipeloom.Run(pipeloom.load(saved), trust=False))
    assert not (tmp_path / "old/made").exists()
    list(pipeloom.Run(pipeloom.load(saved), trust=True))
    assert (tmp_path / "old/made").exists()


def test_the_report_leads_to_each_node(user, write, tmp_path):
    report = user.window.files.open(write("job.json", json.dumps(JOB))).findChild(ImportReport)
    assert "One thing needs your hand" in report.message.text() and not report.lines.isVisible()
    assert user.flow.nodes["write_file"].settings["path"] == (tmp_path / "said.txt").as_posix()
    user.push(report.details)
    QTest.mouseClick(report.lines.viewport(), LEFT, PLAIN, report.lines.visualItemRect(report.lines.item(0)).center())
    assert user.flow.nodes[user.document.current].type == "placeholder"
    user.push(report.dismiss)
    assert not report.isVisible()


def test_the_start_task_is_asked_for(user, write):
    user.answering(lambda dialog: (dialog.setTextValue("down"), dialog.accept()))
    user.window.files.open(write("two.json", json.dumps({"up": shell("true"), "down": shell("true")})))
    assert list(user.flow.nodes) == ["down"]


def test_a_broken_file_gets_its_cause_and_no_tab(user, write):
    said, tabs = [], user.window.tabs.count()
    user.answering(lambda dialog: (said.append(dialog.text() + dialog.informativeText()), dialog.accept()))
    user.window.files.open(write("bad.toml", "[[pluck]]\nactivators = ["))
    user.until(lambda: said)
    assert "not valid TOML" in said[0] and user.window.tabs.count() == tabs
