"""The form of a node's settings."""

import pytest
from PySide6.QtWidgets import QLabel

from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.shapes import Shape
from pipeloom.studio.inspector.boxes.editors import typed
from pipeloom.studio.look.icons import drawing
from tests.studio.user import FRUIT, node


def on(studio, subject, wires=(), **others):
    user = studio({"rows": FRUIT, "it": subject, **others}, [["rows", "it"], *wires])
    user.select("it")
    return user


def texts(user):
    return [each.text() for each in user.inspector.widget().findChildren(QLabel) if not each.isHidden()]


def test_typing_is_one_step_to_undo_from_inside_the_box(studio):
    user = on(studio, node("filter", rules=[{"field": "name", "value": "a"}]))
    user.fill("rules.0.value", "plum")
    assert user.document.history.count() == 1
    user.press("Ctrl+Z")
    assert user.inspector.box("rules.0.value").text() == "a" and not user.document.is_modified
    user.press("Ctrl+Shift+Z")
    assert user.flow.nodes["it"].settings["rules"][0]["value"] == "plum"


def test_rows_are_added_and_removed_and_wires_follow_their_row(studio):
    rules = [{"field": "n", "value": 1}, {"field": "name"}]
    user = on(studio, node("filter", rules=rules), [["word", "it.rules.1.value"]], word=node("input"))
    user.push("rules.0:remove")
    assert ("word", "it.rules.0.value") in user.wires
    user.push("rules:add")
    user.type("n")
    assert user.flow.nodes["it"].settings["rules"] == [{"field": "name"}, {"field": "n"}]


def test_a_key_is_renamed_in_its_place(studio):
    user = studio({"it": node("fetch_feed", http={"headers": {"a": "1", "b": "2"}})})
    user.select("it")
    user.fill("http.headers.a:key", "first")
    user.press("Return")
    assert list(user.flow.nodes["it"].settings["http"]["headers"].items()) == [("first", "1"), ("b", "2")]


def test_a_setting_becomes_a_template(studio):
    user = on(studio, node("set_fields", fields=[{"name": "label", "value": "x"}]))
    user.inspector.box("fields.0.value").actions()[0].trigger()
    user.pick("Use a template")
    user.fill("fields.0.value", "{{ n }} {{ name }}")
    assert user.sees("label") == ["3 apple", "1 pear", "2 plum"]


def test_a_problem_is_shown_at_its_setting_as_text(studio):
    user = on(studio, node("limit"))
    user.fill("count", "<b>")
    assert user.inspector.box("count").property("invalid")
    assert 'Must be a whole number, not "<b>"' in texts(user)
    user.fill("count", "2")
    assert not user.inspector.box("count").property("invalid") and user.flow.nodes["it"].settings == {"count": 2}


def test_advanced_settings_are_folded_unless_in_use(studio):
    user = on(studio, node("filter", rules=[{"field": "name"}], on_error="skip"))
    assert "On error" in texts(user) and "Day first" not in texts(user)
    user.push(":advanced")
    assert "Day first" in texts(user)


@pytest.mark.parametrize("raw", [None, [{}], "text", {"odd": [1]}, [[1], None], {"template": "{{ a }}"}])
def test_every_node_has_a_form_whatever_its_settings_hold(studio, raw):
    user = studio({each.name: node(each.name, **dict.fromkeys(each.shape.parts, raw)) for each in library})
    for each in library:
        user.document.select([each.name])
        assert user.inspector.box(":label").text() == each.title
    assert not user.document.is_modified


def test_every_node_and_group_has_an_icon():
    assert [name for each in library for name in (each.icon, each.group.icon) if not drawing(name)] == []


@pytest.mark.parametrize(
    ("text", "value"), [("5", 5), ("00501", "00501"), ("1.50", "1.50"), ("true", True), ("[1]", [1]), ("NaN", "NaN")]
)
def test_typed_text_becomes_a_value_only_if_nothing_is_lost(text, value):
    assert repr(typed(Shape("any"), text)) == repr(value)
