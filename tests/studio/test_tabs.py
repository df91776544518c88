"""Tabs, and stepping into sub-flows."""

import json

from PySide6.QtCore import QProcess, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from tests.studio.user import FRUIT, LEFT, node

SHOUT = {
    "nodes": {"in": node("incoming"), "shout": node("tidy_text", field="name", case="upper")},
    "wires": [["in", "shout"]],
}
LOOP = {"rows": FRUIT, "each": node("loop", flow=SHOUT)}, [["rows", "each"]]


def labels(user):
    return [user.window.tabs.tabText(index) for index in range(user.window.tabs.count())]


def children(user):
    return len([each for each in user.window.findChildren(QProcess) if each.processId()])


def step_into(user, id):
    user.settle()
    QTest.mouseDClick(user.canvas.viewport(), LEFT, pos=user.middle_of(id))


def comes_to_see(user, names):
    user.until(lambda: user.sees("name") == names)


def test_each_tab_keeps_its_flow_and_only_the_one_in_sight_has_a_process(studio, write):
    user = studio({"rows": FRUIT})
    user.settle()
    other = write(
        "other.flow.json", json.dumps({"pipeloom": 1, "nodes": {"one": node("items", items=[{"name": "fig"}])}})
    )
    user.window.files.open(other)
    assert user.sees("name") == ["fig"] and children(user) == 1
    assert user.window.windowTitle() == "other.flow.json[*] — Pipeloom"
    user.press("Ctrl+PgUp")
    assert user.sees("name") == ["apple", "pear", "plum"] and children(user) == 1
    user.window.files.open(other)
    assert labels(user) == ["Welcome", "test", "other"] and user.document.path == other
    tabs = user.window.tabs
    QTest.mouseClick(tabs, Qt.MouseButton.MiddleButton, pos=tabs.tabRect(1).center())
    user.press("Ctrl+W")
    assert labels(user) == ["Welcome"] and children(user) == 0 and not user.window.commands["save"].isEnabled()


def test_closing_the_window_asks_about_a_tab_that_is_out_of_sight(studio):
    user = studio({"rows": FRUIT})
    user.fill("name", "Fruit")
    user.press("Ctrl+N")
    assert labels(user) == ["Welcome", "test •", "Untitled"]
    user.answering(lambda box: box.button(QMessageBox.StandardButton.Save).click())
    assert user.window.close() and "Fruit" in user.document.path.read_text()


def test_the_next_start_opens_the_same_files(studio, write):
    user = studio({"rows": FRUIT})
    user.window.files.open(write("other.flow.json", '{"pipeloom": 1}'))
    user.window.close()
    assert labels(studio()) == ["Welcome", "test", "other"]


def test_a_sub_flow_is_previewed_on_the_chosen_item(studio):
    user = studio(*LOOP)
    step_into(user, "each")
    comes_to_see(user, ["APPLE"])
    assert user.canvas.viewport().rect().contains(user.middle_of("in"))
    user.push(user.stepped.later)
    comes_to_see(user, ["PEAR"])
    assert user.stepped.about.text() == "of 3:  pear" and user.window.windowTitle().startswith("test.flow.json")
    user.push(user.stepped.back)
    step_into(user, "each")
    assert labels(user) == ["Welcome", "test", "Loop"]


def test_an_edit_inside_a_sub_flow_is_an_edit_of_its_file(studio):
    user = studio(*LOOP)
    user.select("each")
    user.press("Ctrl+]")
    user.select("shout")
    user.fill("to", "loud")
    user.until(lambda: user.sees("loud") == ["APPLE"])
    user.press("Ctrl+S")
    saved = json.loads(user.document.path.read_text())
    assert saved["nodes"]["each"]["settings"]["flow"]["nodes"]["shout"]["settings"]["to"] == "loud"
    user.press("Ctrl+[")
    assert user.sees("loud") == ["APPLE", "PEAR", "PLUM"]
    user.press("Ctrl+Z")
    user.press("Ctrl+PgDown")
    assert "to" not in user.flow.nodes["shout"].settings and user.window.isWindowModified()
    comes_to_see(user, ["APPLE"])


def test_undoing_a_new_sub_flow_closes_its_tab(studio):
    user = studio({"rows": FRUIT, "each": node("loop")}, LOOP[1])
    step_into(user, "each")
    comes_to_see(user, ["apple"])
    user.press("Ctrl+Z")
    assert labels(user) == ["Welcome", "test"] and not user.flow.nodes["each"].settings


def test_closing_a_flow_closes_the_sub_flows_inside_it(studio):
    middle = {"nodes": {"again": node("loop", flow=SHOUT)}, "wires": []}
    user = studio({"rows": FRUIT, "each": node("loop", flow=middle)}, LOOP[1])
    step_into(user, "each")
    step_into(user, "again")
    comes_to_see(user, ["APPLE"])
    user.push(user.window.tabs.tabButton(1, user.window.tabs.ButtonPosition.RightSide))
    assert labels(user) == ["Welcome"]


def test_a_sub_flow_in_a_file_gets_the_stream_and_counts_once_it_is_saved(studio, write):
    write("top.flow.json", json.dumps({"pipeloom": 1, "nodes": {"top": node("limit", count=2)}}))
    user = studio({"rows": FRUIT, "some": node("flow", flow="top.flow.json")}, [["rows", "some"]])
    step_into(user, "some")
    comes_to_see(user, ["apple", "pear"])
    user.select("top")
    user.fill("count", "1")
    user.press("Ctrl+S")
    user.press("Ctrl+W")
    assert user.document.title == "test.flow.json" and user.sees("name") == ["apple"]


def test_a_strangers_sub_flow_stays_paused(studio):
    writer = {"nodes": {"save": node("write_file", path="fruit.csv")}, "wires": []}
    user = studio({"rows": FRUIT, "each": node("loop", flow=writer)}, LOOP[1])
    step_into(user, "each")
    assert list(user.flow.nodes) == ["save"] and user.banner.isVisible()
    user.push(user.banner.accept)
    comes_to_see(user, ["apple"])
    assert user.banner.isHidden()
