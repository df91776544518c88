"""Input past a limit is refused with a message, by a command that has little memory and time."""

import gzip
import io
import os
import re
import sys
import zipfile

import pytest

from tests.flows import data_of, pipeloom_command, template, text_of
from tests.redis_server import redis_folder, redis_url  # noqa: F401

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")

LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
XML_READERS = {
    "fetch_feed": "<rss><channel><item><title>a &e10;</title></item></channel></rss>",
    "read_xml": "<a><b>&e10;</b><b>c</b></a>",
    "read_opml": '<opml><body><outline xmlUrl="https://a.example/">&e10;</outline></body></opml>',
    "fetch_page": "<html><body><p>a &e10;</p></body></html>",
    "read_table": "<html><table><tr><th>a</th></tr><tr><td>&e10;</td></tr></table></html>",
}


def cap():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (600 << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.fixture
def capped(write):
    def run(*arguments, **nodes):
        flow = write("a.flow.json", text_of([" ".join(nodes)], **nodes))
        return pipeloom_command("run", flow, "--trust", *arguments, preexec_fn=cap)

    return run


def reading(type, source):
    return type, {"sources": [str(source)]} if type == "fetch_feed" else {"source": str(source)}


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


def bomb(megabytes):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", bytes(megabytes * 10**6))
    return out.getvalue()


@pytest.mark.parametrize(
    ("type", "content", "format", "message"),
    [
        ("fetch_json", lambda: nested(100_000), "json", "nested too deeply"),
        ("fetch_page", lambda: "<div>" * 100_000, "json", "nested too deeply"),
        ("read_xml", lambda: "<a>" * 100_000, "json", "nested more than 256 deep"),
        ("read_table", lambda: bomb(11), "json", "more than 10 MB.*PIPELOOM_WORKBOOK_MEGABYTES"),
        ("read_table", lambda: "<table><tr>" + "<td colspan=999 rowspan=999>a" * 999 + "<tr>" * 999, "json", "span"),
    ],
)
def test_a_file_past_a_limit_is_refused(type, content, format, message, capped, write, monkeypatch):
    monkeypatch.setenv("PIPELOOM_WORKBOOK_MEGABYTES", "10")
    done = capped("-f", format, read=reading(type, write("in", content())))
    assert done.returncode == 1 and re.search(message, done.stderr)


@pytest.mark.parametrize(
    ("type", "document"),
    [
        ("fetch_feed", "<rss><channel><item><x {}/></item></channel></rss>"),
        ("fetch_feed", "<rss><channel><item><title>a</item><x bare {}>"),
        ("read_xml", "<a><b {}/><b/></a>"),
        ("read_xml", "<a>" + "<b>text</b>" * 200_000 + "<b {}/></a>"),
        ("read_opml", "<opml><body><outline {}/></body></opml>"),
        ("fetch_page", "<html><script {}></script>"),
        ("read_table", "<html><table><tr><td bare {}>a"),
    ],
    ids=lambda text: text[:20],
)
def test_a_tag_with_a_great_many_attributes_is_refused(type, document, capped, write):
    attributes = " ".join(f'a{number}=">"' for number in range(200_000))
    done = capped(read=reading(type, write("in", document.format(attributes))))
    assert done.returncode == 1 and "more than 1,000 attributes" in done.stderr


def test_what_only_looks_like_such_a_tag_is_read(capped, write):
    words = "a<b " + "word=1 " * 20_000
    page = write("in", f"<html><script>{words}</script><!-- {words} --><p>Text")
    assert [item["text"] for item in capped(read=reading("fetch_page", page)).items] == ["Text"]
    feed = write("in", f"<rss><item><description><![CDATA[<p>{words}</p>]]></description></item></rss>")
    assert capped(read=reading("fetch_feed", feed)).items[0]["summary"].count("word") == 20_000


def test_an_item_is_written_whole_or_refused_where_python_cannot_recurse_so_deep(capped, write):
    done = capped("-f", "rss", read=reading("fetch_json", write("in", nested(900))))
    is_whole = done.returncode == 0 and done.stdout.count('"a"') + done.stdout.count("a>") >= 899
    assert is_whole or (done.returncode == 1 and "nested too deeply" in done.stderr)


def test_a_reply_that_unpacks_to_gigabytes_is_refused(capped, web):
    url = web.page("/", gzip.compress(bytes(10**7)) * 300, headers={"Content-Encoding": "gzip"})
    done = capped(read=reading("fetch_feed", url))
    assert done.returncode == 1 and "larger than 100 MB" in done.stderr


def test_a_deep_item_costs_no_more_than_its_size(capped, write):
    done = capped(read=reading("fetch_json", write("in", f"[{nested(100)}, {nested(100)}]")), unique="unique")
    assert (done.returncode, len(done.items)) == (0, 1)


@pytest.mark.parametrize("type", XML_READERS)
def test_no_reader_fetches_an_entity_or_lets_one_swell(type, capped, write, web):
    outside = write("outside.txt", "private words").as_uri()
    for declared in (
        f'[<!ENTITY e0 "ha">{LAUGHS}]',
        f'SYSTEM "{web.url}/d" [<!ENTITY u SYSTEM "{web.url}/u"><!ENTITY f SYSTEM "{outside}"><!ENTITY e10 "&f;&u;">]',
    ):
        done = capped(read=reading(type, write("in", f"<!DOCTYPE x {declared}>{XML_READERS[type]}")))
        assert done.returncode in (0, 1) and "MemoryError" not in done.stderr
        assert len(done.stdout) < 5000 and "private words" not in done.stdout + done.stderr
    assert not web.requests


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "TEMPLATE_SECONDS"),
        ("{% macro m(n) %}{{ m(n - 1) ~ m(n - 1) if n }}{% endmacro %}{{ m(60) }}", "TEMPLATE_SECONDS"),
        ("{% for a in range(99999) %}" + "word " * 9999 + "{% endfor %}", "TEMPLATE_MEGABYTES"),
        ("{% set s = namespace(t='a') %}{% for a in range(60) %}{% set s.t = s.t ~ s.t %}{% endfor %}", "MEGABYTES"),
        ("{{ range(99999) | join('a' * 99999) }}", "TEMPLATE_MEGABYTES"),
        ("{{ ('a' * 99999).replace('a', 'b' * 99999) }}", "TEMPLATE_MEGABYTES"),
        ("{{ range(99999) | map('center', 99999) | list }}", "TEMPLATE_MEGABYTES"),
        ("{{ 'a' | center(9999999999) }}", "width"),
        ("{{ 'a'.ljust(9999999999) }}", "width"),
        ("{{ '%9999999999s' % 'a' }}", "width"),
        ("{{ '{:>9999999999}'.format('a') }}", "width"),
        ("{{ " + "(" * 500 + "1" + ")" * 500 + " }}", "nested too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_a_template_that_runs_away_is_stopped(text, message, capped, monkeypatch):
    monkeypatch.setenv("PIPELOOM_TEMPLATE_SECONDS", "0.3" if "SECONDS" in message else "")
    done = capped(a=("items", {"items": [{}]}), b=("set_fields", {"fields": [{"name": "x", "value": template(text)}]}))
    assert done.returncode in (1, 2) and message in done.stderr


@pytest.mark.parametrize(("format", "middle"), [("csv", {}), ("jsonl", {"turn": "reverse"})])
def test_items_that_wait_on_disk_have_a_limit(format, middle, capped, write, monkeypatch):
    rows = reading("read_lines", write("in", "".join(f"line {n}\n" for n in range(250_000))))
    monkeypatch.setenv("PIPELOOM_SPILL_MEGABYTES", "0.1")
    done = capped("-f", format, rows=rows, **middle)
    assert (done.returncode, done.stdout) == (1, "") and "over 0.1 MB" in done.stderr


def test_a_limit_that_is_no_number_is_named(capped, monkeypatch):
    monkeypatch.setenv("PIPELOOM_REGEX_SECONDS", "5s")
    rules = [{"field": "a", "op": "matches", "value": "b"}]
    done = capped(a=("items", {"items": [{"a": "b"}]}), b=("filter", {"rules": rules}))
    assert done.returncode in (1, 2) and 'PIPELOOM_REGEX_SECONDS must be a number of 0 or more, not "5s"' in done.stderr


ROW = ("items", {"items": [{"a": "a" * 60 + "!", "html": "<p>a</p>" * 100}]})
ENDLESS_XPATH = "(some $a in //p, $b in //p, $c in //p, $d in //p, $e in //p satisfies $a = 'b')"
PRINTING = [sys.executable, "-c", "while True: print('a' * 9999)"]
SLEEPING = [sys.executable, "-c", "import time; time.sleep(600)"]


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (("filter", {"rules": [{"field": "a", "op": "matches", "value": "^(a|a)*$"}]}), "PIPELOOM_REGEX_SECONDS"),
        (("replace", {"rules": [{"field": "a", "find": "^(a|a)*$", "regex": True}]}), "PIPELOOM_REGEX_SECONDS"),
        (("replace", {"rules": [{"field": "a", "find": "(a{9999}){9999}", "regex": True}]}), "100,000"),
        (("extract", {"selector": ENDLESS_XPATH}), "PIPELOOM_XPATH_SECONDS"),
        (("extract", {"selector": "(1 to 999999999)"}), "1,000,000"),
        (("javascript", {"code": "function transform() { for (;;); }", "seconds": 0.2}), "more than 0.2 s"),
        (("javascript", {"code": "function transform() { for (let a = [];;) a.push({}) }", "seconds": 60}), "128 MB"),
        (("shell", {"command": PRINTING}), "PIPELOOM_COMMAND_MEGABYTES"),
        (("shell", {"command": SLEEPING, "timeout": 0.2}), "stopped after 0.2 s"),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_work_on_one_item_that_runs_away_is_stopped(node, message, capped, monkeypatch):
    for name in ("REGEX", "XPATH"):
        monkeypatch.setenv(f"PIPELOOM_{name}_SECONDS", "0.2" if name in message else "")
    done = capped(a=ROW, b=node)
    assert (done.returncode, done.stdout) in ((1, ""), (2, "")) and message in done.stderr


@pytest.mark.parametrize(
    ("type", "content", "message"),
    [
        ("read_lines", lambda: gzip.compress(bytes(10**7)) * 300, "more than 100 MB"),
        ("read_table", lambda: b'a,b\n1,"' + (b"c" * 999 + b"\n") * 68_000, "64 million characters"),
        ("read_xml", lambda: b"<a><b>" + b"c" * 11_000_000 + b"</b><b/></a>", "10 MB"),
    ],
)
def test_a_file_that_holds_too_much_is_refused(type, content, message, capped, write):
    done = capped(read=reading(type, write("in", content())))
    assert (done.returncode, done.stdout) == (1, "") and message in done.stderr


def test_paging_that_never_ends_stops_at_a_thousand_pages(capped, web):
    url = web.route("/", lambda request: request.reply(f"[{len(web.requests)}]"))
    done = capped(read=("fetch_json", {"source": url, "paging": "page_number"}))
    assert (done.returncode, len(done.items)) == (3, 1000) and "max_pages" in done.stderr


def test_a_huge_page_is_not_searched_for_an_article(capped, web):
    item = {"link": web.page("/", "<html>" + "<p>Some words.</p>" * 600_000, headers={"Content-Type": "text/html"})}
    done = capped(a=("items", {"items": [item]}), b="full_text")
    assert done.returncode in (1, 3) and "PIPELOOM_ARTICLE_MEGABYTES" in done.stderr


@pytest.mark.parametrize(("depth", "code"), [(19, 0), (21, 2)])
def test_flows_within_flows_have_a_limit(depth, code, capped):
    node = ("items", {"items": [{}]})
    for _ in range(depth):
        node = ("flow", {"flow": data_of(inner=node)})
    done = capped(outer=node)
    assert done.returncode == code and ("more than 20 deep" in done.stderr) == bool(code)


def test_a_huge_file_is_not_imported(write, tmp_path):
    os.truncate(path := write("a.json", "["), 2**31)
    done = pipeloom_command("import", path, "-o", tmp_path / "a.flow.json", preexec_fn=cap)
    assert done.returncode == 2 and "larger than 20 MB" in done.stderr


def test_a_huge_file_goes_along_with_no_export_and_no_job(write, tmp_path, redis_url):  # noqa: F811
    os.truncate(write("rows.txt", "a\n"), 2**31)
    flow = write("a.flow.json", text_of(rows=reading("read_lines", "rows.txt")))
    done = pipeloom_command("export", flow, "--to", "python", "-o", tmp_path / "out", preexec_fn=cap)
    assert done.returncode == 2 and "over 100 MB" in done.stderr
    done = pipeloom_command("submit", flow, "--queue", redis_url, preexec_fn=cap)
    assert done.returncode == 0 and re.search("rows.txt .* 5 MB", done.stderr)
