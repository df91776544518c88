"""Chooses or stores a secret. Its value goes to the system's keyring, and only its name into the flow."""

import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QLineEdit, QWidget

from pipeloom.engine.errors import PipeloomError, Problem
from pipeloom.engine.services.secrets import Secrets
from pipeloom.studio.look.widgets import column, label, show_problems

NAME = re.compile(r"[A-Za-z0-9_.-]+")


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
        self._known = self._secrets.names()
        self._name = QComboBox(editable=True)
        self._name.setAccessibleName("Name")
        self._name.setCompleter(None)  # type: ignore[arg-type]  # it would turn a new name into an old one
        self._name.addItems(self._known)
        self._value = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self._value.setAccessibleName("Value")
        self._problem = label(kind="error box", wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self._store)
        buttons.rejected.connect(self.reject)
        about = "A password or key is kept in this computer's keyring. The flow holds only its name."
        parts = label("Name", "heading"), self._name, label("Value", "heading"), self._value
        self.setLayout(column(label(about, "muted", wrap=True), *parts, self._problem, None, buttons, margin=16))
        self._name.currentTextChanged.connect(self._named)
        self._named()

    @property
    def name(self) -> str:
        return self._name.currentText().strip()

    def _named(self) -> None:
        self._value.setPlaceholderText("Stored already; type to replace it" if self.name in self._known else "")
        self._problem.hide()

    def _store(self) -> None:
        try:
            if not NAME.fullmatch(self.name):
                raise PipeloomError("Give it a name of letters and digits, such as shop_password.")
            if self._value.text() or self.name not in self._known:
                self._secrets.set(self.name, self._value.text())
        except PipeloomError as error:
            show_problems(self._problem, [Problem(str(error))], boxed=True)
        else:
            self.accept()
