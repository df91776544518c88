"""Inputs on which a node could give a wrong result or lose an item, and say nothing."""

import gzip
import sqlite3
import sys
from contextlib import closing, suppress
from dataclasses import replace
from unicodedata import normalize

import pytest

from pipeloom import PipeloomError, Run, RunFailed
from pipeloom import nodes as n
from pipeloom.nodes.machinery.text.decoding import decoded
from tests.flows import template


def ran(flow):
    return list(Run(replace(flow, id="flow"), trust=True))


@pytest.mark.parametrize("data", [gzip.compress(b"a,b\n1,2\n", mtime=1 << 30), b"GIF89a\1\0\1\0\0\0\0;", b"%PDF-1.4"])
def test_short_binary_data_is_not_taken_for_text(data, web):
    with pytest.raises(PipeloomError, match="not a text file"):
        list(decoded([data], "", print))
    with pytest.raises(PipeloomError, match="not a web page"):
        ran(n.fetch_page(web.page("/", data)))


@pytest.mark.parametrize("numbers", [[2**53 + 1, 0.1 + 0.2], [2**53 + 1, 3]])
def test_a_new_column_rounds_no_number(tmp_path, numbers):
    ran(n.items([{"n": each} for each in numbers]) | n.write_sql(database=str(tmp_path / "a.db"), table="t"))
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        assert [str(each) for (each,) in database.execute("select n from t")] == [*map(str, numbers)]


def test_a_column_of_floats_refuses_a_number_that_it_would_round(tmp_path):
    table = n.write_sql(database=str(tmp_path / "a.db"), table="t")
    ran(n.items([{"n": 0.5}]) | table)
    with pytest.raises(PipeloomError, match="would round"):
        ran(n.items([{"n": 2**53 + 1}]) | table)


@pytest.mark.parametrize("sender", [n.send_webhook, lambda url: n.http_request(url, method="POST", body="x")])
@pytest.mark.parametrize("wall", ["/users/sign_in?next=/hook", "/maintenance.html", "/form"])
@pytest.mark.parametrize("status", [302, 303, 307])
def test_an_item_that_was_redirected_to_a_wall_comes_again(web, sender, wall, status, caplog):
    web.page(wall, '<input type="password">' if wall == "/form" else "<script></script>")
    flow = n.items([{"id": 1}]) | n.only_new() | sender(web.page("/hook", "", status, {"Location": wall}))
    with suppress(RunFailed):
        ran(flow)
    assert ("may not have been taken" if status == 302 else "login or error page") in caplog.text
    web.page("/hook", "ok")
    web.requests.clear()
    ran(flow)
    ran(flow)
    assert [request.method for request in web.requests] == ["POST"]


@pytest.mark.parametrize(("target", "then"), [("/hook/", "POST"), ("/hook", "GET"), ("/thanks", "GET")])
def test_a_post_is_repeated_only_at_another_spelling_of_its_address(web, target, then):
    def answer(request):
        request.reply("", 303, {"Location": target}) if len(web.requests) == 1 else request.reply("ok")

    web.route(target, answer)
    (reply,) = ran(n.http_request(web.route("/hook", answer), method="POST", body="x"))
    assert ([request.method for request in web.requests], reply["body"]) == (["POST", then], "ok")


def test_json_in_a_reply_is_utf8_whatever_the_server_says(web):
    url = web.page("/", '["é"]', 200, {"Content-Type": "application/json; charset=iso-8859-1"})
    assert ran(n.http_request(url))[0]["json"] == ["é"]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("find", ["café", "cafe\u0301", "caf[éè]", "(?P<année>café+)"])
def test_an_accent_matches_however_it_is_encoded_and_the_rest_stays(form, find):
    word, rest, regex = normalize(form, "café"), normalize(form, " thé"), find[-1] in "])"
    rules = [{"field": "t", "find": find, "with": "X", "regex": regex}]
    assert ran(n.items([{"t": word + rest}]) | n.replace(rules=rules)) == [{"t": "X" + rest}]
    assert ran(n.find_text(word + rest, find=find, regex=regex, take="count")) == [{"value": 1}]


@pytest.mark.parametrize(("own", "other", "matches"), [("5.0", 5, 1), ("5", "5.00", 1), ("1.10", "1.1", 0)])
def test_join_takes_a_whole_number_with_a_point_for_that_number(own, other, matches):
    assert len(ran(n.items([{"id": own}]) | n.join(other=n.items([{"id": other}])))) == matches


def test_different_values_never_share_a_file(tmp_path):
    names = ["a/b", "a:b", "a_b", "a", "a.", "x" * 300, "x" * 301]
    ran(n.items([{"k": name} for name in names]) | n.write_file(template(f"{tmp_path}/by/{{{{ k }}}}.csv")))
    assert len(list((tmp_path / "by").iterdir())) == len(names)


def test_a_path_that_ends_in_a_slash_does_not_become_a_file(tmp_path, write):
    with pytest.raises(PipeloomError, match="is a folder"):
        ran(n.copy_file(str(write("a.txt", "a")), f"{tmp_path}/new/"))


@pytest.mark.parametrize(
    ("kind", "body", "selector"),
    [
        ("text/plain", "if a<b then N", ""),
        ("application/json", '{"a": "<x N>"}', ""),
        ("application/rss+xml", "<rss><title>N</title></rss>", ""),
        ("text/xml", "<rss><description><![CDATA[N]]></description></rss>", "description"),
    ],
)
def test_a_change_is_seen_in_what_is_not_html(web, kind, body, selector):
    urls = (web.page("/", body.replace("N", number), 200, {"Content-Type": kind}) for number in "112")
    assert [len(ran(n.watch_page(url, selector=selector))) for url in urls] == [0, 0, 1]


def test_a_login_page_is_not_taken_for_the_article(web):
    wall = web.page("/login", "<p>Sign in to continue reading our site.</p>", 200, {"Content-Type": "text/html"})
    item = {"link": web.page("/story", "", 302, {"Location": wall}), "content": "The start"}
    run = Run(n.items([item]) | n.full_text(), trust=True)
    assert (list(run), run.partial) == ([item], True)


def test_code_that_reads_its_stream_twice_is_told_so():
    rows = n.items([{"n": 1}, {"n": 2}, {"n": 3}])
    twice = "def f(items):\n  total = sum(i['n'] for i in items)\n  return [{'n': i['n'] / total} for i in items]"
    with pytest.raises(PipeloomError, match=r"line 3: .*read only once"):
        ran(rows | n.python_stream(twice))
    batches = "import itertools\ndef f(items):\n  while b := list(itertools.islice(items, 2)):\n    yield {'n': len(b)}"
    assert ran(rows | n.python_stream(batches)) == [{"n": 2}, {"n": 1}]


def test_a_command_that_does_not_write_utf8_keeps_its_accents():
    program = r"import sys; sys.stdout.buffer.write(b'caf\xe9')"
    assert ran(n.shell([sys.executable, "-c", program])) == [{"stdout": "café"}]


def test_a_mistyped_recipient_among_several_is_refused():
    with pytest.raises(PipeloomError, match="must be an e-mail address"):
        list(Run(n.items([]) | n.send_email("desk@news.example, sport.news.example", "127.0.0.1"), dry_run=True))


def test_headlines_that_differ_in_a_minus_are_different_stories():
    stories = [{"title": f"Prices move {by}% in March", "link": f"https://s{by}.example/"} for by in (5, -5)]
    assert ran(n.items(stories) | n.unique_stories()) == stories
