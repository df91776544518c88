"""Finding one's way: the welcome page, the two palettes, the menus and the desktop's menu."""

import configparser
import json
import os
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from pipeloom.engine.declaring.library import library
from pipeloom.examples import examples
from pipeloom.studio.look.node_search import search_nodes
from pipeloom.studio.look.theme import RESOURCES, theme
from pipeloom.studio.window.preferences import preferences
from tests.studio.user import FRUIT, LEFT, node

PLUG_IN = '''
from pipeloom.engine import TEXT, node

@node.each(group=TEXT, keywords="loud")
def shout(item):
    """Say it louder."""
    return item
'''
PALETTE_LISTER = """
from PySide6.QtWidgets import QApplication
from pipeloom.studio.look.node_search import search_nodes
from pipeloom.studio.window.palette import Palette

application = QApplication([])
palette = Palette()
entry = next(each for each in map(palette.nodes.topLevelItem, range(200)) if each.text(0) == "Shout")
print(entry.isHidden(), "Say it louder." in entry.toolTip(0), search_nodes("loud")[0].name)
"""


def test_the_welcome_page_opens_every_example_and_each_previews_items(studio):
    user = studio()
    assert len(examples()) >= 12
    for name in examples():
        QTest.mouseClick(user.window.tabs, LEFT, pos=user.window.tabs.tabRect(0).center())
        user.push(user.window.welcome.cards[name])
        assert user.document.flow.path == examples()[name] and not user.document.awaited, name
        assert user.sees("title"), name
        problems = [str(each) for each in user.results.report.problems if each.severity != "note"]
        assert (user.results.report.state, problems) == ("done", []), name
        user.press("Ctrl+W")


def test_the_command_palette_adds_a_node_goes_to_one_and_gives_a_command(studio):
    user = studio({"rows": {**FRUIT, "label": "Orchard"}, "last": node("tail")}, [["rows", "last"]])

    def command(text):
        user.press("Ctrl+K")
        user.type(text)
        user.press("Return")
        user.come_back()

    command("orch")
    assert user.document.current == "rows"
    command("add limit")
    assert ("rows", "limit") in user.wires
    command("undo")
    assert list(user.flow.nodes) == ["rows", "last"]


@pytest.mark.parametrize(
    ("query", "first"),
    [("rss", "fetch_feed"), ("csv", "read_table"), ("filtre", "filter"), ("dedupe", "unique"), ("if", "if")],
)
def test_search_knows_other_words_and_slips(query, first):
    assert search_nodes(query)[0].name == first


def test_the_palette_folds_all_but_the_most_used_nodes(studio):
    assert all(map(library.get, json.loads((RESOURCES / "palette.json").read_bytes())))
    nodes = studio({}).window.node_palette.nodes
    [reader] = nodes.findItems("Read Lines", Qt.MatchFlag.MatchExactly)
    assert nodes.topLevelItem(1).text(0) == "Fetch Feed" and reader.isHidden()
    fold = nodes.findItems(" more", Qt.MatchFlag.MatchEndsWith)[0]
    QTest.mouseClick(nodes.viewport(), LEFT, pos=nodes.visualItemRect(fold).center())
    assert not reader.isHidden()


def test_a_plug_in_shows_in_the_palette(write, tmp_path, monkeypatch):
    write("site/loud.py", PLUG_IN)
    write("site/loud-1.0.dist-info/METADATA", "Name: loud\nVersion: 1.0\n")
    write("site/loud-1.0.dist-info/entry_points.txt", "[pipeloom.nodes]\nloud = loud\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    assert subprocess.check_output([sys.executable, "-c", PALETTE_LISTER], text=True) == "False True shout\n"


def test_no_two_commands_share_keys_and_help_lists_them(studio):
    user = studio({})
    keys = Counter(keys.toString() for action in user.window.commands.values() for keys in action.shortcuts())
    assert [each for each, count in keys.items() if count > 1] == []
    for command, expected in (("shortcuts", "Zoom to Fit"), ("about", "Lucide")):
        user.window.commands[command].trigger()
        dialog = QApplication.activeModalWidget()
        assert any(expected in each.text() for each in dialog.findChildren(QLabel))
        dialog.close()


def test_the_theme_follows_the_system_until_one_is_chosen(studio):
    user = studio({})
    [menu] = [each.menu() for bar in user.window.menus.in_bar for each in bar.actions() if each.text() == "&Theme"]
    system_turns = QApplication.styleHints().colorSchemeChanged.emit
    system_turns(Qt.ColorScheme.Dark)
    assert theme["panel"].lightness() < 80
    menu.popup(user.window.pos())
    user.pick("&Light")
    system_turns(Qt.ColorScheme.Dark)
    assert theme["panel"].lightness() > 200 and preferences().value("theme") == "light"
    theme.choose("system")


def test_the_window_fits_a_small_screen_with_many_tabs(studio):
    user = studio()
    for _ in range(12):
        user.window.files.new()
    user.window.resize(1280, 660)
    QApplication.processEvents()
    assert user.window.size().toTuple() == (1280, 660) and user.canvas.width() >= 500
    assert all(each.isVisible() for each in user.window.commands["save"].associatedObjects() if hasattr(each, "click"))


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are for Linux")
def test_the_menu_entry_starts_this_installation(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    subprocess.run([sys.executable, "-m", "pipeloom", "studio", "--add-to-menu"], check=True)
    (file := configparser.RawConfigParser()).read(tmp_path / "applications" / "pipeloom.desktop")
    entry = file["Desktop Entry"]
    assert Path(entry["Icon"]).is_file()
    assert "Open the studio" in subprocess.check_output(shlex.split(entry["Exec"].replace("%f", "--help")), text=True)
