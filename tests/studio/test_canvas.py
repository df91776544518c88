"""Gestures on the canvas."""

import json
import random

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from pipeloom.studio.canvas.cards import Card
from pipeloom.studio.canvas.wires import WireItem
from pipeloom.studio.document.layout import positions
from tests.studio.user import FRUIT, node

CTRL, ALT, SHIFT = (Qt.KeyboardModifier[f"{key}Modifier"] for key in ("Control", "Alt", "Shift"))
NODES = {"rows": FRUIT, "top": node("limit"), "out": node("output"), "many": node("input", default="2")}
CHAIN = [("rows", "top"), ("top", "out")]
EMPTY = QPoint(15, 15)


@pytest.fixture
def user(studio):
    return studio(NODES, CHAIN)


def test_a_move_is_one_step_to_undo(user):
    before = positions(user.flow)
    user.drag(user.middle_of("top"), user.middle_of("top") + QPoint(40, 20))
    assert positions(user.flow)["top"] == (before["top"][0] + 40, before["top"][1] + 20)
    user.press("Ctrl+Z")
    assert positions(user.flow) == before and not user.document.is_modified


def test_ctrl_click_and_a_band_select_several(user):
    user.select("rows")
    user.click(user.middle_of("out"), CTRL)
    assert user.document.selection == ("rows", "out")
    user.drag(EMPTY, user.canvas.rect().bottomRight() - EMPTY)
    assert set(user.document.selection) == set(NODES)


def test_deleting_a_node_heals_the_wire_and_a_clicked_wire_can_be_deleted(user):
    user.select("top")
    user.press("Delete")
    assert user.wires == [("rows", "out")]
    user.click(user.along(0, 0.5))
    user.press("Delete")
    assert user.wires == [] and len(user.flow.nodes) == 3


def test_a_wire_is_pulled_off_cut_or_dropped_on_a_card(user):
    user.drag(user.along(1, 0.7), EMPTY)
    assert user.wires == CHAIN[:1]
    user.drag(user.output_of("top"), user.middle_of("out"))
    assert user.wires == CHAIN
    user.drag(user.along(0, 0.5) - QPoint(40, 0), user.along(0, 0.5) + QPoint(40, 0), ALT | SHIFT)
    assert user.wires == CHAIN[1:]


def test_a_cycle_is_refused_with_the_reason(user):
    user.drag(user.output_of("top"), user.input_of("rows"))
    assert user.wires == CHAIN and "cycle" in user.window.status.text()


def test_a_value_dropped_on_a_card_is_wired_into_the_chosen_setting(studio):
    rules = [{"field": "name"}]
    nodes = {"rows": FRUIT, "keep": node("filter", rules=rules), "word": node("input", default="pl")}
    user = studio(nodes, [["rows", "keep"]])
    user.drag(user.output_of("word"), user.middle_of("keep"))
    user.pick("Rules 1 › value")
    assert ("word", "keep.rules.0.value") in user.wires and user.card("keep").ports.settings == ("rules.0.value",)
    user.select("keep")
    assert user.sees("name") == ["apple", "plum"] and user.inspector.box("rules.0.value").isReadOnly()


@pytest.mark.parametrize("grip", ["middle_of", "output_of"])
def test_a_node_can_be_deleted_in_the_middle_of_a_drag(user, grip):
    user.select("top")
    user.drag(getattr(user, grip)("top"), user.middle_of("out"), meanwhile=lambda: user.press("Delete"))
    assert "top" not in user.flow.nodes
    user.press("Ctrl+Z")
    assert user.wires == CHAIN and not user.document.is_modified


def test_the_wheel_pans_and_zooms_only_with_ctrl(user):
    def turn(delta, keys):
        at, phase = QPointF(200, 200), Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(at, at, QPoint(), delta, Qt.MouseButton.NoButton, keys, phase, False)
        QApplication.sendEvent(user.canvas.viewport(), event)

    before = user.middle_of("top")
    turn(QPoint(120, 0), Qt.KeyboardModifier.NoModifier)
    assert user.middle_of("top") == before + QPoint(60, 0) and user.canvas.zoom == 1
    turn(QPoint(0, 120), CTRL)
    assert user.canvas.zoom > 1


def test_an_unknown_node_is_a_placeholder_that_survives_saving(studio):
    alien, wires = node("teleport", to={"far": [1]}), [["rows", "alien.side"], ["alien.spare", "out"]]
    user = studio({"rows": FRUIT, "alien": alien, "out": node("output")}, wires)
    user.select("alien")
    assert user.card("alien").face.summary == "not installed" and len(user.canvas.drawing.wires) == 2
    user.press("Ctrl+S")
    saved = json.loads(user.document.path.read_text())
    assert (saved["nodes"]["alien"], saved["wires"]) == (alien, wires) and "layout" in saved


def test_random_gestures_keep_the_canvas_equal_to_the_document(user):
    chance, first = random.Random(7), user.flow

    def somewhere():
        ports = [port for card in user.canvas.drawing.cards.values() for port in card.all_ports]
        places = [user.canvas.mapFromScene(port.scenePos()) for port in ports]
        places += [*map(user.middle_of, user.flow.nodes), *(user.along(i, 0.6) for i in range(len(user.wires)))]
        return chance.choice([*places, QPoint(chance.randrange(1, 600), chance.randrange(1, 700))])

    def key():
        user.press(chance.choice(["Delete", "Ctrl+Z", "Ctrl+Z", "Ctrl+Shift+Z", "Escape", "Down"]))

    for _ in range(200):
        if len(user.flow.nodes) < 4:
            user.drag_in(chance.choice(["Filter", "Input", "Merge"]), chance.randrange(600), chance.randrange(700))
        user.drag(somewhere(), somewhere(), meanwhile=key if chance.random() < 0.3 else None)
        if menu := QApplication.activePopupWidget():
            user.pick(chance.choice(menu.actions()).text())
        items = user.canvas.scene().items()
        assert {each.id: (each.x(), each.y()) for each in items if isinstance(each, Card)} == positions(user.flow)
        wires = [each for each in items if isinstance(each, WireItem)]
        assert sorted(each.wire for each in wires) == sorted(user.flow.wires)
        for each in wires:
            assert (each.mapToScene(each.path().currentPosition()) - each.input_port.scenePos()).manhattanLength() < 0.1
    assert user.document.history.count() > 20
    user.document.history.setIndex(0)
    assert user.flow == first
