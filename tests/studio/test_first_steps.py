"""What a newcomer meets in the first minutes, on a small screen."""

import json
import subprocess
import sys
import threading
from dataclasses import replace
from itertools import pairwise

import keyring.core
import pytest
from keyring.backends import null
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QLabel, QMessageBox, QWidget

from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.declaring.library import library
from pipeloom.engine.flow.file import load_flow
from pipeloom.engine.flow.model import Flow, Node, Wire
from pipeloom.examples import examples
from pipeloom.studio.document.edits import add_node
from tests.studio.user import FRUIT, node


@pytest.mark.parametrize("is_wired", [False, True])
def test_no_node_is_wrong_when_it_has_just_been_added(is_wired):
    for node_type in (each for each in library if each.name != "placeholder"):
        flow, id = add_node(Flow({"rows": Node("items", FRUIT["settings"])}), node_type, (0, 0))
        flow = replace(flow, wires=(Wire("rows", id),)) if is_wired and node_type.inputs else flow
        assert [str(each) for each in make_plan(flow).errors if each.node and not each.unfinished] == []


def test_a_long_flow_opens_at_its_top_and_large_enough_to_read(studio):
    ids = [f"n{number}" for number in range(30)]
    user = studio({id: node("merge") for id in ids}, [list(pair) for pair in pairwise(ids)])
    canvas = user.window.workspace.canvas
    assert canvas.zoom >= 0.6
    assert canvas.visible_area.contains(user.card("n0").area)


def test_an_unfinished_card_says_what_it_waits_for_and_a_wrong_one_is_red(studio):
    user = studio({"hook": node("send_webhook"), "it": node("limit", count="many")}, [["it", "hook"]])
    assert user.card("hook").status[1:3] == ("to do", "Fill in “URL”")
    assert user.card("it").status.role == "error"
    user.select("it")
    user.fill("count", "3")
    assert user.card("it").status[1:3] == ("to do", "Nothing is wired into it")


@pytest.mark.parametrize(
    ("subject", "summary"),
    [
        (node("read_table", source="/a/long/way/down/sales.csv"), "sales.csv"),
        (node("read_lines", source="C:\\Users\\desk\\list.txt"), "list.txt"),
        (node("write_file", path="out/2026/news.rss"), "news.rss"),
        (node("fetch_feed", sources="https://desk:sesame@www.a.example/feed/?key=1"), "a.example/feed"),
        (node("shell", command="wc -c"), "wc -c"),
    ],
)
def test_a_card_shows_the_telling_part_of_its_setting(studio, subject, summary):
    assert studio({"it": {**subject, "disabled": True}}).card("it").face.summary == summary


def test_output_and_filters_action_need_no_scrolling(studio):
    user = studio({"rows": FRUIT, "it": node("filter", rules=[{"field": "name", "value": "p"}])}, [["rows", "it"]])
    user.window.resize(1280, 680)
    user.select("it")
    user.settle()
    nodes, action = user.window.node_palette.nodes, user.inspector.box("mode")
    [output] = nodes.findItems("Output", Qt.MatchFlag.MatchExactly)
    assert nodes.viewport().rect().contains(nodes.visualItemRect(output))
    assert user.inspector.viewport().rect().contains(action.mapTo(user.inspector.viewport(), action.rect().center()))


def test_every_example_fits_its_card_on_the_welcome_page():
    for name, path in examples().items():
        flow = load_flow(path)
        assert len(flow.name) <= 26 and len(flow.description.partition(". ")[0]) <= 73, name


def test_a_node_that_is_added_merges_the_ends_of_the_selection(studio):
    user = studio({"a": FRUIT, "b": FRUIT, "first": node("limit", count=1)}, [["b", "first"]])
    user.press("Ctrl+A")
    user.press("Ctrl+F")
    user.type("output")
    user.press("Return")
    assert user.sees("name") == ["apple", "pear", "plum", "apple"]


def test_a_node_that_is_added_last_goes_before_the_output(studio):
    user = studio({"rows": FRUIT, "out": node("output")}, [["rows", "out"]])
    user.select("rows")
    user.window.add_node(library.get("reverse"))
    assert user.wires == [("rows", "reverse"), ("reverse", "out")]
    assert user.card("rows").x() == user.card("reverse").x() and user.card("reverse").y() < user.card("out").y()


@pytest.mark.parametrize(
    ("selected", "order"),
    [
        ("rows", ["rows", "reverse", "top", "out"]),
        ("wire", ["rows", "reverse", "top", "out"]),
        ("out", ["rows", "top", "reverse", "out"]),
        (None, ["rows", "top", "reverse", "out"]),
    ],
)
def test_a_node_that_is_added_to_a_finished_flow_takes_part_in_it(studio, selected, order):
    user = studio({"rows": FRUIT, "top": node("limit"), "out": node("output")}, [["rows", "top"], ["top", "out"]])
    if selected:
        user.click(user.along(0, 0.5) if selected == "wire" else user.middle_of(selected))
    user.window.add_node(library.get("reverse"))
    assert user.wires == list(pairwise(order))
    assert all(user.card(upper).area.bottom() < user.card(lower).y() for upper, lower in pairwise(order))


def test_with_nothing_selected_a_node_follows_the_last_but_a_source_stands_alone(studio):
    user = studio({"rows": FRUIT})
    user.window.add_node(library.get("output"))
    user.document.select()
    user.window.add_node(library.get("fetch_feed"))
    assert user.wires == [("rows", "output")] and user.card("rows").y() < user.card("output").y()


def test_a_wrong_address_is_told_of_below_its_box_which_stays_put(studio, web):
    user = studio()
    user.press("Ctrl+N")
    user.window.add_node(library.get("fetch_feed"))
    user.settle()
    box, form = user.inspector.box("sources.0"), user.inspector.widget()
    top = box.mapTo(form, QPoint()).y()
    box.insert(f"{web.url}/nothing")
    user.settle()
    QApplication.processEvents()
    [told] = [each for each in form.findChildren(QLabel) if each.isVisible() and "404" in each.text()]
    assert top == box.mapTo(form, QPoint()).y() < told.mapTo(form, QPoint()).y()


def test_a_failed_run_names_the_card_and_the_setting_as_they_are_shown(studio):
    wanted = {**node("filter", rules=[{"field": "nmae", "value": "p"}]), "label": "Wanted"}
    user = studio({"rows": FRUIT, "it": wanted}, [["rows", "it"]])
    user.press("F5")
    user.until(lambda: user.window.status.text().startswith("Failed"))
    assert user.window.status.text() == 'Failed: Wanted: No item has the field "nmae". Did you mean "name"?'


@pytest.mark.parametrize(
    ("typed", "stem"), [("news", "news"), ("news.json", "news"), ("news.flow", "news"), ("news.v2", "news.v2")]
)
def test_a_flow_is_saved_under_a_name_that_serve_finds(studio, tmp_path, typed, stem):
    user = studio()
    user.press("Ctrl+N")
    user.save_as(tmp_path / typed)
    assert list(tmp_path.glob("news*")) == [tmp_path / f"{stem}.flow.json"]


def test_a_name_that_is_completed_replaces_no_file_unasked(studio, write, tmp_path):
    other = write("news.flow.json", "another flow")
    user = studio()

    def choose(dialog):
        dialog.findChild(QWidget, "fileNameEdit").setText(str(tmp_path / "news.json"))
        dialog.accept()
        user.answering(lambda question: question.button(QMessageBox.StandardButton.Cancel).click())

    user.answering(choose)
    assert not user.window.files.save_as()
    assert other.read_text() == "another flow"


def test_the_open_flows_come_back_though_the_window_was_never_closed(studio, write):
    user = studio({"rows": FRUIT})
    user.window.files.open(write("other.flow.json", user.document.path.read_text()))
    assert [each.document.title for each in studio().window.tabs.workspaces] == ["test.flow.json", "other.flow.json"]


FAULTY_START = """
from PySide6.QtCore import QTimer
from pipeloom.studio import app

def open_window(path, real=app.open_window):
    window = real(path)
    QTimer.singleShot(0, lambda: 1 / 0)
    QTimer.singleShot(0, lambda: (print(window.status.text()), window.close()))
    return window

app.open_window = open_window
app.main(None)
"""


def test_a_fault_of_the_studio_itself_is_shown_in_the_window():
    done = subprocess.run([sys.executable, "-c", FAULTY_START], capture_output=True, text=True, timeout=60)
    assert "Something went wrong" in done.stdout and "ZeroDivisionError" in done.stdout
    assert "Traceback" in done.stderr


def test_a_comparison_without_its_value_is_only_unfinished(studio):
    user = studio({"rows": FRUIT, "it": node("filter", rules=[{"field": "n", "op": "at_least"}])}, [["rows", "it"]])
    assert user.card("it").status[1:3] == ("to do", "Fill in “Value”")


def test_a_value_dropped_on_a_card_can_stand_in_for_its_items(studio):
    user = studio({"words": node("input", default="tide,fog"), "it": node("split_text", separator=",")})
    user.drag(user.output_of("words"), user.middle_of("it"))
    user.pick("Text")
    user.select("it")
    assert user.wires == [("words", "it")] and len(user.sees("text")) == 2


def test_a_note_calls_a_setting_as_the_form_does(studio, web):
    url = web.page("/api", json.dumps({"links": {"next": "/api?page=2"}, "items": [{"id": 1}]}))
    user = studio({"it": node("fetch_json", source=url)})
    user.push(user.banner.accept)
    user.select("it")
    user.until(lambda: 'set “Next page” to "links.next"' in user.preview.notes.text())


def test_a_new_database_is_named_in_the_file_dialog_and_found_after_save_as(studio, tmp_path):
    user = studio({"rows": FRUIT}, id="shop")
    user.select("rows")
    user.window.add_node(library.get("write_sql"))
    name = str(tmp_path / "shop.db")
    user.answering(lambda dialog: (dialog.findChild(QWidget, "fileNameEdit").setText(name), dialog.accept()))
    next(each for each in user.inspector.box("database").actions() if each.text() == "Browse").trigger()
    assert user.flow.nodes["write_sql"].settings["database"] == "shop.db"
    (tmp_path / "inner").mkdir()
    user.document.save(tmp_path / "inner" / "shop.flow.json")
    assert user.flow.nodes["write_sql"].settings["database"] == "../shop.db"


def test_the_secret_dialog_does_not_wait_for_the_keyring(studio, monkeypatch):
    unlocked = threading.Event()

    class Locked(null.Keyring):
        def get_password(self, service, username):
            assert threading.current_thread() is not threading.main_thread()
            unlocked.wait()
            return '["shop"]'

    monkeypatch.setattr(keyring.core, "_keyring_backend", Locked())
    user = studio({"it": node("fetch_feed", http={"user": "desk"})})
    user.select("it")
    user.push("http.password")
    dialog = QApplication.activeModalWidget()
    assert dialog.name == ""
    unlocked.set()
    user.until(lambda: dialog.name == "shop")
    dialog.reject()
