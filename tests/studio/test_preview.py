"""The live preview and its child process."""

import subprocess
import sys

from PySide6.QtCore import QProcess

from tests.studio.user import FRUIT, node


def test_each_view_shows_the_items_and_a_side_output_can_be_chosen(studio):
    nodes = {"rows": FRUIT, "keep": node("filter", rules=[{"field": "name", "value": "pl"}]), "rest": node("limit")}
    user = studio(nodes, [["rows", "keep"], ["keep.rejected", "rest"]])
    user.select("keep")
    assert user.sees("name") == ["apple", "plum"] and user.preview.views["Table"].isVisible()
    user.push(user.preview.switches["Tree"])
    assert user.preview.views["Tree"].topLevelItem(0).child(1).text(1) == "3"
    user.push(user.preview.switches["Cards"])
    assert user.preview.views["Cards"].isVisible() and not user.preview.grab().isNull()
    user.preview.sides.setFocus()
    user.press("Right")
    assert user.sees("name") == ["pear"]


def test_a_long_source_is_cut_off_labelled_and_paged(studio, write):
    write("rows.csv", "n,m\n" + "".join(f"{n},x\n" for n in range(100_005)))
    user = studio({"rows": node("read_table", source="rows.csv")})
    user.settle()
    assert user.card("rows").status.badge == "100,000+" and user.preview.notice.text().startswith("Partial")
    user.until(lambda: user.preview.items.item(99_999) == {"n": "99999", "m": "x"})


def test_a_changed_file_is_read_again_and_a_failed_source_stays_named(studio, write):
    def feed(title):
        write("a.xml", f"<rss><channel><item><title>{title}</title></item></channel></rss>")

    feed("Old")
    user = studio({"news": node("fetch_feed", sources=["a.xml", "gone.xml"]), "top": node("limit")}, [["news", "top"]])
    user.select("top")
    assert user.sees("title") == ["Old"]
    user.fill("count", "5")
    assert user.sees("title") == ["Old"] and "gone.xml" in user.card("news").status.message
    feed("Newer")
    user.fill("count", "6")
    assert user.sees("title") == ["Newer"]


def test_an_unfinished_node_shows_what_comes_in(studio):
    user = studio({"rows": FRUIT, "it": node("sort", by=[{}])}, [["rows", "it"]])
    assert user.sees("name") == ["apple", "pear", "plum"]
    assert user.preview.notice.text().startswith("Fill in “Field”.")


def test_the_preview_outlives_a_runaway_pattern_and_a_crash(studio):
    rules = [{"field": "name", "op": "matches", "value": "a"}]
    rows = node("items", items=[{"name": "a" * 60 + "!"}] * 50)
    user = studio({"rows": rows, "it": node("filter", rules=rules, on_error="skip")}, [["rows", "it"]])
    user.select("it")
    user.settle()
    user.fill("rules.0.value", "^(a|aa)+\\1$")
    user.until(lambda: user.results.report.state == "running")
    user.fill("rules.0.value", "!")
    assert len(user.sees("name")) == 50

    user.results.preview.findChildren(QProcess)[-1].kill()
    user.until(lambda: "ended unexpectedly" in user.preview.empty.text())
    user.fill("rules.0.value", "a!")
    assert len(user.sees("name")) == 50


def test_the_child_loads_no_qt():
    code = "import sys, pipeloom.studio.preview.child.__main__; sys.exit('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
