import random

import pytest

from pipeloom import nodes as n
from tests.corpus import CORPUS, needs_corpus


def kept(*items):
    return len(list(n.items(list(items)) | n.unique_stories()))


def on_two_sites(one, other):
    return kept(
        {"title": one, "link": "https://a.example/1"}, {"title": other, "link": "https://harbourpost.example/2"}
    )


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ferry strike ends after nine days", "BREAKING: Ferry Strike Ends After Nine Days!"),
        ("Port wins $5m grant", "Port wins $5m grant, says ministry"),
        ("Café reopens on quay", "Cafe reopens on the quay"),
        ("U.S. port’s cranes lift 1,000 boxes", "US port cranes lift 1000 boxes, officials say"),
        ("港口大桥恢复通车", "快讯:港口大桥恢复通车"),
    ],
)
def test_the_same_story(one, other):
    assert on_two_sites(one, other) == on_two_sites(other, one) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The Harbour Hour podcast, episode 12", "The Harbour Hour podcast, episode 13"),
        ("Python 3.12 released with faster start", "Python 3.13 released with faster start"),
        ("A long history of harbour cranes", "A long history of harbour cranes, part II"),
        ("New tidal power plant opens today in Leeds", "New tidal power plant opens today in York"),
        ("Council will close old harbour bridge", "Council will not close old harbour bridge"),
        ("Rovers beat United in cup final", "United beat Rovers in cup final"),
        ("Getting started with modern C++", "Getting started with modern C#"),
        ("Recipe of the week for busy cooks - Soup", "Recipe of the week for busy cooks - Salad"),
        ("Port wins $5 million grant", "Port wins €5 million grant"),
        ("Port wins A$5m grant", "Port wins US$5m grant"),
        ("Port ends the year at $5m", "Port ends the year at -$5m"),
        ("Open thread", "Open thread"),
        ("", ""),
    ],
)
def test_different_stories(one, other):
    assert on_two_sites(one, other) == 2


def test_the_name_of_the_site_is_no_part_of_the_headline():
    assert on_two_sites("Ferry strike ends", "Ferry strike ends | The Harbour Post") == 1


def test_links_match_apart_from_tracking():
    first = {"title": "Bridge shut", "link": "https://www.a.example/story?id=1"}
    assert kept(first, {"title": "Span closes", "link": "http://a.example/story?ref=rss&id=1&utm_source=x"}) == 1
    assert kept(first, {"title": "Span closes", "link": "https://a.example/story?id=2"}) == 2


@pytest.mark.parametrize("link", ["https://a.example/", "https://a.example/show"])
def test_a_link_that_a_feed_reuses_proves_nothing(link):
    assert kept(*({"title": title, "link": link, "feed": {"title": "A"}} for title in ("Rope", "Sails", "Tar"))) == 3


def test_a_recurring_headline_is_a_new_story():
    def briefing(site, day):
        return {"title": "Morning shipping news", "link": f"https://{site}/{day}", "published": f"2026-03-{day}"}

    assert kept(briefing("a.example", 10), briefing("a.example", 11)) == 2
    assert kept(briefing("a.example", 10), briefing("b.example", 20)) == 2
    assert kept(briefing("a.example", 10), briefing("b.example", 11)) == 1


def test_the_reason_names_the_earlier_item():
    first_only = n.unique_stories.function()
    routes = [first_only({"title": title}) for title in ("Tar", "Ferry strike ends", "Ferry strike ends today")]
    assert routes[2] == ("repeats", 'repeats item 2, "Ferry strike ends", by its headline')


def test_added_words_are_found_among_many_headlines():
    chance = random.Random(5)
    words = ["".join(chance.choices("bcdfgklmp", k=6)) for _ in range(500)]
    short = [chance.sample(words, 8) for _ in range(1000)]
    long = [[chance.choice(words), *title[:4], chance.choice(words), *title[4:], "today"] for title in short]
    titles = short + long
    chance.shuffle(titles)
    assert kept(*({"title": " ".join(title)} for title in titles)) == 1000


@needs_corpus
def test_real_feeds_lose_only_what_they_repeat():
    for path in sorted((CORPUS / "feeds" / "RSParser").glob("*.rss")):
        items = list(n.fetch_feed([str(path)]))
        once = list(n.items(items) | n.unique_stories())
        assert {item["title"] for item in once} == {item["title"] for item in items}, path.name
        assert kept(*items, *(item for item in items if item["link"])) == len(once), path.name
