from concurrent.futures import ThreadPoolExecutor

import pytest

from pipeloom import nodes as n
from pipeloom.engine import PipeloomError
from pipeloom.engine.errors import InvalidFlow
from pipeloom.nodes.machinery.pages.contents import content
from pipeloom.nodes.machinery.pages.selectors import selector_for
from pipeloom.nodes.machinery.pages.trees import parse_html

ROWS = (
    '<ul><li><a href="a">A</a><i>1</i><li><a href="/b">B</a><li class="x y"><a href="javascript:f()">C</a><i>3</i></ul>'
)
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom" xmlns:dc="urn:dc"><entry><xId>1</xId><link>x</link>
<dc:creator dc:role="desk">News</dc:creator></entry><entry><xId>2</xId><link>y</link></entry></feed>"""


def extracted(markup, selector, **settings):
    return list(n.items([{"html": markup, "url": "https://a.example/d/"}]) | n.extract(selector, **settings))


def values(markup, selector, **settings):
    return extracted(markup, selector, matches="all", **settings)[0]["value"]


@pytest.mark.parametrize(
    ("markup", "selector", "expected"),
    [
        (ROWS, "LI.x > a", ["C"]),
        (ROWS, "li:nth-child(2), i", ["1", "B", "3"]),
        (ROWS, "a[href^='/']", ["B"]),
        (ROWS, "//li[i]/a/text()", ["A", "C"]),
        (ROWS, "//a/@href", ["https://a.example/d/a", "https://a.example/b"]),
        (ROWS, "//a[ends-with(@href, 'b')]/@href", ["https://a.example/b"]),
        (ROWS, "//a[matches(., '[AB]')]", ["A", "B"]),
        (ROWS, "sum(//i)", [4]),
        (ROWS, "avg(//i)", [2]),
        (ROWS, "//a/lower-case(.)", ["a", "b", "c"]),
        (ATOM, "for $n in //entry return string-join(($n/xId, $n/link), '|')", ["1|x", "2|y"]),
        (ATOM, "entry > xId", ["1", "2"]),
        (ATOM, "//dc:creator", ["News"]),
        (ATOM, "dc|creator", ["News"]),
        (ATOM, "upper-case(//dc:creator)", ["NEWS"]),
        ("<div><p>a</p><p>b<script>c</script></p></div>", "div", ["a b"]),
        ('<script type="application/ld+json">{"a": "x  y"}</script>', "script", ['{"a": "x  y"}']),
        ('<my-card><a href="x">a</a></my-card>', "//@href", ["https://a.example/d/x"]),
        ("<my-card>a</my-card><my-card>b</my-card>", "my-card", ["a", "b"]),
    ],
)
def test_selectors_are_told_apart_by_their_spelling(markup, selector, expected):
    assert values(markup, selector) == expected


def test_attributes_and_markup_have_absolute_links():
    markup = '<p class="k">x &lt; <img src="p.png" srcset="a,b.png 1x, /c.png 2x"></p>tail'
    image = '<img src="https://a.example/d/p.png" srcset="https://a.example/d/a,b.png 1x, https://a.example/c.png 2x">'
    assert values(markup, "p", attribute="html") == [f'<p class="k">x &lt; {image}</p>']
    assert values(markup, "p", attribute="inner_html") == [f"x &lt; {image}"]
    assert values(ATOM, "//dc:creator", attribute="dc:role") == ["desk"]


@pytest.mark.parametrize("price", ["i", "> i", "./i", ".//i", "//i", "string(//i)", "lower-case(//i)"])
def test_case_17_a_field_that_one_row_lacks_stays_missing(price):
    fields = [{"name": "name", "selector": "a"}, {"name": "price", "selector": price}]
    rows = extracted(ROWS, "li", matches="each", fields=fields)
    assert [(row["name"], row.get("price")) for row in rows] == [("A", "1"), ("B", None), ("C", "3")]


def test_case_18_text_after_a_child_tag():
    assert values("<a>Café <b>opens</b> today</a> not this", "a") == ["Café opens today"]


def test_fields_need_no_outer_selector():
    [item] = extracted(ROWS, "", fields=[{"name": "a.all", "selector": "a", "all": True}])
    assert item["a"] == {"all": ["A", "B", "C"]}


@pytest.mark.parametrize(
    ("selector", "settings", "message"),
    [
        ("li.post", {}, "matches nothing"),
        ("string(//h1)", {}, "matches nothing"),
        ("a", {"attribute": "hfer"}, 'with the attribute "hfer"'),
        ("li", {"fields": [{"name": "a", "selector": "h1"}], "matches": "each"}, "fields.0.selector"),
        ("//a/@href", {"fields": [{"name": "a"}]}, "must find elements"),
    ],
)
def test_finding_nothing_is_an_error(selector, settings, message):
    with pytest.raises(PipeloomError, match=message):
        extracted(ROWS, selector, **settings)


def test_an_optional_selector_leaves_the_field_missing():
    assert "value" not in extracted(ROWS, "h1", optional=True)[0]


@pytest.mark.parametrize("selector", ["", "li[", "//a[", "//a[nope(.)]", "$x", "a >", "count()", "a\x03"])
def test_a_bad_selector_is_refused_before_the_run(selector):
    with pytest.raises(InvalidFlow, match="selector"):
        extracted(ROWS, selector)


@pytest.mark.parametrize(
    "call", ["doc", "fn:doc", "doc-available", "collection", "document", "unparsed-text", "environment-variable"]
)
def test_xpath_reads_nothing_but_its_document(web, write, call):
    for address in (web.page("/own.xml", "<a/>"), write("own.xml", "<a/>").as_uri()):
        with pytest.raises(InvalidFlow, match="selector"):
            extracted(ROWS, f"{call}('{address}')")
    assert not web.requests


@pytest.mark.parametrize("text", ["p", "//p[matches(., '.')]"])
def test_one_selector_serves_many_threads(text):
    def read(number):
        tree = parse_html(f"<p><b>{number}</b></p>" * 20)
        return {content(tree, match) for match in selector_for(text).find(tree)}

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(read, range(100))) == [{str(number)} for number in range(100)]


@pytest.mark.parametrize("data", ['{"a": [{"b": 1}, {"b": 2}]}', {"a": [{"b": 1}, {"b": 2}]}])
def test_json_is_picked_by_path(data):
    def pick(path, **settings):
        return next(iter(n.items([{"data": data}]) | n.extract_json(field="data", path=path, **settings)))["data"]

    assert (pick("a.1.b"), pick("a[?b < `2`].b"), pick("c", optional=True)) == (2, [1], None)
    with pytest.raises(PipeloomError, match="nothing at"):
        pick("c")


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("(1 to 1000000000)", "1,000,000 numbers"),
        ("(1 to count(//p) * 1000000000)", "1,000,000 numbers"),
        (
            "(for $a0 in 'ab'" + "".join(f", $a{i + 1} in concat($a{i}, $a{i})" for i in range(28)) + " return 1)",
            "characters",
        ),
    ],
)
def test_xpath_2_refuses_to_build_too_much(path, message):
    with pytest.raises(PipeloomError, match=message):
        selector_for(path).find(parse_html("<p>a</p>"))


def test_xpath_2_is_bounded_in_time(monkeypatch):
    page = parse_html("<p>a</p>" * 100)
    assert selector_for("(for $n in 1 to 3 return $n * 2)").find(page) == [2, 4, 6]
    endless = selector_for("(some $a in //p, $b in //p, $c in //p, $d in //p, $e in //p satisfies $a = 'b')")
    monkeypatch.setenv("PIPELOOM_XPATH_SECONDS", "0.05")
    with pytest.raises(PipeloomError, match="takes more than"):
        endless.find(page)


def test_an_empty_cell_has_nothing_to_find_in_its_json():
    assert list(n.items([{"j": ""}]) | n.extract_json(field="j", path="a", optional=True)) == [{"j": None}]


def test_with_no_path_all_of_the_json_is_given():
    rows = n.items([{"j": '{"a": 1}'}, {"j": " "}, {"j": [2]}])
    assert list(rows | n.extract_json(field="j")) == [{"j": {"a": 1}}, {"j": None}, {"j": [2]}]
