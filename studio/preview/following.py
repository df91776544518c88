"""The line that tells what became of the followed item, and the search that finds one anywhere."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from pipeloom.engine.fields import shorten
from pipeloom.studio.look.widgets import button, label, row
from pipeloom.studio.preview.child import tracing
from pipeloom.studio.preview.child.tracing import Followed, Trace
from pipeloom.studio.preview.messages import Place, Slice
from pipeloom.studio.preview.results import Results


class FollowBar(QFrame):
    end_wanted = Signal(Slice)
    """The slice in which the followed item ends up should be shown."""

    def __init__(self, results: Results) -> None:
        super().__init__()
        self._results = results
        self._search = ""
        self._found: list[Followed] = []
        self._at = 0
        self._is_going = False
        self.setProperty("kind", "following")
        self.story = label(wrap=True)
        self.next = button("chevron-right", "Follow the next match", self._follow_next, "small")
        self.go = button("crosshair", "Go to where it ends up", self._go, "small")
        self.stop = button("x", "Stop following", self.end, "small")
        layout = row(self.story, self.next, self.go, self.stop, spacing=4)
        layout.setContentsMargins(14, 6, 10, 6)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        results.trace_changed.connect(self._refresh)
        self.hide()

    def follow(self, place: Place) -> None:
        self._search, self._found = "", []
        self._results.ask(tracing.followed_at, place, then=self._results.follow)

    def search(self, text: str) -> None:
        """Follow the first item anywhere that holds the text; asked again, the next."""
        if text.strip():
            self._results.ask_when_fresh(tracing.find, text, then=partial(self._take, text))

    def end(self) -> None:
        self._search, self._found = "", []
        self._results.follow(None)

    def _take(self, text: str, found: list[Followed]) -> None:
        if (text, found) != (self._search, self._found):
            self._search, self._found, self._at = text, found, -1
        self._follow_next()

    def _follow_next(self) -> None:
        self._at = (self._at + 1) % (len(self._found) or 1)
        self._is_going = bool(self._found)
        self._results.follow(self._found[self._at] if self._found else None)

    def _go(self) -> None:
        if (trace := self._results.trace) and trace.end:
            self.end_wanted.emit(trace.end)

    def _refresh(self) -> None:
        trace, is_fruitless = self._results.trace, bool(self._search and not self._found)
        self.setVisible(bool(trace) or is_fruitless)
        self.next.setVisible(len(self._found) > 1)
        self.go.setVisible(bool(trace))
        if trace:
            more = "+" if len(self._found) == tracing.MOST_FOUND else ""
            match = f"  ({self._at + 1} of {len(self._found)}{more})" if len(self._found) > 1 else ""
            self.story.setText(self._story(trace) + match)
        elif is_fruitless:
            self.story.setText(f"No item anywhere in the flow has {shorten(self._search)}.")
        if self._is_going:
            self._is_going = False
            self._go()

    def _story(self, trace: Trace) -> str:
        document = self._results.document
        names = {id: document.name_of(id) for id in trace.marks if id in document.flow.nodes}
        changers = [name for id, name in names.items() if trace.marks[id] == "changed"]
        events = []
        if changers:
            events.append(f"is changed by {', '.join(changers[:3])}{' and more' if changers[3:] else ''}")
        for id, name in names.items():
            if trace.marks[id] in ("dropped", "failed") and len(events) < 3:
                verb = "is dropped by" if trace.marks[id] == "dropped" else "fails in"
                reason = trace.reasons[id][:160]
                events.append(f"{verb} {name} ({reason})" if reason else f"{verb} {name}")
        if trace.end and trace.end.side != "dropped" and trace.end.node in names:
            events.append(f"{'reaches' if trace.end.side == 'out' else 'goes into'} {names[trace.end.node]}")
        return f"{shorten(trace.followed.headline)} {' and '.join(events)}."
