"""Chooses when a flow runs, and who is told when it fails."""

import shlex
from dataclasses import replace
from zoneinfo import available_timezones

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QLineEdit, QWidget

from pipeloom.engine.flow.model import Flow
from pipeloom.engine.flow.schedule import schedule_problems, zone_of
from pipeloom.exporting.timing import times_of
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.inspector.boxes.secrets import SecretDialog, placeholder
from pipeloom.studio.look.problems import show_problems
from pipeloom.studio.look.widgets import button, column, label, row

PRESETS = {
    "Never": "",
    "Every 15 minutes": "*/15 * * * *",
    "Every hour": "0 * * * *",
    "Every day at 07:00": "0 7 * * *",
    "Weekdays at 07:00": "0 7 * * mon-fri",
    "Mondays at 07:00": "0 7 * * mon",
    "The first of the month": "0 7 1 * *",
}
CUSTOM = "Custom"
TIMES_SHOWN = 4
Answer = QDialogButtonBox.StandardButton


class ScheduleDialog(QDialog):
    def __init__(self, document: FlowDocument, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Schedule")
        self._document, flow = document, document.flow
        self.preset = QComboBox()
        self.preset.addItems([*PRESETS, CUSTOM])
        self.cron = QLineEdit(flow.schedule, placeholderText="minute hour day month weekday")
        self.zone = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.zone.addItems(["", *sorted(available_timezones())])
        self.zone.setCurrentText(flow.timezone)
        if box := self.zone.lineEdit():
            box.setPlaceholderText("That of the machine that runs it")
        if completer := self.zone.completer():
            completer.setCompletionMode(completer.CompletionMode.PopupCompletion)
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.notify = QLineEdit(flow.notify, placeholderText="Nobody; or an address such as ntfys://my-topic")
        names = {self.preset: "When", self.cron: "Cron line", self.zone: "Time zone", self.notify: "Tell of failures"}
        for widget, name in names.items():
            widget.setAccessibleName(name)
        self.times = label(kind="muted box")
        self.times.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.times.setMinimumHeight(self.fontMetrics().lineSpacing() * (TIMES_SHOWN + 1) + 20)
        self.problem = label(wrap=True)
        self.buttons = QDialogButtonBox(Answer.Ok | Answer.Cancel)
        file = shlex.quote(document.path.name) if document.path else "FLOW"
        how = f"The studio does not run schedules. “pipeloom serve {file}” does, and so does an export."
        self.setLayout(
            column(
                *(label("When", "heading"), row(self.preset, self.cron), label("Time zone", "heading"), self.zone),
                *(self.times, label("Tell of failures", "heading")),
                row(self.notify, button("key-round", "Use a secret", self._ask_for_secret)),
                *(self.problem, label(how, "muted", wrap=True), None, self.buttons),
                margin=16,
            )
        )
        self.resize(520, 420)
        self.preset.textActivated.connect(self._choose)
        for signal in (self.cron.textChanged, self.zone.currentTextChanged, self.notify.textChanged):
            signal.connect(self._refresh)
        self.buttons.accepted.connect(self._apply)
        self.buttons.rejected.connect(self.reject)
        self._refresh()

    @property
    def _flow(self) -> Flow:
        schedule, zone = " ".join(self.cron.text().split()), self.zone.currentText().strip()
        return replace(self._document.flow, schedule=schedule, timezone=zone, notify=self.notify.text().strip())

    def _choose(self, name: str) -> None:
        if name == CUSTOM:
            self.cron.setFocus()
        else:
            self.cron.setText(PRESETS[name])

    def _ask_for_secret(self) -> None:
        dialog = SecretDialog(self)
        dialog.accepted.connect(lambda: self.notify.setText(placeholder(dialog.name)))
        dialog.open()

    def _refresh(self) -> None:
        flow = self._flow
        self.preset.setCurrentText(next((name for name, line in PRESETS.items() if line == flow.schedule), CUSTOM))
        problems = list(schedule_problems(flow))
        self.buttons.button(Answer.Ok).setEnabled(all(each.severity != "error" for each in problems))
        lines = [] if flow.schedule else ["It runs only when it is asked to."]
        if flow.schedule and all(each.setting == "notify" for each in problems):
            times = (each.astimezone(zone_of(flow)) for each in times_of(flow, TIMES_SHOWN))
            lines = ["Next runs", *(f"{each:%A} {each.day} {each:%B %Y at %H:%M %Z}" for each in times)]
        self.times.setText("\n".join(lines))
        show_problems(self.problem, problems, boxed=True)

    def _apply(self) -> None:
        self._document.edit("Change the schedule", self._flow)
        self.accept()
