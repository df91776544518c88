"""Gestures on the canvas."""

import json
import random
from functools import partial
from itertools import pairwise

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from pipeloom.engine.flow.file import flow_from_data
from pipeloom.studio.canvas.scene.cards import Card
from pipeloom.studio.canvas.scene.note_items import NoteItem
from pipeloom.studio.canvas.scene.wires import WireItem
from pipeloom.studio.document.layout.notes import notes_of, shifted, with_contents
from pipeloom.studio.document.layout.places import positions
from pipeloom.studio.preview.child.tracing import Followed
from pipeloom.studio.preview.messages import Place
from tests.studio.user import FRUIT, node

CTRL, ALT, SHIFT = (Qt.KeyboardModifier[f"{key}Modifier"] for key in ("Control", "Alt", "Shift"))
NODES = {"rows": FRUIT, "top": node("limit"), "out": node("output"), "many": node("input", default="2")}
CHAIN = [("rows", "top"), ("top", "out")]
EMPTY = QPoint(15, 15)


@pytest.fixture
def user(studio):
    yield studio(NODES, CHAIN)
    QApplication.clipboard().clear()


def choose(user, text):
    """The best match in the open search; with none, it is closed."""
    popup = QApplication.activePopupWidget()
    QTest.keyClicks(popup.search, text)
    QTest.keyClick(popup.search, Qt.Key.Key_Return if popup.choices.topLevelItemCount() else Qt.Key.Key_Escape)
    if not QApplication.activePopupWidget():
        user.come_back()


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


def test_a_wire_dropped_on_empty_canvas_searches_for_the_next_node(user):
    user.drag(user.output_of("top"), EMPTY)
    choose(user, "reverse")
    assert user.wires == [*CHAIN, ("top", "reverse")] and user.sees("name") == ["plum", "pear", "apple"]
    user.press("Ctrl+Z")
    user.canvas.zoom_to_fit()
    user.drag(user.input_of("out"), EMPTY)
    choose(user, "number range")
    assert user.wires == [*CHAIN, ("number_range", "out")]


def test_a_value_dropped_on_empty_canvas_ends_in_a_setting_of_the_new_node(user):
    user.drag(user.output_of("many"), EMPTY)
    choose(user, "tail")
    assert ("many", "tail.count") in user.wires and user.card("tail").inputs["count"].is_setting


def test_a_node_from_the_palette_or_the_canvas_is_spliced_into_a_wire(studio):
    user = studio({**NODES, "back": node("reverse")}, CHAIN)
    user.drag(user.middle_of("back"), user.along(0, 0.5))
    assert user.wires == [("rows", "back"), ("back", "top"), ("top", "out")]
    user.canvas.zoom_to_fit()
    user.drag_in("Tail", *user.along(2, 0.5).toTuple())
    assert user.wires[2:] == [("top", "tail"), ("tail", "out")]
    areas = [user.card(id).area for id in ("rows", "back", "top", "tail", "out")]
    assert all(upper.bottom() < lower.top() and upper.x() == lower.x() for upper, lower in pairwise(areas))


def test_a_source_or_a_wired_card_dropped_on_a_wire_only_lies_there(user):
    user.drag(user.middle_of("out"), user.along(0, 0.5))
    user.drag_in("Read Table", *user.along(0, 0.5).toTuple())
    assert user.wires == CHAIN and "read_table" in user.flow.nodes


def test_deleting_the_node_that_made_a_value_does_not_wire_items_into_the_setting(studio):
    user = studio({**NODES, "pick": node("pick_value", field="n")}, [*CHAIN, ("rows", "pick"), ("pick", "top.count")])
    user.select("pick")
    user.press("Delete")
    assert user.wires == CHAIN


def test_wires_show_their_counts_and_the_path_of_a_followed_item(studio):
    keep = node("filter", rules=[{"field": "name", "op": "contains", "value": "pl"}])
    mark = node("set_fields", fields=[{"name": "ripe", "value": "yes"}])
    wires = [("rows", "mark"), ("mark", "keep"), ("keep", "out")]
    user = studio({"rows": FRUIT, "mark": mark, "keep": keep, "out": node("output")}, wires)
    user.settle()
    items = [user.canvas.drawing.wires[wire] for wire in user.flow.wires]
    assert [item.count.text for item in items] == ["3", "3", "2"]
    user.results.follow(Followed(Place("rows", "", 1), "pear"))
    user.until(lambda: items[0].is_lit)
    assert [item.is_lit for item in items] == [True, True, False]
    assert [user.card(id).status.mark for id in user.flow.nodes] == ["passed", "changed", "dropped", ""]


def test_a_flow_is_built_and_rewired_by_keyboard_alone(studio):
    user = studio({"rows": FRUIT, "out": node("output")})
    user.press("Down")
    user.press("N")
    choose(user, "reverse")
    user.press("W")
    choose(user, "output")
    assert user.wires == [("rows", "reverse"), ("reverse", "out")]
    user.press("S")
    choose(user, "from")
    user.press("N")
    choose(user, "skip")
    assert user.wires[:2] == [("rows", "skip"), ("skip", "reverse")]
    user.press("Up")
    user.press("Shift+Down")
    assert user.document.selection == ("rows", "skip")
    x, y = positions(user.flow)["skip"]
    user.press("Ctrl+Right")
    assert positions(user.flow)["skip"] == (x + 8, y)


def test_a_node_is_renamed_and_disabled(studio):
    user = studio({**NODES, "top": node("limit", count=1)}, CHAIN)
    user.select("top")
    for name, key in (("<b>Just one", "Return"), ("never mind", "Escape")):
        user.press("F2")
        user.type(name)
        user.press(key)
    user.press("D")
    assert user.card("top").face.title == "<b>Just one" and user.card("top").face.disabled
    user.select("out")
    assert len(user.sees("name")) == 3
    assert [item.count.text for item in user.canvas.drawing.wires.values()] == ["3", "3"]


def test_a_note_is_written_moved_resized_and_deleted(user):
    user.press("Shift+N")
    user.type("Ask the desk")
    user.press("Return")
    user.press("Ctrl+Z")
    user.press("Ctrl+Shift+Z")
    user.document.edit("Move", shifted(user.flow, (), ["note"], 0, 400))
    user.canvas.zoom_to_fit()
    user.canvas.look_at(user.canvas.drawing.notes["note"].area.center(), 1)
    before, middle = notes_of(user.flow)["note"], user.canvas.rect().center()
    user.drag(middle, middle + QPoint(30, 30))
    corner = user.canvas.mapFromScene(user.canvas.drawing.notes["note"].area.bottomRight()) - QPoint(6, 6)
    user.drag(corner, corner + QPoint(20, 10))
    assert notes_of(user.flow)["note"] == before.moved(30, 30).resized(20, 10) and before.text == "Ask the desk"
    user.press("Delete")
    assert "notes" not in user.flow.layout


def test_a_frame_moves_what_is_in_it_and_keeps_it_when_tidied(user):
    user.select("top")
    user.press("Shift+Down")
    user.press("Shift+F")
    user.press("Return")
    before = positions(user.flow)
    heading = user.canvas.mapFromScene(user.canvas.drawing.notes["frame"].pos()) + QPoint(30, 12)
    user.drag(heading, heading + QPoint(60, 100))
    assert positions(user.flow) == before | {id: (before[id][0] + 60, before[id][1] + 100) for id in ("top", "out")}
    user.press("Ctrl+L")
    assert with_contents(user.flow, (), ["frame"])[0] == ["top", "out"]


def test_a_selection_collapses_into_a_sub_flow_and_expands_again(studio):
    user = studio(NODES, wires := [*CHAIN, ("many", "top.count")])
    user.select("top")
    user.press("Ctrl+G")
    assert ("many", "flow.inputs.many") in user.wires and user.sees("name") == ["apple", "pear"]
    user.press("Ctrl+Shift+G")
    assert sorted(user.wires) == sorted(wires)


def tangle(seed, size=14):
    """Forks, side inputs, values and long wires."""
    chance, nodes, wires = random.Random(seed), {"n0": FRUIT}, []
    for number in range(1, size):
        id, earlier = f"n{number}", [each for each in nodes if each.startswith("n")]
        nodes[id] = node(kind := chance.choice(["limit", "limit", "reverse", "merge", "join", "items"]))
        ends = {"items": [], "merge": [id, id], "join": [id, f"{id}.other"]}.get(kind, [id])
        wires += zip(chance.sample(earlier[-5:], min(len(ends), len(earlier))), ends, strict=False)
        if kind == "limit" and chance.random() < 0.5:
            nodes[value := f"v{chance.randrange(3)}"] = node("input", default="2")
            wires.append((value, f"{id}.count"))
    return nodes, wires


def test_no_wire_of_a_tidy_flow_runs_through_a_card(user):
    for seed in range(25):
        nodes, wires = tangle(seed)
        user.document.edit("Change", flow_from_data({"nodes": nodes, "wires": list(map(list, wires))}))
        areas = [card.area.adjusted(2, 2, -2, -2) for card in user.canvas.drawing.cards.values()]
        for wire, item in user.canvas.drawing.wires.items():
            points = [item.path().pointAtPercent(step / 100) for step in range(101)]
            assert not any(area.contains(point) for area in areas for point in points), (seed, wire)


def test_random_gestures_keep_the_canvas_equal_to_the_document(user):
    chance, first, canvas = random.Random(7), user.flow, user.canvas
    keys = ["Delete", "Ctrl+Z", "Ctrl+Z", "Ctrl+Shift+Z", "Escape", "Down", "Shift+Up", "Ctrl+Left", "Alt+Down", "D"]
    keys += ["Ctrl+C", "Ctrl+X", "Ctrl+V", "Ctrl+D", "Ctrl+G", "Ctrl+Shift+G", "Ctrl+L"]

    def somewhere():
        places = [port.scenePos() for card in canvas.drawing.cards.values() for port in card.all_ports]
        for note in canvas.drawing.notes.values():
            places += [note.pos() + QPointF(20, 10), note.area.bottomRight() - QPointF(5, 5)]
        points = [*map(canvas.mapFromScene, places), *map(user.middle_of, user.flow.nodes)]
        points += [user.along(index, 0.6) for index in range(len(user.wires))]
        return chance.choice([*points, *[QPoint(chance.randrange(1, 600), chance.randrange(1, 700))] * 4])

    def answer():
        while popup := QApplication.activePopupWidget():
            if isinstance(popup, QMenu):
                user.pick(chance.choice(popup.actions()).text())
            else:
                choose(user, chance.choice(["i", "e", "no such thing"]))
        if QApplication.focusWidget() is not canvas:
            user.type("x")
            user.press("Return")

    for _ in range(300):
        if len(user.flow.nodes) < 4:
            user.drag_in(chance.choice(["Filter", "Input", "Merge"]), chance.randrange(600), chance.randrange(700))
        meanwhile = partial(user.press, chance.choice(keys)) if chance.random() < 0.3 else None
        user.drag(somewhere(), somewhere(), meanwhile=meanwhile)
        answer()
        user.press(chance.choice([*keys, "N", "W", "S", "F2", "Shift+N", "Shift+F"]))
        answer()
        items = canvas.scene().items()
        assert {each.id: (each.x(), each.y()) for each in items if isinstance(each, Card)} == positions(user.flow)
        notes = {each.id: each.area.getRect() for each in items if isinstance(each, NoteItem)}
        assert notes == {id: note[1:5] for id, note in notes_of(user.flow).items()}
        wires = [each for each in items if isinstance(each, WireItem)]
        assert sorted(each.wire for each in wires) == sorted(user.flow.wires)
        for each in wires:
            assert (each.mapToScene(each.path().currentPosition()) - each.input_port.scenePos()).manhattanLength() < 0.1
    assert user.document.history.count() > 60
    user.document.history.setIndex(0)
    assert user.flow == first
