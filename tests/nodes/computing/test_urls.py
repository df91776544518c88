import random

import pytest

from pipeloom import RunFailed
from pipeloom import nodes as n
from tests.flows import value_of


def test_any_text_stays_one_segment_and_one_parameter():
    chance = random.Random(4)
    for _ in range(40):
        text = "".join(chance.choices("a /?#&=+%é@:", k=8))
        parts = value_of(
            n.parse_url(n.build_url("https://a.example", path=[text], query=[{"name": "q", "value": text}]))
        )
        assert (parts["host"], parts["file"], parts["parameters"]) == ("a.example", text, {"q": text})


def test_parameters_replace_those_of_the_base():
    query = [{"name": "page", "value": [2, 3]}, {"name": "old", "value": None}]
    url = n.build_url("https://a.example/v1/?key=a%2Cb&page=1&old=1#top", path=["x", ""], query=query)
    assert value_of(url) == "https://a.example/v1/x?key=a%2Cb&page=2&page=3#top"


@pytest.mark.parametrize(
    "flow", [n.parse_url("https://a.example:port/"), n.build_url("https://a.example", path=[".."])]
)
def test_mistakes_are_named(flow):
    with pytest.raises(RunFailed, match=r"is not a URL|out of the path"):
        list(flow)


def test_an_item_without_an_id_does_not_get_another_address():
    url = n.build_url("https://a.example", path=["users", {"template": "{{ id }}"}, "posts"], to="url")
    with pytest.raises(RunFailed, match="a segment is empty"):
        list(n.items([{"id": None}]) | url)


@pytest.mark.parametrize("url", ["shop.example", "shop.example/tea?size=2", "shop.example:8080"])
def test_a_host_is_found_without_a_scheme(url):
    assert list(n.parse_url(url, part="host")) == [{"value": "shop.example"}]
    assert list(n.parse_url("photo.jpg", part="file")) == [{"value": "photo.jpg"}]
    assert list(n.parse_url("index.php/tea", part="path")) == [{"value": "index.php/tea"}]
