"""The dialog in which a page's entries and their fields are picked."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QListWidget, QPushButton, QWidget
from shiboken6 import isValid

from pipeloom.engine.errors import PipeloomError, Problem
from pipeloom.nodes.machinery.pages.selectors import selector_for
from pipeloom.nodes.machinery.pages.trees import MarkupTree, parse_html
from pipeloom.nodes.machinery.scraping.declared import JSON_LD
from pipeloom.nodes.machinery.scraping.recipes import Recipe, recipe_with
from pipeloom.nodes.machinery.text.xml_parsing import Element
from pipeloom.studio.look.problems import show_problems
from pipeloom.studio.look.widgets import button, column, holding, label, row
from pipeloom.studio.picking.field_list import FieldList
from pipeloom.studio.picking.outline import outline_of
from pipeloom.studio.picking.page_view import PageView
from pipeloom.studio.picking.picks import Picks
from pipeloom.studio.picking.searching import list_around, lists_in
from pipeloom.studio.preview.results import Results

SIDE_WIDTH = 370
MOST_CHARACTERS = 3_000_000


def entries(count: int) -> str:
    return f"{count:,} {'entry' if count == 1 else 'entries'}"


class Picker(QDialog):
    picked = Signal(object)
    """The settings `item` and `fields`, as a flow writes them."""
    _tree: MarkupTree

    def __init__(self, parent: QWidget, results: Results, id: str, saved: Recipe | None, with_fields: bool) -> None:
        super().__init__(parent)
        self.setWindowTitle("Point and click")
        self._results, self._saved, self._with_fields = results, saved, with_fields
        self._awaited: Element | None = None
        """The clicked headline whose list is being looked for."""
        self._suggested: list[Recipe] = []
        self.picks: Picks | None = None
        self.page, self.fields, self.suggestions = PageView(), FieldList(), QListWidget()
        self._step = label("Loading the page…", "heading")
        self._advice = label(kind="muted", wrap=True)
        self._problem = label(kind="warning box", wrap=True)
        self._problem.hide()
        self.again = button("rotate-ccw", "Start again", lambda: self._choose(None), "link")
        self.use = QPushButton("Use these entries", enabled=False, autoDefault=False, toolTip="Ctrl+Enter")
        self._lay_out()
        self.resize(parent.window().size() * 0.92)
        self.page.picked.connect(self._pick)
        self.fields.entered.connect(self._light)
        self.fields.renamed.connect(self._rename)
        self.fields.removed.connect(self._remove)
        self.fields.finished.connect(self.page.setFocus)
        self.suggestions.itemSelectionChanged.connect(self._take_suggestion)
        self.use.clicked.connect(self._finish)
        QShortcut(QKeySequence("Ctrl+Return"), self, self.use.click)
        results.request_page(id, self._if_open(self._show_page), self._if_open(self._fail))

    def _lay_out(self) -> None:
        self.use.setProperty("kind", "primary")
        cancel = QPushButton("Cancel", autoDefault=False)
        cancel.clicked.connect(self.reject)
        self.suggestions.setAccessibleName("Lists found in the page")
        self.suggestions.setProperty("kind", "suggestions")
        self.suggestions.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._others = holding(column(label("Lists found in the page", "heading"), self.suggestions))
        for part in (self._others, self.again):
            part.hide()
        heading = column(row(self._step, None, self.again), self._advice, spacing=4)
        side = column(
            heading, self._problem, self.fields, self._others, row(None, cancel, self.use), spacing=12, margin=16
        )
        side.setStretch(2, 1)
        (holder := holding(side)).setFixedWidth(SIDE_WIDTH)
        self.setLayout(row(self.page, holder, spacing=0))

    def _fail(self, message: str) -> None:
        self._step.setText("The page cannot be shown")
        self._say(message)

    def _show_page(self, address: str, html: str) -> None:
        if len(html) > MOST_CHARACTERS:
            return self._fail(f"It has over {MOST_CHARACTERS:,} characters. Type the selectors in the inspector.")
        try:
            self._tree = parse_html(html, address)
        except PipeloomError as error:
            return self._fail(str(error))
        outline = outline_of(self._tree.root)
        self.page.show_outline(outline)
        self._choose(None)
        if not outline.pieces:
            self._say("The page has no text of its own: its scripts probably draw it.")
        elif outline.is_cut:
            self._say("Only the start of this long page is shown. What you pick is found in all of it.")
        self._search = partial(self._ask, address, html)
        self._search(lists_in, then=self._suggest)
        if self._saved:
            with suppress(PipeloomError):  # the page has changed, which is when people pick again
                self._choose(self._completed(self._saved), reveal=True)

    def _completed(self, saved: Recipe) -> Recipe:
        """With the fields that the node finds by itself if it is given none."""
        if saved.fields or saved.item == JSON_LD or not self._with_fields:
            return saved
        return recipe_with(self._tree, saved.item, selector_for(saved.item).elements(self._tree))

    def _ask(
        self, address: str, html: str, search: Callable[..., Any], *more: int, then: Callable[[Any], None]
    ) -> None:
        self._results.ask_when_fresh(
            search, address, html, *more, then=self._if_open(then), failed=self._if_open(self._give_up)
        )

    def _if_open(self, take: Callable[..., None]) -> Callable[..., None]:
        return lambda *answer: take(*answer) if isValid(self) else None  # type: ignore[no-untyped-call]

    def _give_up(self, message: str) -> None:
        self._choose(None)
        self._say(message)

    def _suggest(self, lists: list[tuple[Recipe, str]]) -> None:
        for recipe, headline in lists:
            if self._with_fields or recipe.item != JSON_LD:
                self._suggested.append(recipe)
                self.suggestions.addItem(f"{entries(recipe.count)}: {headline}")
        self.suggestions.setFixedHeight(self.suggestions.sizeHintForRow(0) * len(self._suggested) + 10)
        self._others.setVisible(bool(self._suggested))

    def _look_around(self, element: Element) -> None:
        def take(recipe: Recipe) -> None:
            if self._awaited is element:
                self._choose(recipe)

        self._choose(None)
        self._awaited = element
        self._step.setText("Looking for more like it…")
        self._search(list_around, list(self._tree.root.iter()).index(element), then=take)

    def _take_suggestion(self) -> None:
        if self.suggestions.selectedItems():
            self._choose(self._suggested[self.suggestions.selectedIndexes()[0].row()], reveal=True)

    def _choose(self, recipe: Recipe | None, reveal: bool = False) -> None:
        self._awaited = None
        self.picks = picks = Picks(self._tree, recipe) if recipe else None
        if not any(recipe is each for each in self._suggested):
            self.suggestions.clearSelection()
            self.page.setFocus()
        self._step.setText(entries(picks.recipe.count) if picks else "Click one headline")
        if not picks:
            self._advice.setText("All that are like it will light up. Or use the arrow keys and Enter.")
        elif not picks.entries:
            self._advice.setText("The page declares these for programs, so they are not lit.")
        elif self._with_fields:
            self._advice.setText("To add a field, click any other part of a lit entry, and type a name for it.")
        else:
            self._advice.setText("Each that is lit becomes an item.")
        self.again.setVisible(bool(picks))
        self._refresh()
        if picks and reveal:
            self.page.reveal([entry[0] for entry in picks.entries])

    def _pick(self, element: Element) -> None:
        picks = self.picks
        try:
            if picks and self._with_fields and picks.visit(element):
                index = picks.add(element)
                self._refresh()
                self.fields.name_field(index)
            elif picks and picks.is_edited:
                self._say("That is in none of the lit entries. To pick other entries, start again.")
            else:
                self._look_around(element)
        except PipeloomError as error:
            self._say(str(error))

    def _rename(self, index: int, name: str) -> None:
        if self.picks:
            self.picks.rename(index, name)
            self._problem.hide()

    def _remove(self, index: int) -> None:
        if self.picks:
            self.picks.remove(index)
            self.page.setFocus()
            self._refresh()

    def _refresh(self) -> None:
        self._problem.hide()
        self.fields.show_fields(self.picks if self._with_fields else None)
        self.use.setEnabled(bool(self.picks))
        for first, second in pairwise((self.again, *self.fields.stops, self.suggestions)):
            self.setTabOrder(first, second)
        self._light(0)

    def _light(self, index: int) -> None:
        picks = self.picks
        field = picks.elements(index) if picks and self._with_fields and picks.recipe.fields else []
        self.page.light(picks.entries if picks else [], field)

    def _say(self, message: str) -> None:
        show_problems(self._problem, [Problem(message, severity="warning")], boxed=True)

    def _finish(self) -> None:
        try:
            if self.picks:
                self.picked.emit(self.picks.settings())
                self.accept()
        except PipeloomError as error:
            self._say(str(error))
