"""What comes onto the canvas from outside, by paste or drop: nodes as text, URLs and files."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QObject, QPointF
from PySide6.QtWidgets import QApplication

from pipeloom.engine.addresses import Named, host_of, locate
from pipeloom.engine.declaring.library import library
from pipeloom.engine.errors import InvalidFlow, PipeloomError, explain
from pipeloom.engine.flow.file import SUFFIX
from pipeloom.engine.flow.model import Flow
from pipeloom.studio.canvas.scene.cards import HALF_CARD
from pipeloom.studio.canvas.scene.wires import Pill
from pipeloom.studio.document.clipping import extent, inserted, part_in, part_of, text_of
from pipeloom.studio.document.edits import add_node
from pipeloom.studio.document.layout.notes import notes_of
from pipeloom.studio.document.layout.places import free_place
from pipeloom.studio.document.recognising import A_FLOW, reader_for
from pipeloom.studio.document.settings import set_setting
from pipeloom.studio.look.waiting import in_background

if TYPE_CHECKING:
    from pipeloom.studio.canvas.canvas import Canvas

MOST_ADDRESSES = 20
LONGEST_TEXT = 5_000_000
MOST_NODES = 2000


class Receiver(QObject):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._canvas, self._document = canvas, canvas.document
        self._own_text = ""
        """What was last copied here, if all of it was the user's own."""
        self.waiting: list[Pill] = []
        """What stands in for the addresses that are being looked at."""

    def copy(self) -> None:
        part = self._selected()
        QApplication.clipboard().setText(text := text_of(part))
        self._own_text = text if self._is_own(part) else ""

    def duplicate(self) -> None:
        part = self._selected()
        left, top, _, _ = extent(part)
        shift = 0 if part.nodes else 24  # cards move aside by themselves, but notes do not
        self._insert("Duplicate", part, QPointF(left + shift, top + shift), self._is_own(part))

    def paste(self) -> None:
        self.take(QApplication.clipboard().mimeData(), self._canvas.landing())

    def take(self, data: QMimeData | None, place: QPointF) -> None:
        """`place` is the middle of the first card."""
        text = data.text().lstrip("\ufeff").strip() if data else ""
        urls = [url.toLocalFile() or url.toString() for url in data.urls()] if data else []
        if len(text) > LONGEST_TEXT:
            self._refuse(f"That is more than {LONGEST_TEXT:,} characters, too much for a flow.")
        elif not urls and text.startswith("{"):
            self._take_flow(text, place)
        else:
            self._take_addresses([_address(line) for line in urls or text.splitlines() if line.strip()], place)

    def _take_addresses(self, addresses: list[str], place: QPointF) -> None:
        if not (addresses and all(addresses)):
            self._refuse("The canvas takes nodes, a flow's text, a web address or a file. That was none of them.")
        elif len(addresses) > MOST_ADDRESSES:
            self._refuse(f"That is more than {MOST_ADDRESSES} addresses. Save them as a file, and drop that.")
        else:
            self._look_at(addresses, place)

    def _selected(self) -> Flow:
        return part_of(self._document.flow, self._document.selection, self._document.selected_notes)

    def _is_own(self, part: Flow) -> bool:
        return self._document.trust.pasted.isdisjoint(part.nodes)

    def _refuse(self, why: str) -> None:
        self._canvas.refused.emit(why)

    def _take_flow(self, text: str, place: QPointF) -> None:
        try:
            part = part_in(text, self._document.path)
        except InvalidFlow as error:
            return self._refuse(f"That text cannot be pasted: {error.problems[0]}")
        if len(part.nodes) > MOST_NODES:
            self._refuse(f"That flow has more than {MOST_NODES:,} nodes. Open it as a file instead.")
        elif part.nodes or notes_of(part):
            self._insert("Paste", part, place - HALF_CARD, text == self._own_text.strip())
        else:
            self._refuse("That flow is empty.")

    def _insert(self, step: str, part: Flow, corner: QPointF, is_own: bool) -> None:
        document = self._document
        flow, ids, notes = inserted(
            document.flow, replace(part, path=None), (corner.x(), corner.y()), taken=document.trust.pasted
        )
        if not is_own:
            document.trust.distrust(ids.values())
        document.edit(step, flow)
        document.select(ids.values(), notes=notes)
        self._canvas.reveal_selection()

    def _look_at(self, addresses: list[str], place: QPointF) -> None:
        for address in [each for each in addresses if each.endswith(SUFFIX) and not host_of(each)]:
            addresses.remove(address)
            self._canvas.open_wanted.emit(Path(address))
        if addresses:
            pill = Pill()
            pill.show_text(f"Looking at {(host_of(addresses[0]) or Path(addresses[0]).name)[:60]}…", "accent")
            pill.setPos(place)
            pill.setZValue(5)
            self._canvas.scene().addItem(pill)
            self.waiting.append(pill)
            in_background(self, partial(_readers, addresses), lambda done: self._add_sources(pill, done.result()))

    def _add_sources(self, pill: Pill, found: dict[str, str | Exception]) -> None:
        document = self._document
        self.waiting.remove(pill)
        corner = self._canvas.aligned(pill.pos() - HALF_CARD)
        self._canvas.scene().removeItem(pill)
        flow, ids, refusals = document.flow, [], []
        for address, reader in found.items():
            if reader == A_FLOW:
                self._canvas.open_wanted.emit(Path(address))
            elif isinstance(reader, str) and (node_type := library.get(reader)):
                flow, id = add_node(flow, node_type, free_place(flow, (corner.x(), corner.y())))
                name, shape = next(iter(node_type.shape.parts.items()))
                written = address if host_of(address) else document.path_to(Path(address))
                flow = set_setting(flow, id, (name,), [written] if shape.kind == "list" else written)
                ids.append(id)
            else:
                why = reader if isinstance(reader, Exception) else PipeloomError(f"{reader} is not installed")
                refusals.append(f"{Path(address).name} cannot be read: {explain(why)}.")
        if ids:
            document.edit("Add source", flow)
            document.select(ids)
            self._canvas.reveal_selection()
        if refusals:
            self._refuse(" ".join(refusals))


def _readers(addresses: list[str]) -> dict[str, str | Exception]:
    found: dict[str, str | Exception] = {}
    for address in addresses:
        try:
            found[address] = reader_for(address)
        except Exception as error:  # whatever it is, the other addresses still count
            found[address] = error
    return found


def _address(line: str) -> str:
    """A line as a URL or a file's full path; empty if it is neither."""
    text = line.strip().strip("\"'<>")
    if text.startswith(("feed://", "www.")):
        text = "https://" + text.removeprefix("feed://")
    if host_of(text):
        return text if len(text.split()) == 1 else text.replace(" ", "%20")
    path = str(locate(Named(text), Path())) if text.startswith("file:") else text
    path = os.path.expanduser(path) if "\0" not in path else ""
    return path if os.path.isabs(path) and os.path.exists(path) else ""
