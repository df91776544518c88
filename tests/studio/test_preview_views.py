"""The written output, the chart and pictures; copying and saving."""

import json
from base64 import b64encode

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QColor, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.studio.previewing import cell, chain, right_click
from tests.studio.user import FRUIT, LEFT, PLAIN, node


def png(colour):
    image, buffer = QImage(40, 30, QImage.Format.Format_RGB32), QBuffer()
    image.fill(QColor(colour))
    image.save(buffer, "png")
    return bytes(buffer.data().data())


def test_the_written_view_follows_the_nodes_settings_and_the_chosen_format(studio):
    user = chain(studio, rows=FRUIT, file=node("write_file", path="a.csv", separator=";"))
    user.push(user.banner.accept)
    user.settle()
    user.push(user.preview.switches["As written"])
    view = user.preview.views["As written"]
    user.until(lambda: view.text.toPlainText().startswith("name;n\napple;3"))
    view.format.setFocus()
    user.press("Up")
    user.until(lambda: view.text.toPlainText().startswith("["))
    assert json.loads(view.text.toPlainText()) == FRUIT["settings"]["items"]


def test_the_chart_shows_numbers_counts_and_ranges(studio):
    rows = [{"kind": "ab"[n % 4 == 0], "n": str(n)} for n in range(100)]
    user = chain(studio, rows=node("items", items=rows), top=node("limit", count=2))
    user.push(user.preview.switches["Chart"])
    chart = user.preview.views["Chart"]
    user.until(lambda: chart.bars == (("b", 0), ("a", 1)))
    user.select("rows")
    user.until(lambda: chart.bars[:2] == (("0 to under 10", 10), ("10 to under 20", 10)))
    chart.field.setFocus()
    user.press("Up")
    user.until(lambda: chart.bars == (("a", 75), ("b", 25)))
    chart.setFocus()
    user.press("Ctrl+C")
    user.until(lambda: QApplication.clipboard().text().split() == ["value", "items", "a", "75", "b", "25"])


def test_copy_and_save_give_whole_values_of_the_items_that_a_search_leaves(studio, tmp_path):
    rows = [{"name": "long", "text": "x" * 6000}, {"name": "short", "text": "y"}]
    user = chain(studio, rows=node("items", items=rows))
    viewport, point = cell(user, 0, "text")
    QTest.mouseClick(viewport, LEFT, PLAIN, point)
    user.press("Ctrl+C")
    user.until(lambda: QApplication.clipboard().text() == "x" * 6000)
    user.push(user.preview.finder)
    user.type("long")
    assert user.sees("name") == ["long"]

    def answer(dialog):
        dialog.findChild(type(user.preview.search), "fileNameEdit").setText(str(tmp_path / "kept.json"))
        dialog.accept()

    right_click(*cell(user, 0, "name"))
    user.answering(answer)
    user.pick("Save As…")
    user.until(lambda: user.preview.notice.text() == "Saved 1 item to kept.json.")
    assert json.loads((tmp_path / "kept.json").read_text()) == rows[:1]


def test_cards_show_pictures_from_named_hosts_and_data_but_no_file_or_other_private_host(studio, web, write):
    local = write("local.png", png("blue"))
    addresses = [
        web.page("/red.png", png("red")),
        "data:image/png;base64," + b64encode(png("lime")).decode(),
        web.page("/other.png", png("red")).replace("127.0.0.1", "localhost"),
        web.page("/huge.png", png("red") + bytes(6_000_000)),
        local.as_uri(),
        str(local),
    ]
    rows = [{"title": "Story", "summary": "text", "image": address} for address in addresses]
    user = chain(studio, rows=node("fetch_json", source=web.page("/rows", json.dumps(rows))))
    user.push(user.banner.accept)
    user.sees("title")
    pictures, keys = user.preview.views["Cards"].pictures, [user.preview.items.row(n).picture for n in range(6)]
    user.until(lambda: all(pictures.get(key) is not None for key in keys[:4]))
    assert [pictures.get(key).pixelColor(5, 5).name() for key in keys[:2]] == ["#ff0000", "#00ff00"]
    assert all(pictures.get(key).isNull() for key in keys[2:4]) and keys[4:] == [b"", b""]
    assert "/other.png" not in [request.path for request in web.requests]
