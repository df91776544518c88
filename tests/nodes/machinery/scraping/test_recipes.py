import json
import random
from hashlib import sha256
from pathlib import Path

import pytest

from pipeloom import nodes as n
from pipeloom.engine import PipeloomError
from pipeloom.nodes.machinery.pages.fields import fields_within
from pipeloom.nodes.machinery.pages.selectors import selector_for
from pipeloom.nodes.machinery.pages.trees import parse_html
from pipeloom.nodes.machinery.scraping.recipes import alternatives, field_for, recipe_for
from pipeloom.nodes.machinery.text.markup import plain_text
from tests.corpus import corpus_files
from tests.nodes.machinery.scraping.layouts import CARD, LAYOUTS, SITE, each, page, stories


def tree_of(layout):
    return parse_html(LAYOUTS[layout][0], SITE)


def first(tree, selector):
    return selector_for(selector).find(tree)[0]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_its_stories_with_no_selector(layout, web):
    html, shown = LAYOUTS[layout]
    items = list(n.page_to_feed(web.page("/", html)))
    assert [item["title"] for item in items] == [story.title for story in stories()]
    for item, story in zip(items, stories(), strict=True):
        assert item.get("link") == (web.url + story.path if "link" in shown else None)
        assert item.get("image") == (web.url + story.picture if "image" in shown else None)
        assert plain_text(item.get("summary", "")) == (story.text if "summary" in shown else "")
        assert (item["published"] == story.day) == ("published" in shown)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_saved_settings_are_short_and_give_the_same_items_from_a_longer_page(layout, web):
    url = web.page("/", LAYOUTS[layout][0])
    settings = alternatives(tree_of(layout))[0].settings()

    def undated(items):
        return [item | {"published": None} for item in items]

    found = undated(n.page_to_feed(url))
    web.page("/", LAYOUTS[layout][0].replace("<body>", "<body><div>Closed today</div>"))
    assert undated(n.page_to_feed(url, **settings)) == found
    assert len(settings["item"]) < 50
    assert not any(generated in str(settings) for generated in ("css-", "sc-", "kXyZab", "a8Xk2", "post-"))


@pytest.mark.parametrize("path", corpus_files("pages/listing/*.html"))
def test_a_real_page_gives_its_entries(path, write):
    labels = json.loads(Path(__file__).with_name("listing_labels.json").read_bytes())["links"][path.name].split()
    copy = write("page.html", path.read_bytes().replace(b"<head", b'<base href="https://listing.example/"><head', 1))
    found = [sha256(item["link"].encode()).hexdigest()[:6] for item in n.page_to_feed(str(copy))]
    right = len(set(found) & set(labels))
    assert right >= 0.9 * len(labels)
    assert right >= 0.9 * len(found)


def test_a_second_list_is_the_next_alternative():
    assert [(each.item, each.count) for each in alternatives(tree_of("two lists"))[:2]] == [
        ("div.entry", 8),
        ("ol.top > li", 10),
    ]


@pytest.mark.parametrize("body", ["", '<h2>Back soon</h2><p><a href="/status">See how the repairs are going</a></p>'])
def test_menus_and_notices_are_no_list(body):
    assert alternatives(parse_html(page(body))) == []


@pytest.mark.parametrize("seed", range(12))
def test_a_part_that_an_entry_lacks_is_not_taken_from_its_neighbour(seed, web):
    chance = random.Random(seed)
    some = stories(chance.randint(5, 40))
    bare = chance.sample(some, len(some) // 4)
    head, text = chance.choice(
        [
            ('<dt><a href="{path}">{title}</a></dt>', "<dd>{text}</dd>"),
            ('<h2><a href="{path}">{title}</a></h2>', "<p>{text}</p>"),
            ('<li><a href="{path}">{title}</a>', "<p>{text}</p>"),
        ]
    )
    body = "".join(each(head + ("" if story in bare else text), [story]) for story in some)
    items = n.page_to_feed(web.page("/", page(f"<div>{body}</div>")))
    assert [(item["title"], item.get("summary")) for item in items] == [
        (story.title, None if story in bare else story.text) for story in some
    ]


@pytest.mark.parametrize("count", [1, 2, 300])
def test_a_list_may_have_any_length(count):
    assert alternatives(parse_html(page(each(CARD, stories(count)))))[0].count == count


@pytest.mark.parametrize(
    ("layout", "clicked", "count", "title"),
    [
        ("blog cards", "h2", 8, stories()[0].title),
        ("utility classes", ".text-lg", 8, stories()[0].title),
        ("sibling rows", "td a", 8, stories()[0].title),
        ("microdata", "[itemprop=name]", 8, stories()[0].title),
        ("two lists", "ol a", 10, "An older story that many people have read, number 0"),
        ("huge menu and tag cloud", "nav a", 60, "A long guide to everything about the subject 0"),
    ],
)
def test_a_clicked_headline_gives_its_fellows(layout, clicked, count, title):
    tree = tree_of(layout)
    recipe = recipe_for(tree, first(tree, clicked))
    assert recipe.count == count
    assert fields_within(tree, first(tree, recipe.item), recipe.fields)["title"] == title


@pytest.mark.parametrize(
    ("layout", "clicked", "last"),
    [
        ("shop grid", ".price", {"price": "£7.50"}),
        ("sibling rows", "span + a", {"text": "7 replies"}),
        ("blog cards", "img", {"image_2": f"{SITE}/pictures/7.jpg"}),
    ],
)
def test_a_clicked_part_is_found_in_every_entry(layout, clicked, last):
    tree = tree_of(layout)
    recipe = alternatives(tree)[0]
    field = field_for(tree, recipe, first(tree, clicked))
    assert fields_within(tree, selector_for(recipe.item).find(tree)[-1], [field]) == last


def test_a_click_outside_the_entries_is_refused():
    tree = tree_of("blog cards")
    with pytest.raises(PipeloomError, match="none of the entries"):
        field_for(tree, alternatives(tree)[0], first(tree, "h1"))
