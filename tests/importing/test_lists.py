"""pluck configurations and OPML lists."""

import json

import pytest

from pipeloom import PipeloomError
from pipeloom import nodes as n
from pipeloom.importing import import_file
from tests.corpus import CORPUS, corpus_files, needs_corpus
from tests.importing.converting import imported, run, told, types


def feed(title, day):
    item = f"<item><title>{title}</title><pubDate>2026-03-0{day}</pubDate></item>"
    return f'<rss version="2.0"><channel><title>A</title>{item}</channel></rss>'


@pytest.mark.parametrize("path", corpus_files("pluck/*.toml", "feeds/**/*.opml"))
def test_every_sample_imports(path, tmp_path):
    assert import_file(path, tmp_path).is_complete


@needs_corpus
def test_pluck_configurations_give_their_expected_results(tmp_path):
    folder = CORPUS / "pluck"
    cases = [each for each in json.loads((folder / "expected.json").read_text()) if "config_file" in each]
    assert cases
    for case in cases:
        made = import_file(folder / case["config_file"], tmp_path)
        assert run(made, source=str(folder / case["input_file"])) == [case["expected"]]


def test_a_pluck_configuration_asks_for_its_page(tmp_path, web):
    made = imported(tmp_path, '# Prices\n[[pluck]]\nactivators = ["<b>"]\ndeactivator = "<"\nname = "price"', "a.txt")
    assert (made.format, made.flow.description) == ("pluck", "Prices")
    assert run(made, source=web.page("/", "<b>4</b>")) == [{"price": "4"}]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_pluck_configuration_keeps_its_comment_however_it_is_saved(tmp_path, write, encoding):
    text = '# Crème brûlée à côté\r\n[[Pluck]]\r\nactivators = ["<b>"]\r\ndeactivator = "<"'
    assert import_file(write("a.toml", text.encode(encoding)), tmp_path).flow.description == "Crème brûlée à côté"


def test_the_folders_of_a_list_are_merged_with_the_newest_first(tmp_path, web, write):
    write("local.xml", feed("Local", 2))
    old, new = web.page("/old", feed("Old", 1)), web.page("/new", feed("New", 3)).replace("http:", "feed:")
    outlines = f"""<outline xmlUrl="{old}"/><outline text="A note"/>
    <outline text="Harbour"><outline xmlUrl="{new}"/><outline xmlUrl="{old}"/><outline xmlUrl="local.xml"/></outline>"""
    text = f"<?xml version='1.0'?><!-- <a> --><opml><head><title>Desk</title></head><body>{outlines}</body></opml>"
    made = imported(tmp_path, text, "list.xml", into=tmp_path / "flows")
    assert (made.flow.name, types(made)) == ("Desk", ["fetch_feed", "fetch_feed", "merge", "sort", "output"])
    assert [item["title"] for item in run(made)] == ["New", "Local", "Old"]
    assert "more than once" in told(made) and '"A note" names no feed' in told(made)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[pluck]]\nactivators = [", "not valid TOML"),
        ("<opml><body/></opml>", "lists no feed"),
        ('[{"action": "buy"}]', "none of the formats"),
    ],
)
def test_a_broken_file_gets_its_cause(tmp_path, text, cause):
    with pytest.raises(PipeloomError, match=cause):
        imported(tmp_path, text, "old.txt")


@pytest.mark.parametrize(
    ("attributes", "url"),
    [
        ('xmlUrl="feed://a.example/rss"', "http://a.example/rss"),
        ('xmlUrl="feed:https://a.example/rss"', "https://a.example/rss"),
        ('xmlUrl="itpc://a.example/rss"', "http://a.example/rss"),
        ('xmlUrl="a.example/rss"', "http://a.example/rss"),
        ('type="rss" url="https://a.example/rss"', "https://a.example/rss"),
    ],
)
def test_an_address_in_a_list_is_one_that_can_be_fetched(attributes, url, write, tmp_path):
    path = write("my.opml", f'<opml><body><outline text="A" {attributes}/></body></opml>')
    assert [each["url"] for each in n.read_opml(str(path))] == [url]
    result = import_file(path, tmp_path)
    assert (result.flow.nodes["feeds"].settings["sources"], result.report) == ([url], [])


def test_a_broken_list_is_refused_for_the_fault_that_cannot_be_mended(write, tmp_path):
    outlines = '<outline text="R&D"/>\n<outline text="The "best" one"/>'
    path = write("my.opml", f'<?xml version="1.0"?>\n<opml><body>{outlines}</body></opml>')
    with pytest.raises(PipeloomError, match="line 3"):
        import_file(path, tmp_path)
