import json
import random
import re
import tracemalloc
from itertools import chain, repeat

import pytest

from pipeloom import nodes as n
from pipeloom.engine import PipeloomError
from pipeloom.nodes.machinery.plucking.config import read_config
from pipeloom.nodes.machinery.plucking.query import Query
from pipeloom.nodes.machinery.plucking.scanner import captures, captures_in
from pipeloom.nodes.machinery.text.decoding import as_utf8
from tests.corpus import CORPUS, needs_corpus

BOLD = {"activators": ["<b>"], "deactivator": "</b>"}


def plucked(text, **query):
    (item,) = n.items([{"body": text}]) | n.pluck(field="body", queries=[query], gives="lists")
    return item["0"]


@needs_corpus
def test_every_case_of_pluck_itself(write):
    folder = CORPUS / "pluck"
    cases = json.loads((folder / "expected.json").read_bytes())
    assert cases
    for case in cases:
        config = case.get("config_file")
        settings = read_config((folder / config).read_bytes()) if config else {"queries": case["config"]}
        path = folder / case["input_file"] if "input_file" in case else write("input", case["input_text"])
        assert list(n.pluck(str(path), **settings)) == [case["expected"]], case["name"]
        text = path.read_bytes().decode()
        in_field = n.items([{"body": text}]) | n.pluck(field="body", **settings)
        assert list(in_field) == [{"body": text, **case["expected"]}], case["name"]


def naive(text, query, most):
    """Each capture after where it ends, by trying every position of the whole text."""

    def spellings(marker, quote=""):
        texts = marker.split("|")
        requoted = [re.sub("[\"']", mark, each) for each in texts for mark in quote or "\"'"]
        return texts if not query.quotes else requoted if quote else texts + requoted

    def first(texts, start):
        spans = [(at, -len(each)) for at in range(start, len(text)) for each in texts if text.startswith(each, at)]
        return (min(spans)[0], min(spans)[0] - min(spans)[1]) if spans else None

    found, at, stage, quote = [], 0, 0, ""
    while not 0 < query.limit == len(found):
        for marker in query.activators[stage:]:
            if not (span := first(spellings(marker), at)):
                return found
            at, quote = span[1], re.sub("[^\"']", "", text[slice(*span)])[-1:]
        if not (span := first(spellings(query.deactivator, quote), at)):
            return found
        raw, at, stage = text[at : span[0]], span[1], query.permanent
        if len(raw) <= most and not 0 < query.maximum <= len(raw.strip()):
            found.append((at, raw.strip()))
            if len(found) == 1 and query.finisher:
                ends = [
                    text.index(end, at - 1) + len(end) for end in spellings(query.finisher) if end in text[at - 1 :]
                ]
                text = text[: min(ends, default=None)]
    return found


def test_any_chunks_give_what_a_naive_search_does():
    rng, total = random.Random(5), 0

    def letters(least, most):
        return "".join(rng.choices("aab\"' \0", k=rng.randint(least, most)))

    def marker(least=1):
        return "|".join(letters(least, 3) for _ in range(rng.choice([1, 1, 2, 3])))

    def query():
        activators = [marker() for _ in range(rng.randint(1, 2))]
        return Query(
            activators,
            marker(),
            permanent=rng.randint(0, len(activators)),
            finisher=rng.choice(["", marker(2)]),
            limit=rng.choice([0, -1, 2]),
            maximum=rng.choice([0, 0, 4]),
            alternatives="|",
            quotes=rng.random() < 0.4,
        )

    for _ in range(600):
        text, queries, most = letters(0, 90), [query(), query()], rng.choice([5, 100])
        ended = [(end, str(place), got) for place, each in enumerate(queries) for end, got in naive(text, each, most)]
        expected = [capture[1:] for capture in sorted(ended)]
        total += len(expected)
        assert captures_in(text.encode(), queries, len, len, most / 1e6) == expected, (text, queries)
        for size in (1, 2, 3, 7, 100):
            chunks = [text[at : at + size].encode() for at in range(0, len(text), size)]
            assert list(captures(chunks, queries, len, len, most / 1e6)) == expected, (text, queries, size)
    assert total > 1000


def test_the_faults_of_pluck_are_not_copied(write):
    assert plucked("aab1;", activators=["ab"], deactivator=";") == ["1"]
    assert list(n.pluck(str(write("a", "\0<b>a\0b</b>")), queries=[BOLD])) == [{"0": "a\0b"}]
    assert plucked(f"<b>{'x' * 300_000}</b>", **BOLD) == ["x" * 300_000]


def test_alternatives_and_matching_quotes():
    page = """<a href="it's"> <img src='say "a"'>"""
    found = plucked(page, activators=['href="|src="'], deactivator='"', alternatives="|", quotes=True)
    assert found == ["it's", 'say "a"']
    assert plucked("a|b1; a2;", activators=["a|b"], deactivator=";") == ["1"]


def test_sanitize_decodes_and_strips_tags():
    page = r'<b> \u003ci\u003eTea\u003c/i\u003e &amp; <a title="a>b">1 < 2</a><!-- no --></b>'
    assert plucked(page, **BOLD, sanitize=True) == ["Tea & 1 < 2"]
    assert plucked(f"<b>a&#{'9' * 5000};b</b>", **BOLD, sanitize=True) == ["a\ufffdb"]


def test_a_capture_that_never_closes_takes_bounded_memory():
    chunks, said = chain([b"<b>"], repeat(b"x" * 65536, 1000)), []
    tracemalloc.start()
    found = list(captures(as_utf8(chunks, len), [Query(**BOLD)], said.append, len, 0.5))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found, peak < 2_000_000) == ([], True)
    assert "closes the last capture" in said[0]


@pytest.mark.parametrize("size", [1, 100])
@pytest.mark.parametrize(
    ("text", "is_lost"),
    [("[a, b", True), ("[a, b</ul>c, ", True), ("[b", True), ("[a, \n", False), ("[a, </ul>b", False), ("a", False)],
)
def test_text_in_a_capture_that_is_still_open_at_the_end_is_never_lost_in_silence(text, is_lost, size):
    chunks, said = [text[at : at + size].encode() for at in range(0, len(text), size)], []
    found = list(captures(chunks, [Query(["["], ", ", permanent=1, finisher="</ul>")], said.append, len))
    assert ("0", "b") not in found
    assert said == ['"0": no "," closes the last capture, so it is lost'] * is_lost


def test_reading_stops_at_the_limit():
    assert list(captures(repeat(b"<b>a</b>"), [Query(**BOLD, limit=2)], len, len)) == [("0", "a")] * 2


@pytest.mark.parametrize(
    ("encoding", "head"),
    [
        *((name, "") for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        ("mac-roman", '<meta charset="macintosh">'),
    ],
)
@pytest.mark.parametrize("size", [1, 9000])
def test_other_encodings(encoding, head, size):
    data = f"{head}{'.' * 5000} Menü: Café crème für zwei; déjà vu".encode(encoding)
    chunks = as_utf8((data[at : at + size] for at in range(0, len(data), size)), len)
    assert list(captures(chunks, [Query(["Menü:"], ";")], len, len)) == [("0", "Café crème für zwei")]


def test_a_url_is_read_in_the_encoding_of_its_reply(web):
    url = web.page("/", "<b>Чай</b>".encode("koi8-r"), headers={"Content-Type": "text/html; charset=koi8-r"})
    assert list(n.pluck(url, queries=[BOLD])) == [{"0": "Чай"}]


def test_a_capture_in_the_wrong_encoding_is_refused(write):
    with pytest.raises(PipeloomError, match="Name the right encoding"):
        list(n.pluck(str(write("a", b"<b>Caf\xe9</b>")), queries=[BOLD], encoding="utf-8"))


def test_an_item_for_each_capture_keeps_the_other_fields():
    rows = n.items([{"id": 1, "body": "<b>a</b><b>b</b>"}]) | n.pluck(field="body", queries=[BOLD], gives="items")
    assert list(rows) == [{"id": 1, "name": "0", "text": text} for text in "ab"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"queries": [BOLD]}, "give a file or URL"),
        ({"source": "a", "field": "b", "queries": [BOLD]}, "clear one"),
        ({"source": "a", "queries": [BOLD, {**BOLD, "name": "0"}]}, "two queries"),
        ({"source": "a", "queries": [{**BOLD, "permanent": 2}]}, "number of activators"),
        ({"source": "a", "queries": [{**BOLD, "deactivator": "a|", "alternatives": "|"}]}, "empty alternative"),
        ({"field": "body", "queries": [BOLD]}, "has no body"),
    ],
)
def test_wrong_settings_are_named(settings, message):
    with pytest.raises(PipeloomError, match=message):
        list(n.pluck(**settings))


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ('[[pluck]]\nactivators = ["a]\n', "not valid TOML.*line 2"),
        ('[pluck]\nactivators = ["a"]', "start each with"),
        ('[[pluck]]\nactivator = ["a"]', 'Did you mean "activators"'),
        ('[[pluck]]\nactivators = ["a"]', "number 1.*deactivator"),
        ('[[pluck]]\nactivators = ["a"]\ndeactivator = "b"\nlimit = "few"', "limit"),
        ('limit = 1\n[[pluck]]\nactivators = ["a"]', "not part of any"),
    ],
)
def test_a_wrong_configuration_is_reported(config, message):
    with pytest.raises(PipeloomError, match=message):
        read_config(config.encode())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_configuration_as_windows_saves_it(encoding):
    config = '[[pluck]]\r\nActivators = ["<b>"]\r\ndeactivator = "</b>"\r\n'
    assert read_config(config.encode(encoding)) == {"queries": [BOLD]}
