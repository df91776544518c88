"""Work is not lost to a kill, or to another program that writes the same file."""

import json
import subprocess
import sys

import pytest
from PySide6.QtWidgets import QMessageBox

from tests.studio.user import FRUIT, node

TYPIST = """
import sys
from pathlib import Path
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget
from pipeloom.studio.app import open_window

application = QApplication([])
window = open_window(Path(sys.argv[1]))
QTest.keyClicks(window.workspace.inspector.findChild(QWidget, "name"), "Not saved")
application.exec()
"""


def flow_text(**nodes):
    return json.dumps({"pipeloom": 1, "nodes": nodes})


@pytest.fixture
def typist(qtbot, home):
    """Starts another studio, which names a flow and does not save it."""
    started = []

    def typist(path):
        started.append(subprocess.Popen([sys.executable, "-c", TYPIST, str(path)]))
        qtbot.waitUntil(
            lambda: any("Not saved" in each.read_text() for each in home.rglob("drafts/*.json")), timeout=60_000
        )
        return started[-1]

    yield typist
    for process in started:
        kill(process)


def kill(process):
    process.kill()
    process.wait()


def test_unsaved_work_comes_back_after_a_kill_but_not_while_its_studio_lives(studio, typist, write, home):
    path = write("mine.flow.json", flow_text(rows=FRUIT))
    other = typist(path)
    assert studio(path).flow.name == ""
    kill(other)
    user = studio(path)
    assert user.flow.name == "Not saved" and user.window.isWindowModified() and user.notice.isVisible()
    assert len(user.window.tabs.workspaces) == 1 and "Not saved" not in path.read_text()
    user.press("Ctrl+S")
    assert "Not saved" in path.read_text() and not list(home.rglob("drafts/*.json"))


def test_a_strangers_flow_comes_back_paused_even_if_its_file_is_gone(studio, typist, write):
    path = write("theirs.flow.json", flow_text(run=node("shell", command=["true"])))
    kill(typist(path))
    path.unlink()
    user = studio()
    assert user.flow.name == "Not saved" and user.banner.isVisible()


def test_discarded_work_does_not_come_back(studio, home):
    user = studio({"rows": FRUIT})
    user.fill("name", "Fruit")
    user.until(lambda: list(home.rglob("drafts/*.json")))
    user.answering(lambda box: box.button(QMessageBox.StandardButton.Discard).click())
    user.window.close()
    assert studio().flow.name == ""


def test_a_change_on_disk_is_told_and_what_it_brings_is_not_trusted(studio):
    user = studio({"rows": FRUIT})
    user.fill("name", "Fruit")
    user.press("Ctrl+S")
    assert not user.disk.is_outdated
    user.document.path.write_text(flow_text(run=node("shell", command=["true"])))
    user.until(user.notice.isVisible)
    user.push(user.notice.buttons["Reload"])
    assert list(user.flow.nodes) == ["run"] and user.banner.isVisible() and len(user.window.tabs.workspaces) == 1


def test_saving_over_a_change_on_disk_takes_a_yes(studio):
    user = studio({"rows": FRUIT})
    user.document.path.write_text(theirs := flow_text())
    user.answering(lambda box: box.button(QMessageBox.StandardButton.Cancel).click())
    user.press("Ctrl+S")
    user.come_back()
    assert user.document.path.read_text() == theirs
    user.until(user.notice.isVisible)
    user.push(user.notice.buttons["Keep mine"])
    assert user.window.isWindowModified()
    user.press("Ctrl+S")
    assert "apple" in user.document.path.read_text()


def test_a_flow_whose_file_was_deleted_counts_as_unsaved(studio):
    user = studio({"rows": FRUIT})
    user.document.path.unlink()
    user.until(user.notice.isVisible)
    assert "deleted" in user.notice.message.text() and user.window.isWindowModified()
