"""Which of an entry's texts, links and dates become its fields."""

from datetime import UTC, datetime

import pytest

from pipeloom import nodes as n
from pipeloom.engine import PipeloomError
from tests.nodes.machinery.scraping.layouts import CARD, LINE, SITE, each, page, stories


@pytest.fixture
def scrape(write):
    def scrape(body, **settings):
        return list(n.page_to_feed(str(write("page.html", page(body, f'<base href="{SITE}/">'))), **settings))

    return scrape


@pytest.mark.parametrize(
    ("line", "hour"),
    [
        ("14:30-16:00", 14),
        ("14:30 AT SEA", 14),
        ("at 2:30 p.m.", 14),
        ("2:30pm ET", 18),
        ("| 2:30 PM", 14),
        ("14:30 +0100", 13),
        ("14:30 GMT+2", 12),
    ],
)
def test_the_time_in_a_byline_keeps_its_half_of_the_day_and_its_zone(scrape, line, hour):
    byline = f"<span>Posted March 19, 2026 {line} by the news desk</span>"
    items = scrape(each(f'<div><h2><a href="{{path}}">{{title}}</a></h2>{byline}</div>'))
    assert {item["published"] for item in items} == {datetime(2026, 3, 19, hour, 30, tzinfo=UTC)}


def test_a_date_that_a_summary_mentions_is_not_the_entrys(scrape):
    text = "The works start on 1{n} June 2099 and will last for a month or so."
    first = scrape(each(f'<div><h2><a href="{{path}}">{{title}}</a></h2><p>{text}</p></div>'))[0]
    assert first["summary"] == text.format(n=0)
    assert first["published"].year != 2099


def test_entries_take_the_date_of_the_heading_above_them(scrape):
    days = {20: stories()[:3], 19: stories()[3:]}
    items = scrape("".join(f"<h2>{day} March 2026</h2><ul>{each(LINE, some)}</ul>" for day, some in days.items()))
    assert [item["published"].day for item in items] == [20] * 3 + [19] * 5


def test_a_byline_may_be_a_sentence(scrape):
    entry = '<div><h2><a href="{path}">{title}</a></h2><p>Added on {day:%d %B %Y} in local news and events.</p></div>'
    assert scrape(each(entry))[0]["published"] == stories()[0].day


def test_a_short_title_is_the_longest_text_of_its_link(scrape):
    rows = each('<li><a href="{path}"><span>お知らせ</span><span>港の工事についてのお知らせ{n}</span></a></li>')
    assert scrape(f"<ul>{rows}</ul>")[0]["title"] == "港の工事についてのお知らせ0"


def test_a_changelogs_versions_are_its_titles(scrape):
    release = '<h2>2.{n}.0 - {iso}<a class="headerlink" href="#v{n}">¶</a></h2><h3>Added</h3>'
    first = scrape(each(release + "<ul><li>{text}</li><li>Oars</li></ul>"))[0]
    assert (first["title"], first["published"]) == ("2.0.0 - 2026-03-28", stories()[0].day)
    assert first["summary"] == f"<li>{stories()[0].text}</li><li>Oars</li>"


def test_a_short_link_before_its_description_is_the_title(scrape):
    rows = each('<tr><td><a href="{path}">tool{n}</a></td><td>{text}</td><td>{iso}</td></tr>')
    assert scrape(f"<table>{rows}</table>", item="tr")[0]["title"] == "tool0"


@pytest.mark.parametrize(
    "body",
    [
        '<main><h1>Files</h1><pre><a href="?C=N">Name</a> 2026-03-20 10:00</pre></main>',
        '<p>No vacancies at present. Last updated 3 March 2026. See <a href="/x">our advice on careers at sea</a>.</p>',
    ],
)
def test_a_pages_own_heading_or_notice_is_no_entry(scrape, body):
    with pytest.raises(PipeloomError, match="found no list"):
        scrape(body)


def test_a_link_a_picture_and_a_time_need_no_attribute(scrape):
    selectors = {"Title": "h2", "link": "h2 a", "image": "img", "Date": "time", "Description": "p"}
    fields = [{"name": name, "selector": selector} for name, selector in selectors.items()]
    first, story = scrape(each(CARD), item="article", fields=fields)[0], stories()[0]
    assert (first["link"], first["image"]) == (SITE + story.path, SITE + story.picture)
    assert (first["published"], first["summary"]) == (story.day, story.text)


def test_the_words_around_a_link_are_not_taken_for_its_address(scrape):
    with pytest.raises(PipeloomError, match="Choose the <a> in it"):
        scrape(each(CARD), item="article", fields=[{"name": "link", "selector": "h2"}])


def test_a_tables_header_is_no_entry(scrape):
    rows = each('<tr><td><a href="{path}">{title}</a></td></tr>')
    assert len(scrape(f"<table><tr><th>Subject</th></tr>{rows}</table>", item="tr")) == len(stories())
