"""Reading tables, JSON and lines through flows, from files and a real server."""

import gzip
import json
from urllib.parse import parse_qs, urlsplit

import pytest

from pipeloom import InvalidFlow, Run, RunFailed
from pipeloom import nodes as n
from pipeloom.nodes.machinery.paging import following as paging
from tests.flows import pipeloom_command, text_of
from tests.loopback import Site

SHOP = {"shop": {"goods": [{"name": "tea", "sizes": [1, 2]}, {"name": "rice", "sizes": [3]}], "sold": []}}


def outcome(flow):
    run = Run(flow, trust=True)
    return [item.get("value", item) for item in run], run


def api(web, answer):
    """Serves what `answer` makes of the query; None is a 404."""

    def reply(request):
        body = answer({name: values[0] for name, values in parse_qs(urlsplit(request.path).query).items()})
        request.reply(json.dumps(body), 404 if body is None else 200)

    return web.route("/api", reply)


def test_case_22_sources_are_read_by_content(web):
    page = {"Content-Type": "text/html"}
    assert list(n.fetch_json(web.page("/api?page=1", '[{"a":1},{"a":2}]', headers=page))) == [{"a": 1}, {"a": 2}]
    assert list(n.fetch_json(web.page("/x.json", '{"a":1}\r\n\r\n{"a":2}\r\n'))) == [{"a": 1}, {"a": 2}]
    assert list(n.read_table(web.page("/x.xlsx", "a;b\n1;2", headers=page))) == [{"a": "1", "b": "2"}]


def test_a_table_error_names_the_file(write):
    with pytest.raises(RunFailed, match=r"bad\.csv: line 2"):
        list(n.read_table(str(write("bad.csv", 'a,b\n"x"y,1\n'))))


def test_lines_keep_their_text_and_numbers(write):
    path = str(write("a.txt", " één \r\n\rb\u2028c".encode("utf-16")))
    assert list(n.read_lines(path)) == [{"text": " één ", "line": 1}, {"text": "b\u2028c", "line": 3}]
    assert len(list(n.read_lines(path, keep_blank=True))) == 3


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('[1, {"a": 2}, null]', [{"value": 1}, {"a": 2}, {"value": None}]),
        ('{"count": 1, "results": [{"a": 1}]}', [{"a": 1}]),
        ('{"count": 0, "results": []}', []),
        ('{"name": "x", "parts": [{"a": 1}]}', [{"name": "x", "parts": [{"a": 1}]}]),
        ('{\n "id": 123456789012345678901234567890\n}', [{"id": 123456789012345678901234567890}]),
        ('[{"a": "é"}]'.encode("utf-16"), [{"a": "é"}]),
        ('\ufeff{"a": Infinity}\n{"a": 2}', [{"a": float("inf")}, {"a": 2}]),
    ],
)
def test_json_with_no_path(write, content, expected):
    assert list(n.fetch_json(str(write("data", content)))) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("shop.goods.name", ["tea", "rice"]),
        ("shop.goods.sizes", [1, 2, 3]),
        ("shop.goods.1.name", ["rice"]),
        ("$.shop.goods[*].name", ["tea", "rice"]),
        ("shop.goods[?name == 'tea'].sizes[]", [1, 2]),
        ("shop.goods[?name == 'oil']", []),
        ("shop.sold.name", []),
        ("@", [SHOP]),
    ],
)
def test_paths(write, path, expected):
    assert outcome(n.fetch_json(str(write("a.json", json.dumps(SHOP))), path=path))[0] == expected


@pytest.mark.parametrize(
    ("content", "path", "message"),
    [
        (json.dumps(SHOP), "shop.good", 'Did you mean "shop.goods"'),
        (json.dumps(SHOP), "goods", 'Did you mean "shop.goods"'),
        ('{"goods": [{"name": 1}]}', "goods[*].nmae", 'Did you mean "name"'),
        ('{"a": 1}\n{"a": 2}\n{"a":\n', "", "line 3"),
        ('{\n"a": 1,\n}', "", r"line [23]"),
        ("<html>Log in</html>", "", "web page"),
        ("", "", "empty"),
        pytest.param("[" * 200_000, "", "nested too deeply", id="deep"),
    ],
)
def test_json_that_gives_nothing_says_why(write, content, path, message):
    with pytest.raises(RunFailed, match=message):
        list(n.fetch_json(str(write("a.json", content)), path=path))


def test_a_broken_expression_is_found_before_the_run():
    with pytest.raises(InvalidFlow, match=r"path: .*JMESPath"):
        list(n.fetch_json("a.json", path="a[?"))


def test_paging_by_url_ends_at_a_page_already_seen(web):
    first = web.page("/a/1", '{"rows": [1], "next": "2"}')
    web.page("/a/2", '{"rows": [], "next": "3"}')
    web.page("/a/3", '{"rows": [3], "next": "/a/1#top"}')
    items, run = outcome(n.fetch_json(first, path="rows", next="next"))
    assert (items, run.partial, len(web.requests)) == ([1, 3], False, 3)


@pytest.mark.parametrize("past_the_end", [[], None, [3]])
def test_paging_by_number_ends_at_an_empty_missing_or_repeated_page(web, past_the_end):
    url = api(web, lambda query: [page] if (page := int(query["p"])) < 4 else past_the_end)
    items, run = outcome(n.fetch_json(f"{url}?q=a%20b&p=0", paging="page_number", parameter="p"))
    assert (items, run.partial, web.requests[1].path) == ([0, 1, 2, 3], False, "/api?q=a%20b&p=1")


def test_paging_by_offset_cursor_and_link_header(web):
    url = api(web, lambda query: list(range(5))[int(query.get("offset", 0)) :][:2])
    assert outcome(n.fetch_json(url, paging="offset"))[0] == [0, 1, 2, 3, 4]
    url = api(web, lambda query: {None: {"r": [1], "c": "a&b="}, "a&b=": {"r": [2], "c": None}}[query.get("cursor")])
    assert outcome(n.fetch_json(url, path="r", next="c", paging="cursor"))[0] == [1, 2]
    url = web.page("/1", "[1]", headers={"Link": '</9>; rel="last", </2>; rel="next"'})
    web.page("/2", "[2]")
    assert outcome(n.fetch_json(url, paging="link_header"))[0] == [1, 2]


def test_endless_paging_is_lazy_and_bounded(web, monkeypatch):
    url = api(web, lambda query: [int(query.get("page", 1))])
    assert outcome(n.fetch_json(url, paging="page_number") | n.limit(count=2))[0] == [1, 2]
    assert len(web.requests) <= 3
    items, run = outcome(n.fetch_json(url, paging="page_number", max_pages=3))
    assert (items, run.partial) == ([1, 2, 3], False)
    monkeypatch.setattr(paging, "MOST_PAGES", 4)
    items, run = outcome(n.fetch_json(url, paging="page_number"))
    assert (items, run.partial) == ([1, 2, 3, 4], True)


@pytest.mark.parametrize("link", ["/gone", "file:///data.json", "http://[bad"])
def test_a_later_page_that_fails_makes_the_run_partial(web, link):
    items, run = outcome(n.fetch_json(web.page("/1", json.dumps({"r": [1], "next": link})), path="r", next="next"))
    assert (items, run.partial) == ([1], True)
    assert "page 2" in run.problems[0].message


def test_a_misspelt_next_is_pointed_out(web):
    _, run = outcome(n.fetch_json(web.page("/1", '{"r": [1], "next_url": "/2"}'), path="r", next="nexturl"))
    assert 'Did you mean "next_url"' in run.problems[0].message


def test_credentials_stay_with_their_site(web):
    with Site() as other:
        web.page("/1", '{"r": [1], "next": "/2"}')
        web.page("/2", json.dumps({"r": [2], "next": other.page("/3", '{"r": [3]}')}))
        source = web.url.replace("//", "//desk:word@") + "/1"
        assert outcome(n.fetch_json(source, path="r", next="next", http={"headers": {"X-Key": "k"}}))[0] == [1, 2, 3]
    sent = [(each.headers["X-Key"], bool(each.headers["Authorization"])) for each in web.requests + other.requests]
    assert sent == [("k", True), ("k", True), (None, False)]


@pytest.mark.parametrize("reader", ["read_table", "fetch_json"])
def test_a_download_that_failed_replaces_no_output(write, web, reader):
    output = write("out.json", "[1]")
    for source in (str(write("download", "")), web.page("/download", "")):
        flow = write("a.flow.json", text_of(rows=(reader, {"source": source})))
        done = pipeloom_command("run", flow, "--trust", "-o", output)
        assert (done.returncode, output.read_text()) == (1, "[1]")
        assert "download: this is empty" in done.stderr


@pytest.mark.parametrize(
    ("reader", "settings"), [("read_table", {}), ("fetch_json", {}), ("fetch_json", {"path": "rows"})]
)
def test_empty_standard_input_is_no_items(write, reader, settings):
    done = pipeloom_command("run", write("a.flow.json", text_of(rows=(reader, {"source": "-", **settings}))))
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize(
    ("reader", "name"), [(n.read_table, "a.csv"), (n.fetch_json, "a.json"), (n.fetch_json, "a.jsonl")]
)
def test_no_items_that_were_written_read_back_as_none(tmp_path, web, reader, name):
    path = tmp_path / name
    list(n.items([{"a": 1}]) | n.skip(1) | n.write_file(str(path)))
    assert list(reader(str(path))) == list(reader(web.page(f"/{name}", path.read_bytes()))) == []


def test_a_header_with_no_rows_is_no_items(write):
    assert list(n.read_table(str(write("a.csv", "town,zip\n")))) == []


@pytest.mark.parametrize(
    "wrapping",
    ["cb(%s);", "/**/ a.b_1 (\n%s\n)\n", "typeof cb === 'function' && cb(%s);", ")]}'\n%s", ")]}',\n%s", "while(1);%s"],
)
def test_json_that_is_wrapped_for_a_browser_is_read(web, wrapping):
    assert list(n.fetch_json(web.page("/api", wrapping % '{"items": [{"a": "(1)"}]}'))) == [{"a": "(1)"}]
    with pytest.raises(RunFailed, match="not valid JSON"):
        list(n.fetch_json(web.page("/cut", wrapping % '{"items": [')))


@pytest.mark.parametrize(
    ("reply", "path"),
    [
        ({"error": "quota", "code": 429}, ""),
        ({"errors": [{"message": "quota"}]}, ""),
        ({"data": None, "errors": [{"message": "quota"}]}, ""),
        ({"data": None, "errors": [{"message": "quota"}]}, "data"),
        ({"ok": False, "error": "quota", "items": [], "took": 3}, ""),
        ({"status": "error", "message": "quota", "rows": []}, "rows"),
    ],
)
def test_an_error_with_status_200_is_neither_an_item_nor_an_empty_result(web, write, reply, path):
    url = api(web, lambda _: reply)
    with pytest.raises(RunFailed, match=r"answered with an error: .*quota"):
        list(n.fetch_json(url, path=path))
    assert list(n.fetch_json(url, path="@")) == [reply]


def test_data_beside_an_error_is_kept_with_a_warning(web):
    items, run = outcome(n.fetch_json(api(web, lambda _: {"data": [1], "errors": ["shard 2"]}), path="data"))
    assert items == [1]
    assert "shard 2" in run.problems[0].message
    assert outcome(n.fetch_json(api(web, lambda _: {"errors": ["a"]}), path="errors"))[0] == ["a"]
    assert outcome(n.fetch_json(api(web, lambda _: {"data": [], "errors": [], "ok": True})))[0] == []


@pytest.mark.parametrize("first", [[{"value": 1}], {"data": [{"value": 1}], "total": 9}])
@pytest.mark.parametrize("second", [{"error": "slow down"}, {"note": "slow down"}])
def test_a_later_page_that_is_no_list_makes_the_run_partial(web, first, second):
    items, run = outcome(n.fetch_json(api(web, lambda query: second if query else first), paging="page_number"))
    assert (items, run.partial) == ([1], True)
    assert "slow down" in run.problems[-1].message


@pytest.mark.parametrize("paging", ["offset", "page_number"])
@pytest.mark.parametrize(
    ("path", "expected"),
    [("data[?wanted].n", [0, 5]), ("data[*].sizes[]", [7] * 12), ("data.sizes", [7] * 12)],
)
def test_paging_counts_what_a_page_lists_and_not_what_the_path_makes_of_it(web, paging, path, expected):
    rows = [{"n": number, "wanted": number in (0, 5), "sizes": [7, 7]} for number in range(6)]
    url = api(web, lambda query: {"data": rows[int(query.get("offset", 2 * int(query.get("page", 1)) - 2)) :][:2]})
    assert outcome(n.fetch_json(url, path=path, paging=paging))[0] == expected


def test_an_api_that_counts_from_0_loses_no_page(web):
    url = api(web, lambda query: {"page": (page := int(query.get("page", 0))), "r": [page] * (page < 3)})
    assert outcome(n.fetch_json(url, path="r", paging="page_number"))[0] == [0, 1, 2]


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(("pages", "max_pages"), [(1, None), (2, None), (4, None), (4, 2)])
def test_pages_may_count_from_0_or_1_without_saying_which(web, first, pages, max_pages):
    def answer(query):
        page = int(query.get("page", first)) - first
        return [{"id": 3 * page + place, "views": len(web.requests)} for place in range(3) if page < pages]

    items, run = outcome(n.fetch_json(api(web, answer), paging="page_number", max_pages=max_pages))
    assert ([item["id"] for item in items], run.partial) == (list(range(3 * (max_pages or pages))), False)


@pytest.mark.parametrize(("count", "partial"), [(5, False), (6, True)])
def test_a_400_is_the_end_only_after_a_short_page(web, count, partial):
    def answer(request):
        rows = list(range(count))[3 * int(request.path[-1]) - 3 :][:3]
        request.reply(json.dumps(rows), 200 if rows else 400)

    items, run = outcome(n.fetch_json(web.route("/api", answer) + "?page=1", paging="page_number"))
    assert (items, run.partial) == (list(range(count)), partial)


@pytest.mark.parametrize("paging", ["offset", "page_number"])
def test_counting_pages_asks_for_their_list(web, paging):
    with pytest.raises(RunFailed, match='Set `path` to "goods"'):
        list(n.fetch_json(api(web, lambda _: {"goods": [{"id": 1}], "total": 9}), paging=paging))


def test_a_page_that_is_one_item_is_told_how_to_be_read(web):
    web.page("/?page=1", '{"id": 1, "tags": []}')
    web.page("/?page=2", '{"id": 2, "tags": []}')
    with pytest.raises(RunFailed, match='"@" if each page is one item'):
        list(n.fetch_json(web.url + "/?page=1", paging="page_number"))
    assert [item["id"] for item in n.fetch_json(web.url + "/?page=1", path="@", paging="page_number")] == [1, 2]


@pytest.mark.parametrize("past_the_end", [[], [3]])
def test_one_cursor_may_serve_for_every_page(web, past_the_end):
    pages = iter([[1], [2], [3], past_the_end])
    url = api(web, lambda _: {"r": next(pages), "c": "same", "took": len(web.requests)})
    assert outcome(n.fetch_json(url, path="r", next="c", paging="cursor"))[0] == [1, 2, 3]


def test_a_cursor_may_be_an_address_or_lead_back_to_the_start(web):
    second = web.page("/2", '{"r": [2], "c": -1}')
    url = api(web, lambda _: {"r": [1], "c": second, "took": len(web.requests)})
    web.page("/2?cursor=-1", '{"r": [1], "c": "on"}')
    assert outcome(n.fetch_json(url, path="r", next="c", paging="cursor"))[0] == [1, 2]


def test_settings_that_would_read_one_page_only_are_pointed_out(web):
    url = web.page("/", '{"r": [1], "paging": {"next": "/2"}}')
    assert '"paging.next"' in outcome(n.fetch_json(url, path="r", next="more"))[1].problems[0].message
    assert "until `paging` is" in outcome(n.fetch_json(url, path="r", parameter="p"))[1].plan.problems[0].message


def test_an_unchanged_page_may_have_gained_a_next_one(web):
    url = web.page("/1", "[1]", headers={"ETag": "a"})
    assert outcome(n.fetch_json(url, paging="link_header"))[0] == [1]
    web.page("/1", "", 304, {"Link": f"<{web.page('/2', '[2]')}>; rel=next"})
    assert outcome(n.fetch_json(url, paging="link_header"))[0] == [1, 2]


def test_an_error_that_is_named_only_in_the_query_turns_nobody_away(web):
    story = web.page("/story", "<p>Text", 200, {"Content-Type": "text/html"})
    url = web.page("/", "", 302, {"Location": f"{story}?error=cookies_not_supported"})
    assert [page["text"] for page in n.fetch_page(url)] == ["Text"]


def test_objects_may_follow_each_other_as_jq_prints_them(write):
    assert list(n.fetch_json(str(write("a.json", '{\n "a": 1\n}\n{\n "a": 2\n}\n')))) == [{"a": 1}, {"a": 2}]
    with pytest.raises(RunFailed, match="not valid JSON"):
        list(n.fetch_json(str(write("b.json", '{\n "a": 1\n}\n{\n "a": '))))


def test_deep_in_an_address_only_a_password_box_makes_a_login_page(web):
    def read(path, page):
        target = web.page(path, page, 200, {"Content-Type": "text/html"})
        return [each["text"] for each in n.fetch_page(web.page("/old", "", 301, {"Location": target}))]

    assert read("/docs/auth/intro", "<p>Tokens") == ["Tokens"]
    with pytest.raises(RunFailed, match="redirects to a login or error page"):
        read("/users/sign_in", "<form><input type=password></form>")


@pytest.mark.parametrize("reader", [n.fetch_json, n.read_lines, n.read_table, n.fetch_page, n.watch_page])
def test_a_login_page_or_a_202_is_not_taken_for_the_content(web, reader):
    wall = web.page("/login", "<table><tr><td>User<tr><td>Password</table>", 200, {"Content-Type": "text/html"})
    with pytest.raises(RunFailed, match="redirects to a login or error page"):
        list(reader(web.page("/report", "", 302, {"Location": wall})))
    with pytest.raises(RunFailed, match="not ready"):
        list(reader(web.page("/stats", "{}", 202)))


def test_a_first_page_that_calls_itself_0_may_be_page_1(web):
    url = api(web, lambda query: {"page": (page := int(query.get("page", 0))), "r": [max(page, 1)] * (page < 3)})
    assert outcome(n.fetch_json(url, path="r", paging="page_number"))[0] == [1, 2]


def test_a_page_number_that_the_server_ignores_is_pointed_out(web):
    items, run = outcome(n.fetch_json(api(web, lambda _: [1]), paging="page_number"))
    assert items == [1]
    assert "`parameter`" in run.problems[0].message


@pytest.mark.parametrize("rel", ['rel="next"', "rel=next", 'title="x"; REL="last next"'])
def test_a_link_header_may_have_any_signs_in_its_address(web, rel):
    url = web.page("/1", "[1]", headers={"Link": f'</9>; rel="next-archive", </2?ids=1;2,3>; {rel}'})
    web.page("/2", "[2]")
    assert outcome(n.fetch_json(url, paging="link_header"))[0] == [1, 2]
    assert web.requests[1].path == "/2?ids=1;2,3"


@pytest.mark.parametrize(
    ("reader", "content"),
    [
        (n.read_table, "a,b\n1,2\n3,4\nTotal,6\n"),
        (n.fetch_json, '[{"a": 1}]'),
        (n.read_lines, "a\nb"),
        (n.read_xml, "<r><a>1</a><a>2</a></r>"),
        (n.read_opml, '<opml><body><outline text="a" xmlUrl="https://a.example/f"/></body></opml>'),
        (
            lambda source, **more: n.fetch_feed([source], **more),
            "<rss><channel><item><title>a</title></item></channel></rss>",
        ),
    ],
)
def test_a_gzip_file_gives_what_it_holds_up_to_the_size_limit(write, web, reader, content):
    expected, packed = list(reader(str(write("plain", content)))), gzip.compress(content.encode())
    assert list(reader(str(write("a.gz", packed)))) == list(reader(web.page("/a.gz", packed))) == expected != []
    with pytest.raises(RunFailed, match="cut short"):
        list(reader(str(write("cut.gz", packed[:-6]))))
    with pytest.raises(RunFailed, match="unpacks to more than 1 MB"):
        list(reader(str(write("big.gz", gzip.compress(content.encode() + b" " * 2**21))), http={"max_megabytes": 1}))
