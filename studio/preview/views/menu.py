"""What can be done with the items in view: build from them, follow, copy and save."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QMenu, QWidget

from pipeloom.engine.fields import ABSENT, shorten
from pipeloom.nodes.machinery.values.comparing import is_missing
from pipeloom.nodes.machinery.writing.formats import extension_of
from pipeloom.studio.look.icons import icon
from pipeloom.studio.look.widgets import counted, menu_text, popup_menu
from pipeloom.studio.preview.child import exporting, listing
from pipeloom.studio.preview.messages import Place, Slice
from pipeloom.studio.preview.showing import LONGEST_TEXT, shown
from pipeloom.studio.preview.views import shaping
from pipeloom.studio.preview.views.model import ItemModel
from pipeloom.studio.preview.views.view import Pick, Takeaway

PARTS_OFFERED = 4
SAVED_AS = ("csv", "xlsx", "json", "jsonl", "rss", "atom", "html")


class ItemMenu(QObject):
    said = Signal(str)
    follow_wanted = Signal(Place)

    def __init__(self, items: ItemModel, parent: QWidget) -> None:
        super().__init__(parent)
        self._items, self._results, self._widget = items, items.results, parent

    def show(self, pick: Pick, takeaway: Takeaway, where: QPoint, copy: Callable[[], None] | None) -> None:
        """`copy` copies what was picked."""
        if (slice := self._items.slice) is None:
            return
        menu = popup_menu(self._widget)
        step = self._results.document.plan.steps.get(slice.node)
        if pick.field and slice.side != "dropped" and step and not (step.gives_value and slice.side == "out"):
            self._offer_building(menu, slice, pick)
        if pick.place:
            _add(menu, "route", "Follow This Item", partial(self.follow_wanted.emit, pick.place))
        if copy:
            _add(menu, "copy", "Copy", copy)
        _add(menu, "copy", "Copy All", partial(self.copy_all, takeaway))
        _add(menu, "download", "Save As…", partial(self.save, takeaway))
        menu.popup(where)

    def copy(self, pick: Pick) -> None:
        self._results.ask(listing.text_at, pick.place, pick.field, then=_to_clipboard, failed=self.said.emit)

    def copy_all(self, takeaway: Takeaway) -> None:
        def take(copied: tuple[str, int]) -> None:
            _to_clipboard(copied[0])
            self.said.emit(f"Copied {counted(copied[1], 'row' if takeaway.charted else 'item')}{partly}.")

        slice, partly = self._items.slice, self._partly()
        self._results.ask(exporting.copied, slice, takeaway.copied, takeaway.charted, then=take, failed=self.said.emit)

    def save(self, takeaway: Takeaway) -> None:
        if (slice := self._items.slice) is None:
            return
        formats = {f"{each} (*{extension_of(each)})": each for each in (takeaway.saved, *SAVED_AS)}
        path, partly = self._results.document.path, self._partly()
        dialog = QFileDialog(self._widget, "Save the items", str(path.parent if path else Path.home()))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setNameFilters(list(formats))
        dialog.setDefaultSuffix(extension_of(takeaway.saved))
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(extension_of(formats[chosen])))
        dialog.selectFile(slice.node)
        if dialog.exec():
            target, format = dialog.selectedFiles()[0], formats.get(dialog.selectedNameFilter(), takeaway.saved)
            noun = "row" if takeaway.charted else "item"
            self._results.ask_when_fresh(
                exporting.save,
                *(slice, format, takeaway.charted, target),
                then=lambda count: self.said.emit(f"Saved {counted(count, noun)} to {Path(target).name}{partly}."),
                failed=self.said.emit,
            )
        dialog.deleteLater()

    def _partly(self) -> str:
        results, slice = self._results, self._items.slice
        is_whole = slice and results.keeps_all(slice.node) and slice.node not in results.report.cut_off
        return "" if is_whole and results.is_fresh else ": the preview holds only the start"

    def _offer_building(self, menu: QMenu, slice: Slice, pick: Pick) -> None:
        field, name = pick.field, shorten(pick.field, 24)

        def offer(sign: str, text: str, change: shaping.Change) -> None:
            _add(menu, sign, text, partial(self._build, slice, text, change))

        for alike, sign, verb in ((True, "filter", "Keep"), (False, "funnel-x", "Drop")):
            for value in _comparable(pick.value):
                state = "missing" if is_missing(value) else shorten(shown(value), 28)
                offer(sign, f"{verb} Items Where {name} Is {state}", shaping.keeping(field, value, alike=alike))
        menu.addSeparator()
        offer("arrow-down-a-z", f"Sort by {name}", shaping.sorting(field, descending=False))
        offer("arrow-down-z-a", f"Sort by {name}, Descending", shaping.sorting(field, descending=True))
        _add(menu, "pencil", f"Rename {name}…", partial(self._rename, slice, field))
        offer("eraser", f"Drop the Field {name}", shaping.dropping(field))
        menu.addSeparator()

    def _rename(self, slice: Slice, field: str) -> None:
        name, is_given = QInputDialog.getText(self._widget, "Rename the field", "New name:", text=field)
        if not is_given or (name := name.strip()) in ("", field):
            return
        if name in self._items.fields:
            self.said.emit(f"There is already a field {shorten(name)}. Drop or rename that one first.")
        else:
            self._build(slice, f"Rename {shorten(field, 24)}", shaping.renaming(field, name))

    def _build(self, slice: Slice, text: str, change: shaping.Change) -> None:
        document = self._results.document
        if slice.node in document.plan.steps:
            flow, id = shaping.applied(document.flow, document.plan, slice, change)
            document.edit(text, flow)
            document.select([id])


def _comparable(value: Any) -> list[Any]:
    """A list is alike in any of its parts. A text that was cut short for showing would match nothing."""
    parts = value[:PARTS_OFFERED] if isinstance(value, list) and value else [value]
    whole = (part for part in parts if not (isinstance(part, str) and len(part) > LONGEST_TEXT))
    return [part for part in whole if part is not ABSENT and not (part and isinstance(part, dict | list))]


def _add(menu: QMenu, sign: str, text: str, act: Callable[[], object]) -> None:
    menu.addAction(icon(sign), menu_text(text)).triggered.connect(lambda: act())


def _to_clipboard(text: str) -> None:
    QApplication.clipboard().setText(text)
