"""What is copied, pasted and dropped on the canvas."""

import json
import threading

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from pipeloom.engine.errors import PipeloomError
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.document.recognising import A_FLOW, reader_for
from tests.studio.user import FRUIT, LEFT, PLAIN, node

FEED = "<rss><channel><item><title>Tides</title></item></channel></rss>"
SAVING = {"nodes": {"rows": FRUIT, "save": node("write_file", path="out.csv")}, "wires": [["rows", "save"]]}


@pytest.fixture(autouse=True)
def clipboard(qapp):
    yield
    QApplication.clipboard().clear()


def paste(user, text):
    QApplication.clipboard().setText(text if isinstance(text, str) else json.dumps({"pipeloom": 1, **text}))
    user.press("Ctrl+V")


def drop(user, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(QPointF(200, 200), Qt.DropAction.CopyAction, data, LEFT, PLAIN)
        QApplication.sendEvent(user.canvas.viewport(), event)
    user.until(lambda: not user.canvas.receiver.waiting)


@pytest.mark.parametrize(
    ("content", "reader"),
    [
        (FEED, "fetch_feed"),
        (('<?xml version="1.0"?><!-- <html> --><a:feed xmlns:a="x"/>').encode("utf-16"), "fetch_feed"),
        ('{"version": "https://jsonfeed.org/version/1.1", "items": []}', "fetch_feed"),
        ('<!DOCTYPE html><link rel="alternate" type="application/rss+xml" href="https://a.example/f">', "fetch_feed"),
        ("<!doctype html><html><p>No feed here", "page_to_feed"),
        ('\ufeff [{"a": 1}]', "fetch_json"),
        ('{"a": 1}\n{"a": 2}\n', "fetch_json"),
        ('<?xml version="1.0"?>\n<opml version="2.0"/>', "read_opml"),
        ('<!DOCTYPE goods [<!ENTITY a "b">]><goods><good/></goods>', "read_xml"),
        ("Towns served\n\ntown;zip\nKöln;50667\nBonn;53111\n".encode("cp1252"), "read_table"),
        ("a\tb\n1\t2\n".encode("utf-16"), "read_table"),
        ("Calm, then rain.\nWind, then sun.\n", "read_lines"),
        ("[12:00] started\n[12:01] done\n", "read_lines"),
        ("", "read_lines"),
    ],
)
def test_the_content_decides_which_source_reads_it(write, web, content, reader):
    assert reader_for(str(write("unnamed", content))) == reader_for(web.page("/unnamed", content)) == reader


def test_what_has_no_content_to_go_by(write, web, tmp_path):
    assert reader_for(web.url + "/gone.csv") == "read_table" and reader_for(str(tmp_path)) == "list_files"
    assert reader_for(str(write("flow.json", '{"pipeloom": 1}'))) == A_FLOW
    with pytest.raises(PipeloomError, match="not a feed"):
        reader_for(str(write("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\r")))


def test_a_pasted_url_becomes_a_source_while_the_window_goes_on(studio, web):
    user, go = studio({}), threading.Event()
    paste(user, web.route("/news", lambda request: go.wait(60) and request.reply(FEED)) + "\n")
    user.until(lambda: web.requests)
    assert user.canvas.receiver.waiting and not user.flow.nodes
    go.set()
    user.until(lambda: user.flow.nodes)
    assert user.sees("title") == ["Tides"] and not user.document.awaited


def test_a_pasted_page_with_no_feed_becomes_one(studio, web):
    titles = [f"Notice number {number} from the harbour office" for number in range(5)]
    entries = "".join(f'<article><h2><a href="/{n}">{title}</a></h2></article>' for n, title in enumerate(titles))
    user = studio({})
    paste(user, web.page("/notices", f"<!doctype html><html><body><main>{entries}</main></body></html>"))
    user.until(lambda: user.flow.nodes)
    assert list(user.flow.nodes) == ["page_to_feed"] and user.sees("title") == titles


def test_dropped_files_become_sources_and_a_flow_file_opens(studio, write):
    user = studio({})
    drop(user, write("data/towns.csv", "town,zip\nBonn,53111\n"), write("a.png", b"\x89PNG\0\0"))
    assert user.flow.nodes["read_table"].settings == {"source": "data/towns.csv"}
    assert "a.png cannot be read" in user.window.status.text() and user.sees("town") == ["Bonn"]
    drop(user, other := write("other.flow.json", '{"pipeloom": 1}'))
    user.until(lambda: user.document.path == other)


def test_a_pasted_file_url_is_decoded(studio, write):
    user = studio({})
    paste(user, write("my towns.csv", "town,zip\nBonn,53111\n").as_uri())
    user.until(lambda: user.flow.nodes)
    assert user.flow.nodes["read_table"].settings == {"source": "my towns.csv"}


def test_nodes_pasted_in_another_window_read_the_same_files(studio, write):
    write("rows.csv", "n,m\n1,2\n")
    first = studio({"rows": node("read_table", source="rows.csv"), "top": node("limit")}, [["rows", "top"]])
    first.press("Ctrl+A")
    first.press("Ctrl+X")
    second = studio(write("deeper/b.flow.json", json.dumps({"pipeloom": 1, "nodes": {"rows": FRUIT}})))
    second.press("Ctrl+V")
    assert not first.flow.nodes and second.wires == [("rows_2", "top")]
    assert second.flow.nodes["rows_2"].settings == {"source": "../rows.csv"}
    assert not second.card("rows").area.intersects(second.card("rows_2").area)
    second.push(second.banner.accept)
    second.select("top")
    assert second.sees("m") == ["2"]


@pytest.mark.parametrize(
    "text",
    ["", "42", "{", "hello there", '{"a": 1}', '{"pipeloom": 1}', '{"pipeloom": 1, "nodes": {"a": 1}}', "/no/such"],
)
def test_rubbish_is_refused_calmly(studio, text):
    user = studio({"rows": FRUIT})
    paste(user, text)
    assert user.window.status.text() and not user.document.is_modified


def test_pasted_nodes_stay_untrusted_however_they_are_handled(studio):
    user = studio({})
    user.document.accept_trust()
    paste(user, SAVING)
    for keys in (
        "Ctrl+D",
        "Ctrl+A",
        "Ctrl+X",
        "Ctrl+V",
        "Ctrl+Z",
        "Ctrl+Z",
        "Ctrl+A",
        "Ctrl+G",
        "Ctrl+Shift+G",
        "Ctrl+S",
    ):
        user.press(keys)
        assert not user.flow.nodes or (user.document.awaited and not user.document.trust.covers(user.flow)), keys
    assert FlowDocument.open(user.document.path).awaited
    user.push(user.banner.accept)
    assert not user.document.awaited and user.document.trust.covers(user.flow)


def test_a_pasted_address_does_not_borrow_the_flows_trust(studio):
    user = studio(SAVING["nodes"], SAVING["wires"])
    user.document.accept_trust()
    paste(user, {"nodes": {"news": node("fetch_feed", sources=["https://news.example/feed"])}})
    assert [need.detail for need in user.document.awaited] == ["news.example"]
    user.press("Ctrl+Z")
    assert not user.document.awaited


def test_a_node_pasted_into_a_sub_flow_waits_even_if_it_is_wired_to_nothing(studio, web):
    inner = {"nodes": {"in": node("incoming"), "top": node("limit")}, "wires": [["in", "top"]]}
    user = studio({"rows": FRUIT, "sub": node("flow", flow=inner)}, [["rows", "sub"]])
    user.document.accept_trust()
    user.select("sub")
    user.press("Return")
    user.canvas.setFocus()
    paste(user, {"nodes": {"news": node("fetch_feed", sources=[web.page("/news", FEED)])}})
    assert "top" in user.flow.nodes and [need.node for need in user.document.awaited] == ["sub/news"]


def test_copies_of_the_users_own_nodes_are_trusted(studio):
    user = studio({**SAVING["nodes"], "topic": node("input", name="word")}, SAVING["wires"])
    user.document.accept_trust()
    for keys in ("Ctrl+A", "Ctrl+X", "Ctrl+V", "Ctrl+D"):
        user.press(keys)
    assert len(user.flow.nodes) == 6 and list(user.document.plan.inputs) == ["word", "word_2"]
    assert not user.document.awaited and user.document.trust.covers(user.flow)
