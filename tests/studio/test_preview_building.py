"""Building a flow from the values and columns in the preview."""

from PySide6.QtCore import QPoint
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication

from tests.studio.previewing import cell, chain, heading, open_tab, right_click
from tests.studio.user import FRUIT, node


def rename(user, field, to):
    def answer(dialog):
        dialog.setTextValue(to)
        dialog.accept()

    right_click(*heading(user, field))
    user.answering(answer)
    user.pick(f'Rename "{field}"…')


def test_dropping_items_splices_in_a_filter_then_extends_it_and_each_is_one_undo(studio):
    user = chain(studio, rows=FRUIT, out=node("output"))
    before = user.flow
    right_click(*cell(user, 1, "name"))
    user.pick('Drop Items Where "name" Is "pear"')
    assert user.sees("name") == ["apple", "plum"] and set(user.wires) == {("rows", "filter"), ("filter", "out")}
    assert user.card("rows").y() < user.card("filter").y() < user.card("out").y()
    right_click(*cell(user, 1, "n"))
    user.pick('Keep Items Where "n" Is "2"')
    assert user.sees("name") == ["plum"] and len(user.flow.nodes) == 3
    user.press("Ctrl+Z")
    assert user.sees("name") == ["apple", "plum"]
    user.press("Ctrl+Z")
    assert user.flow == before


def test_a_filter_of_another_logic_is_extended_only_where_that_means_the_same(studio):
    rules = [{"field": "name", "value": "apple"}, {"field": "name", "value": "pear"}]
    user = chain(studio, rows=FRUIT, either=node("filter", rules=rules, match="any"))
    right_click(*cell(user, 0, "name"))
    user.pick('Drop Items Where "name" Is "apple"')
    assert user.sees("name") == ["pear"] and len(user.flow.nodes) == 3
    user = chain(studio, rows=FRUIT, block=node("filter", rules=rules[:1], mode="drop"))
    right_click(*cell(user, 0, "name"))
    user.pick('Keep Items Where "name" Is "pear"')
    assert user.sees("name") == ["pear"] and len(user.flow.nodes) == 2


def test_a_column_is_sorted_renamed_and_dropped_each_by_one_node(studio):
    user = chain(studio, rows=FRUIT)
    for field, entry in (("name", 'Sort by "name"'), ("n", 'Sort by "n", Descending')):
        right_click(*heading(user, field))
        user.pick(entry)
    assert user.sees("name") == ["apple", "plum", "pear"]
    rename(user, "n", "size")
    rename(user, "size", "weight")
    rename(user, "weight", "name")
    assert "already" in user.preview.notice.text() and user.sees("weight") == [3, 2, 1]
    right_click(*heading(user, "name"))
    user.pick('Drop the Field "name"')
    assert user.sees("name") == [None] * 3 and list(user.flow.nodes) == ["rows", "sort", "rename", "select_fields"]


def test_building_on_what_comes_in_leaves_other_branches_alone_and_works_by_keyboard(studio):
    user = studio({"rows": FRUIT, "a": node("limit"), "b": node("limit")}, [["rows", "a"], ["rows", "b"]])
    user.select("a")
    open_tab(user, "In 3")
    table = user.preview.views["Table"]
    table.setFocus()
    table.setCurrentIndex(user.preview.items.index(0, 0))
    user.press("Down")
    QApplication.sendEvent(table, QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(), QPoint(50, 50)))
    user.pick('Keep Items Where "name" Is "pear"')
    assert set(user.wires) == {("rows", "filter"), ("filter", "a"), ("rows", "b")}
