"""Makes docs/studio.png from a real window. Without a display: xvfb-run -s "-screen 0 2560x1600x24" python ..."""

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QDeadlineTimer, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from pipeloom.examples import FIRST_EXAMPLE, examples
from pipeloom.studio.app import open_window
from pipeloom.studio.look.theme import theme

PICTURE = Path(__file__).parents[1] / "docs" / "studio.png"
SELECTED = "no_adverts"


def wait_until(condition: Callable[[], object]) -> None:
    deadline = QDeadlineTimer(60_000)
    QTest.qWait(300)
    while not condition():
        if deadline.hasExpired():
            raise SystemExit("The preview did not arrive.")
        QTest.qWait(100)


def main() -> None:
    application = QApplication([])
    theme.follow_system("light")
    window = open_window(examples()[FIRST_EXAMPLE])
    window.resize(1280, 780)
    workspace = window.workspace
    workspace.document.select([SELECTED])
    wait_until(lambda: workspace.results.is_fresh and workspace.preview.items.rowCount())
    workspace.side.setSizes([262, 458])
    QTest.qWait(500)
    picture = window.grab().toImage().convertToFormat(QImage.Format.Format_RGB888, Qt.ImageConversionFlag.AvoidDither)
    if not picture.save(str(PICTURE), quality=0):
        raise SystemExit(f"{PICTURE} could not be written.")
    window.close()
    application.quit()


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        os.environ.update(PIPELOOM_HOME=home, QT_SCALE_FACTOR="1.5")
        main()
