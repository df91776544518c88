import json
import random

import pytest

import pipeloom
from pipeloom import nodes as n
from pipeloom.engine import PipeloomError
from pipeloom.nodes.machinery.pages import xml_reading
from tests.corpus import CORPUS, corpus_files, needs_corpus
from tests.flows import rss, template

HTML = {"Content-Type": "text/html"}
PAGE = """<html><head><title> The\n menu </title><style>p {}</style></head><body><h1>To<i>day</i></h1>
<script>hidden()</script><!-- list --><p>Leek\n soup<hr><p>Rye<br>bread<!-- end --><table><tr><td>1<td>2</table>
<pre>a\nb</pre></body></html><p>Late"""


def texts(*arguments, **settings):
    return [item["text"] for item in n.fetch_page(*arguments, **settings)]


def test_a_page_gives_its_address_title_source_and_text(web):
    url = web.page("/menu", PAGE)
    text = "Today\nLeek soup\nRye\nbread\n1 2\na\nb\nLate"
    assert list(n.fetch_page(url)) == [{"url": url, "title": "The menu", "html": PAGE, "text": text}]


def test_markers_cut_and_split_the_source(web):
    url = web.page("/menu", PAGE)
    assert texts(url, from_="<!-- list -->", to="<!-- end", split="<hr>") == ["Leek soup", "Rye\nbread"]
    assert texts(url, from_="Leek", to="<", keep_from=False) == ["soup"]
    assert texts(url, to="<hr>", selector="p") == ["Leek soup"]
    assert texts(url, selector="count(//p)") == ["3"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"from_": "<H1>"}, "from: .*another case"),
        ({"from_": "Rye", "to": "Leek"}, "to: .*after the `from`"),
        ({"split": "<li>"}, "split: .*has no"),
        ({"selector": "table > tbody > tr"}, "selector: .*matches nothing. Leave out tbody"),
    ],
)
def test_what_finds_nothing_is_an_error(web, settings, message):
    with pytest.raises(PipeloomError, match=message):
        texts(web.page("/menu", PAGE), **settings)


def test_case_14_control_characters_in_a_page(write):
    [page] = n.fetch_page(str(write("a.html", "<title>a\x03b</title><p>x]]&gt;y &amp; &lt;z&#3;</p>")))
    assert (page["title"], page["text"]) == ("ab", "x]]>y & <z")


@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
def test_case_15_charset_only_in_the_page(web, charset):
    assert texts(web.page("/", f'<meta charset="{charset}">Café'.encode(charset), headers=HTML)) == ["Café"]


def test_a_page_that_names_no_charset_is_read_by_its_bytes(write):
    text = "Le café ouvre à midi, près de la forêt"
    for encoding in ("utf-8", "utf-16", "cp1252"):
        assert texts(str(write("a.html", f"<p>{text}</p>".encode(encoding)))) == [text]


def test_case_16_links_start_from_the_right_base(web):
    def link(url, **settings):
        [item] = n.fetch_page(url, **settings) | n.extract("img", attribute="src")
        return item["value"].removeprefix(web.url)

    assert link(web.page("/post/7/", '<img src="./p.png">')) == "/post/7/p.png"
    based = web.page("/post/8/", '<base href="/cdn/"><img src="./p.png">')
    assert link(based) == link(based, from_="<img") == link(based, selector="img") == "/cdn/p.png"
    web.page("/new/", '<html><img src="y">')
    moved = web.page("/old", "", 301, {"Location": "/new/"})
    assert link(moved) == "/new/y"
    assert list(n.read_xml(moved, path="img")) == [{"src": f"{web.url}/new/y"}]


def test_case_22_a_page_is_read_by_its_content(web):
    url = web.page("/index.php", "<html><body><table><tr><th>a<th>b<tr><td>1<td>2</table></body></html>")
    assert texts(url) == ["a b\n1 2"]
    assert list(n.read_table(url)) == [{"a": "1", "b": "2"}]


def test_no_login_or_secret_goes_into_an_item(web, monkeypatch):
    monkeypatch.setenv("PIPELOOM_SECRET_KEY", "s3cr3t")
    url = web.page("/p", '<a href="#top">up</a>').replace("//", "//desk:hunter2@") + "?key={{ secrets.key }}"
    found = json.dumps(list(n.fetch_page(template(url), selector="a")))
    assert "s3cr3t" in web.requests[0].path
    assert "#top" in found and "s3cr3t" not in found and "hunter2" not in found


@pytest.mark.parametrize("path", corpus_files("pages/listing/*", "pages/encodings/*", "pages/discovery/*"))
def test_real_pages_give_their_titles_and_feeds(web, path):
    facts = json.loads((CORPUS / "pages/index.json").read_text("utf-8"))[f"{path.parent.name}/{path.name}"]
    url = web.page("/", path.read_bytes(), headers=HTML)
    [page] = n.fetch_page(url)
    assert page["title"] == facts["title"]
    assert page["text"] and "function(" not in page["text"]
    if facts["feed_links"]:
        assert next(iter(n.find_feeds(url)))["url"].endswith(facts["feed_links"][0]["href"])


@pytest.mark.parametrize("body", [b"", b"%PDF-1.7", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1"])
def test_what_is_no_page_is_refused(write, body):
    with pytest.raises(PipeloomError, match=r"empty|not a web page"):
        texts(str(write("a.html", body)))


def test_a_page_with_no_feed_says_so(web):
    with pytest.raises(PipeloomError, match="not a page that names a feed"):
        list(n.find_feeds(web.page("/", PAGE)))


def test_a_page_too_deep_to_read_whole_is_refused(write):
    with pytest.raises(PipeloomError, match="nested too deeply"):
        texts(str(write("deep.html", "<div>" * 5000 + "x")))
    assert texts(str(write("deep.html", "<div>" * 2000 + "x"))) == ["x"]


SHOP = """<?xml version="1.0" encoding="{}"?><shop xmlns="urn:shop" xmlns:p="urn:p"><name>Corner</name><goods>
<good id="1" p:kind="leaf"><id>A</id><name>Thé</name><tag>x</tag><tag>y</tag><p:price unit="kg">3</p:price></good>
<good id="2"><name>Café <b>opens</b> today</name></good></goods></shop>"""
GOODS = [
    {
        "@id": "1",
        "p:kind": "leaf",
        "id": "A",
        "name": "Thé",
        "tag": ["x", "y"],
        "p:price": {"unit": "kg", "content": "3"},
    },
    {"id": "2", "name": {"b": "opens", "content": "Café opens today"}},
]


@pytest.mark.parametrize("path", ["", "good", "goods.good", "/shop/goods/good", "//good[@id > 0]", "goods > good"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-1"])
def test_xml_elements_become_items(write, path, encoding):
    source = write("shop.xml", SHOP.format(encoding.removesuffix("-sig")).encode(encoding))
    assert list(n.read_xml(str(source), path=path)) == GOODS


@pytest.mark.parametrize(
    ("content", "path", "message"),
    [
        (SHOP.format("utf-8"), "goods.godo", 'Did you mean "good"'),
        ("<a><b></a>", "", "not well formed.*line 1"),
        ("<a><b/><b/>", "", "not well formed"),
        ("<a><b>1</b></a><a><b>2</b></a>", "", "not well formed"),
        ("<a><b>1</b></a><c>2</c>", "", "not well formed"),
        ("<!DOCTYPE html><p>Log in", "", "web page"),
        ('{"a": 1}', "", "not XML"),
        ("", "", "empty"),
    ],
)
def test_xml_that_gives_nothing_says_why(write, content, path, message):
    with pytest.raises(PipeloomError, match=message):
        list(n.read_xml(str(write("a.xml", content)), path=path))


def test_a_bare_ampersand_is_read_as_meant(write):
    assert list(n.read_xml(str(write("a.xml", "\n<a><b>R&D&nbsp;1</b></a>")))) == [{"b": "R&D\xa01"}]


@pytest.mark.parametrize("held_whole", [700, xml_reading.HELD_WHOLE])
def test_entities_are_neither_fetched_nor_blown_up(write, web, monkeypatch, held_whole):
    monkeypatch.setattr(xml_reading, "HELD_WHOLE", held_whole)

    def read(declarations):
        source = write("a.xml", f"<!DOCTYPE a [{declarations}]><a><b>&e9;</b>{' ' * 800}</a>")
        return list(n.read_xml(str(source), path="b"))

    assert read('<!ENTITY e9 "tea">') == [{"content": "tea"}]
    swelling = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
    outside = (write("own.txt", "private").as_uri(), web.page("/e", "private"))
    for declarations in (swelling, *(f'<!ENTITY e9 SYSTEM "{address}">' for address in outside)):
        with pytest.raises(PipeloomError, match="entity"):
            read(declarations)
    for address in (write("own.dtd", '<!ENTITY e9 "private">').as_uri(), web.page("/dtd", '<!ENTITY e9 "private">')):
        with pytest.raises(PipeloomError, match="entity"):
            read(f'<!ENTITY % more SYSTEM "{address}"> %more;')
    assert not web.requests


@pytest.mark.parametrize("seed", range(20))
def test_streamed_xml_gives_the_items_of_the_whole(monkeypatch, seed):
    chance = random.Random(seed)

    def element(depth):
        name = chance.choice(["a", "b", "p:c"])
        inside = "".join(element(depth - 1) for _ in range(chance.randrange(4))) if depth else ""
        return f'<{name} n="{chance.randrange(99)}">{inside or "é"}</{name}>{chance.choice(["", " ", "t"])}'

    text = f'<r xmlns="urn:r" xmlns:p="urn:p">{"".join(element(3) for _ in range(40))}</r>'
    paths = ["a", "b/p:c", "/r/*", "/r"]
    whole = [list(xml_reading.xml_items([text], path, "", print)) for path in paths]
    monkeypatch.setattr(xml_reading, "HELD_WHOLE", 80)
    chunks = [text[start : start + 7] for start in range(0, len(text), 7)]
    assert [list(xml_reading.xml_items(chunks, path, "", print)) for path in paths] == whole


def test_endless_xml_is_read_as_its_items_are_taken():
    def endless():
        yield "<log>"
        while True:
            yield f"<line><text>{'x' * 1000}</text></line>" * 100

    assert next(xml_reading.xml_items(endless(), "", "", print)) == {"text": "x" * 1000}


def test_an_opml_list_leads_to_its_feeds(web, write):
    url = web.page("/feed?a=1&b=2", rss("Tides"))
    outline = f'<outline text="Sea"><outline text="A" XMLURL="{url}" htmlUrl=""/></outline>'
    feeds = n.read_opml(str(write("my.opml", f"<opml><body>{outline}</body></opml>")))
    assert list(feeds) == [{"title": "A", "url": url, "tags": ["Sea"]}]
    flow = n.read_opml(web.page("/my", f"<opml><body>{outline}</body></opml>")) | n.fetch_feed([template("{{ url }}")])
    assert [item["title"] for item in pipeloom.run(flow)] == ["Tides"]
    with pytest.raises(PipeloomError, match="not OPML"):
        list(n.read_opml(url))


@needs_corpus
def test_a_real_opml_list_is_read_whole():
    path = CORPUS / "feeds/RSParser/Subs.opml"
    assert len(list(n.read_opml(str(path)))) == path.read_text("utf-8").count("xmlUrl=")


def test_a_page_without_a_body_tag_keeps_all_its_text(write):
    page = write("page.html", "<title>Menu</title><nav>Home</nav><main><p>Soup</p></main><p>Bread")
    assert [(each["title"], each["text"]) for each in n.fetch_page(str(page))] == [("Menu", "Home\nSoup\nBread")]


@pytest.mark.parametrize("held_whole", [200, 2_000_000])
def test_the_file_that_a_document_type_names_is_not_opened(write, monkeypatch, held_whole):
    monkeypatch.setattr(xml_reading, "HELD_WHOLE", held_whole)
    doctype = f"""<!DOCTYPE a SYSTEM "{write("own.dtd", '<!ENTITY e "private">').as_uri()}" [<!ENTITY f "tea">]>"""

    def read(text):
        return list(n.read_xml(str(write("a.xml", f"{doctype}<a><b>{text}</b>{' ' * 800}</a>")), path="b"))

    assert read("&f;") == [{"content": "tea"}]
    with pytest.raises(PipeloomError, match="entity"):
        read("&e;")


@pytest.mark.parametrize(
    ("link", "settings"),
    [
        ('<a rel="next" href="?page=2"></a>', {"max_pages": 5}),
        ('<a href="?page=2">Older posts</a>', {"max_pages": 5}),
        ('<nav><a href="?page=2">2</a></nav>', {"next": "nav"}),
        ("", {"paging": "page_number"}),
    ],
)
def test_fetch_page_goes_on_to_the_next_page_only_when_asked(web, link, settings):
    first = web.page("/news", f"<p>one</p>{link}")
    web.page("/news?page=2", "<p>two</p>")
    web.page("/news?page=3", "<p>two</p>")
    assert [item["text"] for item in n.fetch_page(first, selector="p", **settings)] == ["one", "two"]
    assert [item["text"] for item in n.fetch_page(first, selector="p")] == ["one"]


def test_the_text_of_a_page_keeps_a_linked_heading_and_a_cell_that_is_only_spoken(web):
    heading = '<h2><a class="headerlink" href="#a">Ferries</a><a class="headerlink" href="#a">¶</a></h2>'
    url = web.page("/", f'{heading}<table><tr><td>Ayr<td><span class="sr-only">Yes</span></table>')
    assert [item["text"] for item in n.fetch_page(url)] == ["Ferries\nAyr Yes"]


def test_a_value_for_screen_readers_is_kept_outside_links_and_headings(web):
    url = web.page("/", '<html><p>Rating: <i class="stars"></i><span class="sr-only">4 of 5</span>')
    assert [page["text"] for page in n.fetch_page(url)] == ["Rating: 4 of 5"]
