"""What the inspector does for someone who does not know the fields, the template syntax or the nodes."""

import json

import keyring
import pytest
from keyring.backends import fail
from keyrings.alt.file import PlaintextKeyring
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from pipeloom.engine.flow.file import dump_flow
from pipeloom.engine.services.secrets import Secrets
from tests.studio.test_inspector import on, texts
from tests.studio.user import FRUIT, node


def ready(studio, subject, *wires, **others):
    user = on(studio, subject, *wires, **others)
    user.until(lambda: user.results.arriving("it"))
    return user


def settings(user):
    return user.flow.nodes["it"].settings


def suggested():
    model = QApplication.activePopupWidget().model()
    return [(model.index(row, 0).data(), model.index(row, 1).data()) for row in range(model.rowCount())]


def choose(user, *keys):
    user.come_back()
    for key in keys:
        QTest.keyClick(QApplication.activePopupWidget(), key)
    user.come_back()


def part(user, name):
    return user.inspector.widget().findChild(QWidget, name)


def menu_of(user, path):
    event = QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(4, 4), QPoint(4, 4))
    QApplication.sendEvent(user.inspector.box(path), event)


def test_a_field_box_lists_the_arriving_fields_with_samples(studio):
    user = ready(studio, node("sort", by=[{}]))
    user.push("by.0.field")
    assert suggested() == [("name", "apple"), ("n", "3")]
    popup = QApplication.activePopupWidget()
    QTest.mouseClick(
        popup.viewport(), Qt.MouseButton.LeftButton, pos=popup.visualRect(popup.model().index(1, 1)).center()
    )
    assert user.sees("name") == ["pear", "plum", "apple"]


def test_a_field_is_completed_by_keyboard(studio):
    user = ready(studio, node("sort", by=[{"field": "n"}]))
    user.fill("by.0.field", "AM")
    assert suggested() == [("name", "apple")]
    choose(user, Qt.Key.Key_Return)
    assert settings(user) == {"by": [{"field": "name"}]}
    user.press("Down")
    choose(user, Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Return)
    assert settings(user) == {"by": [{"field": "n"}]}


def test_enter_never_turns_a_new_name_into_an_old_field(studio):
    user = ready(studio, node("set_fields", fields=[{"value": 1}]))
    user.fill("fields.0.name", "nam")
    choose(user, Qt.Key.Key_Return)
    assert settings(user)["fields"][0]["name"] == "nam"


@pytest.mark.parametrize("field", ["Unit Price", "now", "it's", "price"])
@pytest.mark.parametrize("setting", ["title", "summary"])
def test_choosing_a_field_after_two_braces_makes_a_template(studio, field, setting):
    user = ready(studio, node("build_feed_item"), rows=node("items", items=[{field: "5"}]))
    user.fill(setting, "costs {{" + field[:2])
    choose(user, Qt.Key.Key_Return)
    user.type(" today")
    assert user.sees(setting) == ["costs 5 today"]


def test_braces_typed_by_hand_stay_text_until_the_offer_is_taken(studio):
    user = ready(studio, node("set_fields", fields=[{"name": "label"}]))
    user.fill("fields.0.value", "{{ n }}!")
    assert user.sees("label") == ["{{ n }}!"] * 3
    user.push("fields.0:fix")
    assert user.sees("label") == ["3!", "1!", "2!"]


@pytest.mark.parametrize(
    ("rule", "mended"),
    [
        ({"field": "nmae"}, {"field": "name"}),
        (
            {"field": "n", "value": {"template": "nmae {{nmae}}"}},
            {"field": "n", "value": {"template": "nmae {{ name }}"}},
        ),
    ],
)
def test_a_field_that_no_item_has_is_mended_in_one_click(studio, rule, mended):
    user = ready(studio, node("filter", rules=[rule]))
    user.until(lambda: part(user, "rules.0:fix").isVisible())
    assert part(user, "rules.0:fix").text() == 'Use "name"'
    user.push("rules.0:fix")
    user.settle()
    assert settings(user) == {"rules": [mended]} and not part(user, "rules.0:fix").isVisible()


def test_the_list_of_fields_uncovers_the_next_box_once_a_name_is_whole(studio):
    user = ready(studio, node("filter", rules=[{}]), rows=node("items", items=[{"title": "a", "feed": {"title": "b"}}]))
    user.fill("rules.0.field", "titl")
    assert [name for name, _ in suggested()] == ["title", "feed.title"]
    QTest.keyClicks(QApplication.activePopupWidget(), "e")
    assert settings(user) == {"rules": [{"field": "title"}]} and not QApplication.activePopupWidget()


def test_the_fix_puts_in_the_field_that_the_message_names(studio, write):
    write("a.rss", "<rss><channel><item><title>a</title><pubDate>2026-06-01</pubDate></item></channel></rss>")
    user = ready(studio, node("sort", by=[{"field": "pubDate"}]), rows=node("fetch_feed", sources=["a.rss"]))
    user.until(lambda: part(user, "by.0:fix").isVisible())
    assert 'Did you mean "published"?' in user.results.problems("it")[0].message
    user.push("by.0:fix")
    assert settings(user) == {"by": [{"field": "published"}]}


def test_a_note_is_on_the_card_above_the_items_and_in_the_list(studio, write):
    write("a.csv", "Qty\n1\n")
    user = ready(studio, node("sort", by=[{"field": "qty"}]), rows=node("read_table", source="a.csv"))
    user.settle()
    note = 'Renamed the field "Qty" to "qty"'
    assert (user.card("it").status.role, user.card("it").status.message) == ("muted", note)
    assert user.preview.notes.isVisible() and user.preview.notes.text() == note
    assert user.preview.problem_switch.accessibleName() == "1 note"
    assert user.preview.problems.item(0).text() == f"Sort: {note}"


def test_the_note_that_every_page_gets_calls_for_no_attention(studio, write):
    page = "".join(f'<li><a href="/{n}">Notice number {n} of the town</a></li>' for n in range(5))
    write("a.html", f"<ul>{page}</ul>")
    user = studio({"it": node("page_to_feed", source="a.html")})
    user.document.select(["it"])
    assert len(user.sees("title")) == 5 and user.results.problems("it")
    assert not (user.preview.notes.isVisible() or user.preview.problems.count() or user.card("it").status.role)


def lit(user, name):
    """A label's lines, and the stretches of them that are lit."""
    html = part(user, name).text()
    stretches = [each.partition(">")[2].partition("<")[0] for each in html.split("background")[1:]]
    return QTextDocumentFragment.fromHtml(html).toPlainText().splitlines(), stretches


def test_matches_light_up_as_the_pattern_is_typed(studio):
    user = ready(studio, node("filter", rules=[{"field": "name", "op": "matches"}]))
    user.fill("rules.0.value", "^P")
    assert lit(user, "rules.0:matches") == (["Matches 2 of 3 sample values", "pear", "plum"], ["p", "p"])
    user.type("l.")
    assert lit(user, "rules.0:matches") == (["Matches 1 of 3 sample values", "plum"], ["plu"])


def test_a_sample_with_markup_is_shown_as_text(studio):
    rows = node("items", items=[{"name": "<img src=x>a.b"}])
    user = ready(studio, node("find_text", field="name"), rows=rows)
    user.fill("find", ".")
    assert lit(user, "find:matches") == (["Matches", "<img src=x>a.b"], ["."])


@pytest.mark.parametrize(("pattern", "said"), [("(a|aa)+$", "too slow"), ("((a{999}){999}){999}", "100,000 repeats")])
def test_a_runaway_pattern_is_given_up(studio, pattern, said):
    rows = node("items", items=[{"name": "a" * 80 + "b"}])
    user = ready(studio, node("replace", rules=[{"field": "name", "regex": True}]), rows=rows)
    user.fill("rules.0.find", pattern)
    assert any(said in text for text in texts(user))


@pytest.mark.parametrize(
    ("subject", "path", "name", "typed", "before", "after"),
    [
        (node("limit", count=2), "count", "count", "1", ["apple", "pear"], ["apple"]),
        (
            node("filter", rules=[{"field": "name", "value": "l"}]),
            "rules.0.value",
            "name",
            "ea",
            ["apple", "plum"],
            ["pear"],
        ),
    ],
)
def test_a_setting_becomes_an_input_that_the_form_sets(studio, subject, path, name, typed, before, after):
    user = on(studio, subject)
    menu_of(user, path)
    user.pick("Make it an input")
    assert (name, f"it.{path}") in user.wires and user.document.history.count() == 1
    assert user.sees("name") == before
    user.document.select([name])
    user.push(":form")
    user.fill(f"inputs:{name}", typed)
    user.select("it")
    assert user.sees("name") == after and user.document.history.count() == 1


def test_the_form_shows_what_is_wrong_with_an_input(studio):
    user = studio({"top": node("input", kind="number", default=2)})
    user.document.select()
    user.fill("inputs:top", "many")
    user.press("Return")
    user.until(lambda: any("must be a number" in text for text in texts(user)))


def use_secret(user, name, value):
    user.push("http.password")
    dialog = QApplication.activeModalWidget()
    user.until(dialog.isActiveWindow)
    user.press("Ctrl+A")
    user.type(name)
    user.press("Tab")
    user.type(value)
    user.press("Return")
    user.until(lambda: not isValid(dialog) or dialog.problem.isVisible())
    return dialog


def test_a_secret_is_stored_or_chosen_and_only_its_name_enters_the_flow(studio, tmp_path, monkeypatch):
    backend = PlaintextKeyring()
    backend.file_path = str(tmp_path / "keyring.cfg")
    monkeypatch.setattr(keyring.core, "_keyring_backend", backend)
    user = studio({"it": node("fetch_feed", http={"user": "desk"})})
    user.select("it")
    for value in ("open sesame", ""):
        use_secret(user, "shop-login", value)
        user.come_back()
        assert settings(user)["http"]["password"] == {"template": '{{ secrets["shop-login"] }}'}
        assert Secrets().get("shop-login") == "open sesame" and "sesame" not in dump_flow(user.flow)
        user.press("Ctrl+Z")


def test_without_a_keyring_the_dialog_says_what_to_do(studio, monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", fail.Keyring())
    user = studio({"it": node("fetch_feed", http={"user": "desk"})})
    user.select("it")
    dialog = use_secret(user, "shop", "open sesame")
    assert "PIPELOOM_SECRET_SHOP" in dialog.problem.text()
    user.until(lambda: dialog.problem.height() >= dialog.problem.heightForWidth(dialog.problem.width()))
    assert not user.document.is_modified
    dialog.reject()


def test_a_value_node_asks_for_a_field_only_with_items_wired_in(studio):
    user = studio({"rows": FRUIT, "it": node("slug"), "alone": node("slug")}, [["rows", "it"]])
    user.select("it")
    assert {"Field", "Store in", "Text"} & {*texts(user)} == {"Field", "Store in"}
    user.select("alone")
    assert {"Field", "Store in", "Text"} & {*texts(user)} == {"Text"}


def test_a_setting_goes_when_a_choice_makes_it_pointless(studio):
    user = on(studio, node("filter", rules=[{"field": "name", "op": "before"}]))
    assert part(user, "rules.0.value")
    user.inspector.focus_setting("rules.0.op")
    user.press("Down")
    assert settings(user)["rules"][0]["op"] == "exists" and not part(user, "rules.0.value")
    assert user.inspector.box("rules.0.op").hasFocus()


def test_a_folded_setting_is_unfolded_to_be_focused(studio):
    user = on(studio, node("filter", rules=[{"field": "name"}]))
    user.inspector.focus_setting("day_first")
    assert user.inspector.box("day_first").hasFocus()


def test_code_keeps_its_indentation_and_lets_the_focus_go(studio):
    user = studio({"it": node("python")})
    user.select("it")
    user.fill("code", "def f(item):")
    user.press("Return")
    user.press("Tab")
    user.type("pass")
    user.press("Tab")
    assert settings(user)["code"] == "def f(item):\n        pass" and not user.inspector.box("code").hasFocus()


def test_broken_json_is_explained_and_the_flow_keeps_its_value(studio):
    user = studio({"it": node("write_json", value={"a": 1})})
    user.select("it")
    user.inspector.focus_setting("value")
    user.type("]")
    assert settings(user) == {"value": {"a": 1}} and any("Not JSON yet" in text for text in texts(user))


def test_a_new_sub_flow_passes_its_items_on_and_is_opened(studio, qtbot):
    user = on(studio, node("loop"))
    document = user.document
    with qtbot.waitSignal(user.inspector.sub_flow_wanted) as wanted:
        user.push("flow")
    assert wanted.args == ["it", "flow"] and not document.plan.problems
    assert list(document.flow.nodes["it"].settings["flow"]["nodes"]) == ["incoming", "output"]


def test_a_file_beside_the_flow_is_chosen_by_its_name(studio, write):
    inner = write("inner.flow.json", json.dumps({"pipeloom": 1, "nodes": {"first": node("limit", count=1)}}))
    user = on(studio, node("flow"))
    user.answering(lambda dialog: (dialog.findChild(QWidget, "fileNameEdit").setText(str(inner)), dialog.accept()))
    user.push("flow:file")
    assert settings(user) == {"flow": "inner.flow.json"} and user.sees("name") == ["apple"]


def test_the_help_button_leads_to_an_example_that_uses_the_node(studio):
    user = on(studio, node("limit"))
    user.push(":help")
    user.push(":example")
    assert len(user.window.tabs.workspaces) == 2 and any(each.type == "limit" for each in user.flow.nodes.values())
