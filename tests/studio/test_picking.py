"""Point and click: picking a page's entries and fields."""

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from pipeloom.nodes.machinery.pages.trees import parse_html
from pipeloom.studio.picking.outline import MOST_PIECES, outline_of
from tests.corpus import corpus_files
from tests.studio.user import LEFT, PLAIN, node

BOATS = {"A ketch for the long summer": "£900", "Two dinghies and a trailer": "", "An old but sound lugger": "£40"}
NOTICES = ["The slipway is closed on Monday", "New moorings are ready to let"]
ARTICLES = "".join(
    f'<article class="boat"><h2><a href="/boats/{number}">{title}</a></h2>'
    + (f'<span class="cost">{cost}</span>' if cost else "")
    + "</article>"
    for number, (title, cost) in enumerate(BOATS.items())
)
ROWS = "".join(f'<li><a href="/notices/{number}">{title}</a></li>' for number, title in enumerate(NOTICES))
PAGE = f'<meta charset="utf-8"><nav><a href="/">Home 🚢</a></nav><main>{ARTICLES}<ul class="notices">{ROWS}</ul></main>'


def opened(user):
    user.select("it")
    user.push(":pick")
    picker = QApplication.activeModalWidget()
    user.until(lambda: picker.isActiveWindow() and not any("Loading" in text for text in said(picker)))
    return picker


@pytest.fixture
def picking(studio, write):
    def picking(type="page_to_feed", page=PAGE, **settings):
        write("page.html", page)
        user = studio({"it": node(type, source="page.html", **settings)})
        return user, opened(user)

    return picking


def said(picker):
    return [each.text() for each in picker.findChildren(QLabel) if each.isVisible()]


def click(picker, text):
    page = picker.page
    cursor = page.document().find(text)
    cursor.setPosition(cursor.selectionStart() + 1)
    QTest.mouseClick(page.viewport(), LEFT, PLAIN, page.cursorRect(cursor).center())


def lit(picker):
    return {each.cursor.selectedText() for each in picker.page.extraSelections()}


def test_a_click_on_a_headline_and_a_price_makes_a_feed_in_one_step(picking):
    user, picker = picking()
    click(picker, "Two dinghies")
    user.until(lambda: picker.picks)
    assert lit(picker) >= set(BOATS) and not lit(picker) & set(NOTICES)
    click(picker, "£40")
    assert lit(picker) >= {"£900", "£40"}
    user.type("price")
    assert not user.document.is_modified
    user.push(picker.use)
    user.come_back()
    assert user.sees("title") == list(BOATS) and user.sees("price") == ["£900", None, "£40"]
    assert user.flow.nodes["it"].settings["item"] == "article.boat"
    user.press("Ctrl+Z")
    assert user.flow.nodes["it"].settings == {"source": "page.html"}


def test_all_of_it_works_by_keyboard(picking):
    user, picker = picking()
    for key in ("Home", "Down", "Return"):
        user.press(key)
    user.until(lambda: picker.picks)
    user.press("Right")
    user.press("Space")
    user.type("price")
    user.press("Return")
    assert picker.page.hasFocus()
    user.press("Ctrl+Return")
    user.come_back()
    assert user.sees("price") == ["£900", None, "£40"]


def test_another_of_the_lists_is_chosen(picking):
    user, picker = picking()
    lists = picker.suggestions
    user.until(lists.isVisible)
    assert lists.item(0).text() == "3 entries: A ketch for the long summer"
    QTest.mouseClick(lists.viewport(), LEFT, PLAIN, lists.visualItemRect(lists.item(1)).center())
    user.push(picker.use)
    assert user.sees("title") == NOTICES


def test_saved_fields_are_shown_and_a_stray_click_loses_no_edit(picking):
    fields = [{"name": "title", "selector": "a"}, {"name": "costs", "selector": "span", "all": True}]
    user, picker = picking(item="article", fields=[*fields, {"name": "extra", "selector": "h2"}])
    user.push(picker.findChild(QWidget, "extra:remove"))
    click(picker, "slipway")
    assert any("start again" in text for text in said(picker))
    user.push(picker.use)
    assert user.flow.nodes["it"].settings["fields"] == fields


def test_two_fields_of_one_name_are_refused_and_escape_changes_nothing(picking):
    user, picker = picking(item="article", fields=[{"name": "title", "selector": "a"}])
    click(picker, "£40")
    user.type("title")
    user.push(picker.use)
    assert any('Two fields are named "title"' in text for text in said(picker))
    user.press("Escape")
    assert not QApplication.activeModalWidget() and not user.document.is_modified


def test_fetch_page_gets_only_its_selector(picking):
    user, picker = picking("fetch_page")
    click(picker, "slipway")
    user.until(lambda: picker.picks)
    user.push(picker.use)
    assert user.sees("text") == NOTICES and set(user.flow.nodes["it"].settings) == {"source", "selector"}


def test_a_page_that_cannot_be_had_is_explained(studio):
    picker = opened(studio({"it": node("page_to_feed", source="gone.html")}))
    assert any("gone.html" in text for text in said(picker)) and not picker.use.isEnabled()
    picker.reject()


def test_the_view_shows_only_text(picking):
    page = """<style>p {}</style><script>alert(1)</script><p>&lt;b>Tea <img src="cup.png" alt="A cup">
    <iframe src="other.html">Frame</iframe><span hidden>Unseen</span><a href="javascript:go()">Go</a>"""
    _, picker = picking(page=page)
    assert picker.page.toPlainText() == "<b>Tea  [picture: A cup]  Go"
    assert not any(
        each.isImageFormat() or each.toCharFormat().isAnchor() for each in picker.page.document().allFormats()
    )
    picker.reject()


def test_a_long_page_is_cut_and_its_open_elements_keep_their_extent():
    root = parse_html("<ul>" + "<li>x" * (MOST_PIECES + 5)).root
    outline = outline_of(root)
    assert outline.is_cut and outline.extents[root.find(".//ul")] == range(MOST_PIECES)


@pytest.mark.parametrize("path", corpus_files("pages/listing/*.html"))
def test_what_is_lit_in_a_real_page_is_what_the_node_gives(picking, path):
    user, picker = picking(page=path.read_text(encoding="utf-8", errors="replace"))
    user.until(picker.suggestions.isVisible)
    picker.suggestions.setCurrentRow(0)
    first, count = picker.picks.headline, picker.picks.recipe.count
    assert len(picker.page.extraSelections()) > count >= 5
    user.push(picker.use)
    assert user.sees("title")[0] == first
