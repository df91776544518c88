"""Chooses or stores a secret. Its value goes to the system's keyring, and only its name into the flow."""

from concurrent.futures import Future
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QLineEdit, QWidget

from pipeloom.engine.errors import PipeloomError, Problem, explain
from pipeloom.engine.services.secrets import Secrets
from pipeloom.studio.look.problems import show_problems
from pipeloom.studio.look.waiting import in_background
from pipeloom.studio.look.widgets import column, label


def placeholder(name: str) -> str:
    return f"{{{{ secrets.{name} }}}}" if name.isidentifier() else f'{{{{ secrets["{name}"] }}}}'


class SecretDialog(QDialog):
    """Once accepted, `name` is that of a secret that exists."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Use a secret")
        self.setMinimumWidth(420)
        self._secrets = Secrets()
        self._known: list[str] = []
        self._name = QComboBox(editable=True)
        self._name.setAccessibleName("Name")
        self._name.setCompleter(None)  # type: ignore[arg-type]  # it would turn a new name into an old one
        self._value = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self._value.setAccessibleName("Value")
        self.problem = label(kind="error box", wrap=True)
        self._buttons = buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self._store)
        buttons.rejected.connect(self.reject)
        about = "A password or key is kept in this computer's keyring. The flow holds only its name."
        parts = label("Name", "heading"), self._name, label("Value", "heading"), self._value
        self.setLayout(column(label(about, "muted", wrap=True), *parts, self.problem, None, buttons, margin=16))
        self._name.currentTextChanged.connect(self._named)
        self._named()
        # A keyring may ask for its password, or be slow to start.
        in_background(self, self._secrets.names, self._list)

    @property
    def name(self) -> str:
        return self._name.currentText().strip()

    def _named(self) -> None:
        self._value.setPlaceholderText("Stored already; type to replace it" if self.name in self._known else "")
        self.problem.hide()

    def _list(self, names: Future[list[str]]) -> None:
        self._known, typed = names.result(), self._name.currentText()
        self._name.addItems(self._known)
        self._name.setEditText(typed or self._name.currentText())

    def _store(self) -> None:
        self._allow_changes(False)
        in_background(self, partial(self._keep, self.name, self._value.text()), self._stored)

    def _keep(self, name: str, value: str) -> None:
        if not name:
            raise PipeloomError("Give it a name, such as shop_password.")
        if value or name not in self._secrets.names():
            self._secrets.set(name, value)

    def _stored(self, outcome: Future[None]) -> None:
        self._allow_changes(True)
        if error := outcome.exception():
            show_problems(self.problem, [Problem(explain(error))], boxed=True)
        elif self.isVisible():
            self.accept()

    def _allow_changes(self, allowed: bool) -> None:
        self._name.setEnabled(allowed)
        self._buttons.button(QDialogButtonBox.StandardButton.Ok).setEnabled(allowed)
