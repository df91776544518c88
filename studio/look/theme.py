"""The colours in use, by role, and the style sheet made from them."""

import json
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from pipeloom import resources

RESOURCES = Path(resources.__file__).parent
PALETTE = {
    "panel": ("Window", "Base"),
    "card": ("Button", "ToolTipBase"),
    "sunken": ("AlternateBase",),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "faint": ("PlaceholderText",),
    "accent": ("Highlight", "Link", "Accent"),
    "on_accent": ("HighlightedText",),
}


class Theme(QObject):
    """`theme["accent"]` is a colour. Read it when painting; whoever keeps one listens to `changed`."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._colours: dict[str, QColor] = {}
        self.choice = "system"

    def __getitem__(self, role: str) -> QColor:
        """A role's colour. A literal such as "#d9730d" stands for itself."""
        return QColor(self._colours.get(role, role))

    def use(self, name: str) -> None:
        """Dress the whole program in one of the themes in resources/themes."""
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        folder = RESOURCES / "themes"
        colours = json.loads((folder / f"{name}.json").read_bytes())
        self._colours = {role: QColor(colour) for role, colour in colours.items()}
        palette = QPalette(self["card"], self["panel"])
        for role, uses in PALETTE.items():
            for use in uses:
                palette.setColor(QPalette.ColorRole[use], self[role])
        for use in PALETTE["text"]:
            palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[use], self["faint"])
        application.setPalette(palette)
        sheet = Template((folder / "studio.qss").read_text(encoding="utf-8"))
        application.setStyleSheet(sheet.substitute(colours, folder=folder.as_posix()))
        self.changed.emit()

    def follow_system(self, choice: str = "system") -> None:
        """Start dressing the program. The system's scheme counts for as long as the choice is "system"."""
        QApplication.setStyle("Fusion")
        QApplication.styleHints().colorSchemeChanged.connect(self._use_scheme)
        self.choose(choice)

    def choose(self, choice: str) -> None:
        self.choice = choice if choice in ("light", "dark") else "system"
        self._use_scheme(QApplication.styleHints().colorScheme())

    def _use_scheme(self, scheme: Qt.ColorScheme) -> None:
        system = "dark" if scheme == Qt.ColorScheme.Dark else "light"
        self.use(system if self.choice == "system" else self.choice)


def font(pixels: int, bold: bool = False) -> QFont:
    """The program's font at a fixed size, for what is painted into a fixed space."""
    sized = QApplication.font()
    sized.setPixelSize(pixels)
    sized.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return sized


def code_font() -> QFont:
    fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    fixed.setPixelSize(12)
    return fixed


theme = Theme()
