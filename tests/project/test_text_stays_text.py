"""One list of hostile texts, through every place where text could be taken for something else."""

import csv
import json
import sys
from io import BytesIO
from urllib.parse import parse_qs, unquote, urlsplit

import feedparser
import lxml.html
import pytest
from python_calamine import CalamineWorkbook

from pipeloom import Run, RunFailed
from pipeloom import nodes as n
from tests.flows import template
from tests.mariadb import mariadb, mariadb_server  # noqa: F401
from tests.nodes.machinery.feeds.samples import written as checked

HOSTILE = [
    *("<script>boom()</script>", '"><img src=x onerror=boom()>', "<b>bold</b> &amp; <!--", "]]><x/>", "<r>x</r>"),
    *("=1+1", "@SUM(A1)", "+cmd|'x'!A1", "_x0041_"),
    *(
        "'; DROP TABLE t; --",
        '"quoted"',
        "back`tick",
        "%(x)s",
        "%(c0)s",
        "100%s",
        ":name",
        "?",
        "back\\slash\\",
        "[x]",
        "(x)",
    ),
    *(
        "$(touch boom)",
        "`touch boom`",
        "a; b | c",
        "--option",
        "${HOME}",
        "{{ 7 * 7 }}",
        "{0}",
    ),
    *("../../boom", "/boom", "~", "..", "-", "C:\\boom", "a&b=c#d", "%2e%2e", "é😀"),
]
BROKEN_LINE = "a\r\nSet-Cookie: boom"
ROWS = [{"title": text} for text in HOSTILE]
NAMED = [dict.fromkeys(HOSTILE, "a")]
TITLE = template("{{ title }}")


@pytest.fixture
def written(tmp_path):
    def written(items, name, **settings):
        list(n.items(items) | n.write_file(str(tmp_path / name), **settings))
        return (tmp_path / name).read_bytes()

    return written


@pytest.mark.parametrize("format", ["rss", "atom", "jsonfeed"])
def test_in_a_feed(written, tmp_path, format):
    rows = [{"title": text, "author": text, "tags": [text], text: text} for text in HOSTILE]
    data = written(rows, "out", format=format)
    checked(rows, format)
    for text, back in zip(HOSTILE, n.fetch_feed([str(tmp_path / "out")]), strict=True):
        assert (back["title"], back[text]) == (text, text)
    if format != "jsonfeed":
        parsed = feedparser.parse(BytesIO(data), sanitize_html=False)
        assert not parsed.bozo
        assert not any(
            lxml.html.fromstring(f"<div>{each.summary}</div>").xpath("//script|//img") for each in parsed.entries
        )


def test_in_a_page(written):
    cards = [
        {"title": text, "link": f"https://a.example/{text}", "author": text, "feed": {"title": text}}
        for text in HOSTILE
    ]
    for items, place in (([{"cell": text} for text in HOSTILE], "//td"), (NAMED, "//th"), (cards, "//h2")):
        page = lxml.html.fromstring(written(items, "out.html"))
        assert [each.text_content() for each in page.xpath(place)] == HOSTILE
        assert not page.xpath("//script|//img|//b|//*[@onerror]")


def test_in_a_template_of_html():
    for row in n.items(ROWS) | n.set_fields(
        [{"name": "x", "value": template('<p title="{{ title }}">{{ title }}</p>')}]
    ):
        made = lxml.html.fromstring(row["x"])
        assert (made.get("title"), made.text, len(made)) == (row["title"], row["title"], 0)


def test_in_a_spreadsheet(written):
    rows = [dict(zip(HOSTILE, HOSTILE, strict=True))]
    inert = [f"'{text}" if text[0] in "=@+" or text == "--option" else text for text in HOSTILE]
    assert list(csv.reader(written(rows, "out.csv").decode().splitlines())) == [inert, inert]
    book = CalamineWorkbook.from_filelike(BytesIO(written(rows, "out.xlsx")))
    assert book.get_sheet_by_index(0, load_merged_cells=False).to_python() == [HOSTILE, HOSTILE]


@pytest.mark.parametrize("server", [False, True])
@pytest.mark.parametrize("key", [[], ["i`d"]])
def test_in_a_database(request, tmp_path, server, key):
    database = request.getfixturevalue("mariadb").url() if server else str(tmp_path / "a.db")
    names = [text for text in HOSTILE if "😀" not in text]  # MariaDB has no such letters in names
    rows = [{"i`d": id, **dict(zip(names, names, strict=True))} for id in (1, 2)]
    for _ in range(1 + len(key)):
        list(n.items(rows) | n.write_sql(database, "t", key=key))
    assert list(n.read_sql(database, "SELECT * FROM t ORDER BY 1")) == rows
    assert list(n.items(ROWS) | n.read_sql(database, "SELECT :x AS title", {"x": TITLE})) == ROWS


def test_in_a_request(web):
    url = web.page("/", "")
    call = n.http_request(template(url + "?a={{ title }}"), "POST", {"b": TITLE}, {"C": TITLE}, form={"d": TITLE})
    list(Run(n.items(ROWS) | call, trust=True, workers=1))
    list(n.items(ROWS) | n.send_webhook(url, body=template('{"e": "{{ title }}"}')))
    for text, form, hook in zip(HOSTILE, web.requests, web.requests[len(HOSTILE) :], strict=False):
        assert parse_qs(urlsplit(form.path).query) == {"a": [text], "b": [text]}
        assert form.headers["C"].encode("latin-1").decode() == text
        assert (parse_qs(form.body.decode()), json.loads(hook.body)) == ({"d": [text]}, {"e": text})
    with pytest.raises(RunFailed, match="line break"):
        list(n.http_request(url, headers={"C": BROKEN_LINE}))


def test_in_the_path_of_a_request(web):
    call = n.http_request(template(web.url + "/users/{{ title }}/posts"), allow_statuses=[404])
    run = Run(n.items(ROWS) | call, trust=True, on_problem=lambda _: None)
    list(run)
    sent = {unquote(request.path) for request in web.requests}
    assert sent == {f"/users/{text}/posts" for text in HOSTILE if not text.startswith("..")}
    assert len(run.problems) == 2 and all("another path" in problem.message for problem in run.problems)


def test_in_a_command():
    echo = [sys.executable, "-c", "import sys; print(ascii(sys.argv[2:]))", "--"]
    texts = [*HOSTILE, BROKEN_LINE]
    (said,) = n.items([{"t": texts}]) | n.shell(echo + [template(f"{{{{ t[{k}] }}}}") for k in range(len(texts))])
    assert said["stdout"] == ascii(texts)


@pytest.mark.parametrize("name", ["{{ title }}", "{{ title }}.json", "{{ title }}/a"])
def test_in_a_file_name(tmp_path, name):
    folder = tmp_path / "a" / "b" / "out"
    list(n.items([*ROWS, {"title": BROKEN_LINE}]) | n.write_file(template(f"{folder}/{name}"), "jsonl"))
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert all(path.parents[name.count("/")] == folder for path in files)
    assert sum(len(path.read_text().splitlines()) for path in files) == len(HOSTILE) + 1


def test_in_the_studio(qtbot, write):
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QGraphicsView, QLabel, QWidget

    from pipeloom.studio.app import open_window
    from tests.studio.user import User, node

    mark = "<img src=x><b>" + " ".join(HOSTILE)
    nodes = {
        "rows": node("items", items=[{"title": mark, mark: mark}]) | {"label": mark},
        "some": node("filter", rules=[{"field": mark, "op": "matches", "value": "<img src=x>"}]),
        "<img src=x>": node("input", default=mark, label=mark),
        "odd": node(mark),
    }
    flow = {"pipeloom": 1, "name": mark, "description": mark, "nodes": nodes, "wires": [["rows", "some"]]}
    window = open_window(write("a.flow.json", json.dumps(flow)))
    user, seen = User(qtbot, window), []
    try:
        for id in nodes:
            user.document.select([id])
            user.settle()
            holders = [*window.findChildren(QWidget)]
            holders += [item for view in window.findChildren(QGraphicsView) for item in view.items()]
            seen += [each.toolTip() for each in holders]
            seen += [
                each.text() for each in window.findChildren(QLabel) if each.textFormat() != Qt.TextFormat.PlainText
            ]
    finally:
        window.close()
        window.deleteLater()
    assert any("&lt;img" in text for text in seen)
    assert not [text for text in seen if "<img" in text]
