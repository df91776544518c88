"""One open flow, with its undo history and selection. Every view follows it, and changes it through `edit`."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

import pipeloom.nodes  # noqa: F401  (fills the library)
from pipeloom import resources
from pipeloom.engine.addresses import path_from
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.declaring.library import library
from pipeloom.engine.errors import PipeloomError, Problem
from pipeloom.engine.flow.file import load_flow, save_flow
from pipeloom.engine.flow.model import Flow, Wire
from pipeloom.studio.document.layout.notes import notes_of
from pipeloom.studio.document.layout.places import placed
from pipeloom.studio.document.relocating import copy_data, relocated
from pipeloom.studio.document.settings import labelled
from pipeloom.studio.document.trust import Trust
from pipeloom.studio.look.problems import sentence


class FlowDocument(QObject):
    changed = Signal()
    """The flow is another, if only in its layout."""
    logic_changed = Signal()
    """What the flow does, or may do, has changed. Comes after `changed`."""
    selection_changed = Signal()
    saved = Signal()
    takes_items = False
    """Whether it is shown as a sub-flow, whose open input gets items from the flow around it."""

    def __init__(self, flow: Flow | None = None) -> None:
        super().__init__()
        self.flow = placed(flow or Flow(id=uuid4().hex), {})
        self.plan = make_plan(self.flow)
        self.history = QUndoStack(self)
        self.selection: tuple[str, ...] = ()
        self.selected_wires: tuple[Wire, ...] = ()
        self.selected_notes: tuple[str, ...] = ()
        self._data_folder: Path | None = None
        """Where a bundled example's data was copied to."""
        self.is_half_typed = False
        """Whether the last edit was a keystroke in an address, which should not be fetched letter by letter."""
        self.trust = Trust(self.flow, own=self.path is None)
        self.awaited = self.trust.awaited(self.flow)
        """What the user must agree to before anything runs."""

    @classmethod
    def open(cls, path: Path) -> "FlowDocument":
        return cls(load_flow(path))

    @property
    def path(self) -> Path | None:
        """The file that Save writes: none for a new flow or a bundled example."""
        return self.flow.path if _has_home(self.flow) else None

    @property
    def title(self) -> str:
        return self.flow.path.name if self.flow.path else self.flow.name or "Untitled"

    @property
    def is_modified(self) -> bool:
        return not self.history.isClean()

    @property
    def current(self) -> str | None:
        """The selected node, if there is exactly one."""
        return self.selection[0] if len(self.selection) == 1 else None

    def name_of(self, id: str) -> str:
        """What the node's card is headed."""
        node = self.flow.nodes[id]
        node_type = library.type_of(node)
        return node.label or (node_type.title if node_type else node.type)

    def wording_of(self, problem: Problem) -> str:
        """A problem as it reads away from its node, with the names that the card and the form have."""
        id, *inner = problem.node.split("/")
        place = " › ".join([self.name_of(id) if id in self.flow.nodes else id, *inner])
        text = sentence(labelled(self.flow, problem))[:400]
        return f"{place}: {text}" if place else text

    def path_to(self, file: Path) -> str:
        """How the flow names a file."""
        return path_from(self.path.parent.resolve() if self.path else None, file.resolve())

    def edit(self, text: str, flow: Flow, *, merge: Hashable = None, half_typed: bool = False) -> None:
        """Make `flow` the document's, as one step to undo. Edits in a row with the same `merge` are one step."""
        if _differ(flow, self.flow):
            self.history.push(_Edit(self, text, flow, merge, half_typed))

    def select(self, ids: Iterable[str] = (), wires: Iterable[Wire] = (), notes: Iterable[str] = ()) -> None:
        chosen = (
            tuple(id for id in dict.fromkeys(ids) if id in self.flow.nodes),
            tuple(wire for wire in dict.fromkeys(wires) if wire in self.flow.wires),
            tuple(id for id in dict.fromkeys(notes) if id in notes_of(self.flow)),
        )
        if chosen != (self.selection, self.selected_wires, self.selected_notes):
            self.selection, self.selected_wires, self.selected_notes = chosen
            self.selection_changed.emit()

    def take_items(self) -> None:
        if not self.takes_items:
            self.takes_items = True
            self.recheck()

    def recheck(self) -> None:
        """For when something that the flow depends on has changed, such as the file of a sub-flow."""
        self._show(replace(self.flow, nodes=dict(self.flow.nodes)))

    def accept_trust(self) -> None:
        if not set(self.trust.awaited(self.flow)) <= set(self.awaited):  # a sub-flow's file changed after it was listed
            self.recheck()
            return
        self.trust.accept(self.flow)
        self.awaited = []
        self.logic_changed.emit()

    def save(self, path: Path) -> None:
        path = path.absolute()
        if is_bundled(path):
            raise PipeloomError("The bundled examples cannot be changed. Choose another folder.")
        if self.flow.path and not self.path:
            self._data_folder = copy_data(self.flow, path)
        flow = self._relocated(self.flow, path)
        if not self.path:
            # A file that has no id keeps its state by its path, so only a flow's first file gets one.
            flow = replace(flow, id=flow.id or uuid4().hex)
        save_flow(flow, path)
        self.trust.record(self.flow, flow)
        self._show(flow)
        self.history.setClean()
        self.saved.emit()

    def _relocated(self, flow: Flow, path: Path) -> Flow:
        if _has_home(flow):
            return relocated(flow, path, only_existing=False)
        if flow.path and self._data_folder:
            flow = replace(flow, path=self._data_folder / flow.path.name)
        return relocated(flow, path, only_existing=True)

    def _restore(self, flow: Flow, half_typed: bool = False) -> None:
        """Go to a flow from the history, which may date from before a Save As."""
        if self.flow.path and flow.path != self.flow.path:
            flow = replace(self._relocated(flow, self.flow.path), id=self.flow.id)
        self._show(flow, half_typed)

    def _show(self, flow: Flow, half_typed: bool = False) -> None:
        old, self.flow, self.is_half_typed = self.flow, flow, half_typed
        is_new_logic = flow.nodes is not old.nodes or flow.wires != old.wires or flow.path != old.path
        if is_new_logic:
            self.plan = make_plan(flow, takes_items=self.takes_items)
            self.awaited = self.trust.awaited(flow)
        self.select(self.selection, self.selected_wires, self.selected_notes)
        self.changed.emit()
        if is_new_logic:
            self.logic_changed.emit()


def is_bundled(path: Path) -> bool:
    return path.resolve().is_relative_to(Path(resources.__file__).parent.resolve())


def _has_home(flow: Flow) -> bool:
    return flow.path is not None and not is_bundled(flow.path)


def _differ(one: Flow, other: Flow) -> bool:
    """Equality alone takes 1 for true, and overlooks the order of keys."""
    return one != other or any(
        repr(node) != repr(other.nodes[id]) for id, node in one.nodes.items() if node is not other.nodes[id]
    )


class _Edit(QUndoCommand):
    def __init__(self, document: FlowDocument, text: str, after: Flow, merge: Hashable, half_typed: bool) -> None:
        super().__init__(text)
        self._document, self._merge, self._half_typed = document, merge, half_typed
        self._before, self._after = document.flow, after

    def id(self) -> int:
        return -1 if self._merge is None else 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _Edit) or other._merge != self._merge:
            return False
        self._after = other._after
        self.setObsolete(not _differ(self._before, self._after))
        return True

    def redo(self) -> None:
        self._document._restore(self._after, self._half_typed)
        self._half_typed = False

    def undo(self) -> None:
        self._document._restore(self._before)
