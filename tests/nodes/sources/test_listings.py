import json
from datetime import UTC, datetime, timedelta

import feedparser
import pytest
from lxml import etree

from pipeloom import nodes as n
from pipeloom.engine import PipeloomError
from tests.flows import pipeloom_command, template, text_of
from tests.nodes.machinery.scraping.layouts import CARD, LAYOUTS, each, page, stories

TITLE = {"name": "title", "selector": "a"}
LINK = {"name": "link", "selector": "a", "attribute": "href"}
PRICE = {"name": "price", "selector": "b"}
DATE = {"name": "date", "selector": "b"}


def listed(*names):
    return "".join(f'<li class="post"><a href="/{name}">{name}</a></li>' for name in names)


def titles(source, **settings):
    return "".join(item["title"] for item in n.page_to_feed(source, **{"item": "li.post", **settings}))


@pytest.fixture
def run(write):
    def run(settings, *options):
        path = write("page.flow.json", text_of(["page out"], page=("page_to_feed", settings), out="output"))
        return pipeloom_command("run", path, "--trust", *options)

    return run


def test_case_04_an_undated_entry_keeps_the_time_it_was_first_seen(web, run):
    settings = {"source": web.page("/", listed("a", "b")), "item": "li"}
    rehearsed = run(settings, "--dry-run").items[1]["published"]
    web.page("/", listed("a"))
    (a,) = run(settings).items
    web.page("/", listed("b", "a"))
    b, a_again = run(settings).items
    assert a_again == a
    assert rehearsed < a["published"] < b["published"]


def test_a_relative_date_is_read_once(web, run):
    settings = {"source": web.page("/", "<li><a href=/a>A</a><b>by the desk 5 hours ago</b>"), "item": "li"}
    (first,) = run(settings | {"fields": [TITLE, LINK, DATE]}).items
    (second,) = run(settings | {"fields": [TITLE, LINK, DATE]}).items
    assert first["published"] == second["published"]
    age = datetime.now(UTC) - datetime.fromisoformat(first["published"])
    assert timedelta(hours=5) <= age < timedelta(hours=6)


def test_a_date_in_a_title_is_not_the_date_of_its_entry(web):
    url = web.page("/", '<li><a href="/a">Minutes of 3 March 2026</a> 2026-04-01')
    assert [item["published"] for item in n.page_to_feed(url, item="li")] == [datetime(2026, 4, 1, tzinfo=UTC)]


def test_other_dates_settle_which_number_is_the_day_or_the_run_asks(web, run):
    url = web.page("/", "<li><a>A</a><b>04/03/2026</b><li><a>B</a><b>on 25/02/2026</b>")
    assert [item["published"].month for item in n.page_to_feed(url, item="li", fields=[TITLE, DATE])] == [3, 2]
    settings = {"source": url, "item": "li:first-child", "fields": [TITLE, DATE]}
    assert "set `day_first`" in run(settings).stderr
    assert run(settings | {"day_first": False}).items[0]["published"].startswith("2026-04-03")


@pytest.mark.parametrize("dates", ["04/03/26 05/03/26", "4-3-26 26-03-05", "4/3/2026 25/02/2026 02/26/2026"])
def test_a_date_that_could_be_either_is_missing_and_named(dates, web, run):
    entry = '<article><h2><a href="/{}">The ferry runs again, part {}</a></h2><span>{}</span></article>'
    dates = dates.split()
    done = run({"source": web.page("/", "".join(entry.format(k, k, date) for k, date in enumerate(dates)))})
    assert done.items[0]["date"] == dates[0] and "published" not in done.items[0]
    doubt = "the day, the month or the year" if "-" in dates[0] else "the day or the month"
    assert f'"{dates[0]}" could have {doubt} first' in done.stderr


@pytest.mark.parametrize("markup", ["<span>3 March</span>", "<span>Mar 3</span>", "<time>04/03</time>"])
def test_a_date_with_no_year_is_kept_as_text_and_named(markup, web, run):
    entry = '<article><h2><a href="/{0}">The ferry runs again, part {0}</a></h2>{1}</article>'
    done = run({"source": web.page("/", entry.format(1, markup) + entry.format(2, markup))})
    assert f">{done.items[0]['date']}<" in markup and "is not a whole date" in done.stderr


def test_a_page_that_comes_again_is_left_out_even_as_the_last_one_allowed(web):
    web.page("/?page=2", listed("b"))
    web.page("/?page=3", listed("b"))
    assert titles(web.page("/", listed("a")), paging="page_number", max_pages=3) == "ab"


def test_an_earlier_page_settles_which_number_is_the_day(web):
    web.page("/2", "<li><a>B</a><b>04/02/2026</b>")
    url = web.page("/", "<li><a>A</a><b>25/02/2026</b></li><a rel=next href=/2>On</a>")
    assert [item["published"].day for item in n.page_to_feed(url, "li", [TITLE, DATE], max_pages=2)] == [25, 4]


@pytest.mark.parametrize("fields", [[TITLE, LINK, PRICE], [TITLE, PRICE]])
@pytest.mark.parametrize("blue", ["/blue", "/red"])
def test_case_09_ids_differ_and_outlast_a_new_price(fields, blue, web):
    def ids(price):
        url = web.page("/", f"<li><a href=/red>Red</a><b>{price}</b><li><a href={blue}>Blue</a><b>{price}</b>")
        return [item["id"] for item in n.page_to_feed(url, item="li", fields=fields)]

    assert ids(5) == ids(6)
    assert len(set(ids(5))) == 2


def test_case_14_control_characters_go_and_text_stays_text(web, run):
    url = web.page("/", "<li><a href=/a>a\x03b</a><p>x]]&gt;y &amp; &lt;z<li><a href=/b>c</a><p>&lt;b&gt;d&lt;/b&gt;")
    done = run({"source": url, "item": "li", "fields": [TITLE, {"name": "summary", "selector": "p"}]}, "-f", "rss")
    feed = etree.fromstring(done.stdout.encode())
    assert feed.xpath("//item/title/text()") == ["ab", "c"]
    assert [etree.HTML(html).xpath("string()") for html in feed.xpath("//item/description/text()")] == [
        "x]]>y & <z",
        "<b>d</b>",
    ]


def test_case_15_the_charset_may_be_only_in_the_page(web):
    body = f'<meta charset="utf-8">{listed("Café")}'.encode()
    assert titles(web.page("/", body, headers={"Content-Type": "text/html"})) == "Café"


def test_case_16_links_start_from_the_base_or_the_last_redirect(web):
    entry = '<li><a href="y">Y</a><img src="./p.png">'
    web.page("/new/", entry)
    (moved,) = n.page_to_feed(web.page("/old", "", 302, {"Location": "/new/"}), item="li")
    assert (moved["link"], moved["image"]) == (f"{web.url}/new/y", f"{web.url}/new/p.png")
    (based,) = n.page_to_feed(web.page("/post/7/", f'<base href="/cdn/">{entry}'), item="li")
    assert based["image"] == f"{web.url}/cdn/p.png"


def test_an_entry_inside_its_link_has_that_link(web):
    url = web.page("/", '<a href="/a"><h3>A</h3></a><a href="/b"><h3>B</h3></a>')
    assert [item["link"] for item in n.page_to_feed(url, item="h3")] == [f"{web.url}/a", f"{web.url}/b"]


def test_case_17_a_missing_field_stays_missing(web):
    url = web.page("/", "<li><a>A</a><b>1</b><li><a>B</a><li><a>C</a><b>3</b>")
    items = n.page_to_feed(url, item="//li", fields=[TITLE, PRICE])
    assert [(item["title"], item.get("price")) for item in items] == [("A", "1"), ("B", None), ("C", "3")]


def test_case_18_a_title_has_the_text_after_a_child_tag(web):
    assert titles(web.page("/", '<li class="post"><a href="/a">Café <b>opens</b> today</a>')) == "Café opens today"


@pytest.mark.parametrize("changed", ["<li>Moved", '<li class="post"><b>1</b>'])
def test_case_19_a_page_that_changed_fails_the_run_even_beside_another(changed, web, write, tmp_path):
    settings = {"source": web.page("/", listed("a")), "item": "li.post", "fields": [TITLE, PRICE]}
    other = {"source": web.page("/other", listed("b")), "item": "li"}
    nodes = {"town": ("page_to_feed", settings), "other": ("page_to_feed", other), "out": "output"}
    command = "run", write("f.json", text_of(["other out", "town out"], **nodes)), "--trust", "-o", tmp_path / "f.rss"
    assert pipeloom_command(*command).returncode == 0
    before = (tmp_path / "f.rss").read_bytes()
    web.page("/", changed)
    done = pipeloom_command(*command)
    assert (done.returncode, (tmp_path / "f.rss").read_bytes()) == (1, before)
    assert "town." in done.stderr


@pytest.mark.parametrize(
    ("second", "on_error", "code"),
    [(listed("b"), "skip", 3), (listed("b"), "stop", 1), ("<p>", "skip", 1), ("<p>", "keep", 1)],
)
def test_one_bad_page_follows_on_error_and_all_bad_pages_fail(second, on_error, code, web, write):
    urls = write("urls.txt", "1\n2")
    web.page("/1", "<p>"), web.page("/2", second)
    settings = {"source": template(web.url + "/{{ text }}"), "item": "li.post", "on_error": on_error}
    flow = text_of(["urls page"], urls=("read_lines", {"source": str(urls)}), page=("page_to_feed", settings))
    done = pipeloom_command("run", write("f.json", flow), "--trust")
    assert done.returncode == code
    assert [item["title"] for item in done.items if "title" in item] == (["b"] if code == 3 else [])


@pytest.mark.parametrize("kind", ["rss", "atom"])
def test_a_page_becomes_a_whole_feed(kind, web, run):
    url = web.page("/", LAYOUTS["blog cards"][0])
    feed = feedparser.parse(run({"source": url.replace("//", "//desk:hidden@")}, "-f", kind).stdout)
    assert (feed.bozo, feed.feed.title, feed.feed.link) == (False, "Quay News", url)
    entry, story = feed.entries[0], stories()[0]
    assert (entry.id, entry.summary, entry.published_parsed[:3]) == (web.url + story.path, story.text, (2026, 3, 28))
    assert entry.enclosures[0].href == web.url + story.picture
    assert "hidden" not in str(feed)


def test_markup_in_a_summary_is_sanitised(web):
    url = web.page("/", '<li><a href="javascript:x()">A</a><div><p onclick="x()">Hi<script>x()</script></p></div>')
    fields = [TITLE, {"name": "description", "selector": "div", "attribute": "inner_html"}]
    assert [item["summary"] for item in n.page_to_feed(url, item="li", fields=fields)] == ["<p>Hi</p>"]


def test_only_a_dry_run_tells_its_choice_and_another_can_be_taken(web, run):
    source = {"source": web.page("/", LAYOUTS["two lists"][0])}
    plain, done = run(source), run(source, "--dry-run")
    assert not plain.stderr
    assert "`alternative` 2 gives 10 at ol.top > li" in done.stderr
    told, _ = json.JSONDecoder().raw_decode(done.stderr[done.stderr.index("{") :])
    assert run(source | told).items == plain.items
    assert len(list(n.page_to_feed(**source, alternative=2))) == 10
    with pytest.raises(PipeloomError, match="has no list 9"):
        list(n.page_to_feed(**source, alternative=9))


def test_a_page_with_only_menus_is_an_error(web):
    with pytest.raises(PipeloomError, match="found no list of entries"):
        list(n.page_to_feed(web.page("/", page(""))))


@pytest.mark.parametrize(
    ("link", "settings"),
    [
        ('<link rel="next" href="{}">', {"max_pages": 9}),
        ('<a href="{}">Older posts »</a>', {"max_pages": 9}),
        ('<p class="on"><a href="{}">Go</a></p>', {"next": ".on"}),
        ('<a class="on" href="{}">Go</a>', {"next": "//a[@class='on']/@href"}),
        ("", {"paging": "link_header"}),
    ],
)
def test_paging_follows_links_until_one_leads_back(link, settings, web):
    for name, following in ("ab", "bc", "ca"):
        headers = {} if link else {"Link": f"</{following}>; rel=next"}
        web.page(f"/{name}", listed(name) + link.format(following), headers=headers)
    assert titles(f"{web.url}/a", **settings) == "abc"
    assert titles(f"{web.url}/a", **settings | {"max_pages": 2}) == "ab"
    assert titles(f"{web.url}/a") == "a"


def test_paging_by_number_ends_at_an_empty_page_and_keeps_the_list_it_found(web, run):
    pages = {"/": stories()[:5], "/?p=1": stories()[:5], "/?p=2": stories()[5:], "/?p=3": []}
    url = web.route("/", lambda request: request.reply(page(each(CARD, pages[request.path]))))
    done = run({"source": url, "paging": "page_number", "parameter": "p"})
    assert (done.returncode, [item["title"] for item in done.items]) == (0, [story.title for story in stories()])


def test_a_later_page_with_no_entries_makes_the_run_partial(web, run):
    url = web.page("/", listed("a") + f'<a rel="next" href="{web.page("/2", "<p>")}">2</a>')
    done = run({"source": url, "item": "li", "max_pages": 5})
    assert (done.returncode, len(done.items)) == (3, 1)
    assert "page 2" in done.stderr


def test_an_entry_in_bold_is_not_lost(web):
    rows = [f'{day} March 2026 - <a href="/{day}">Results of regatta number {day}</a>' for day in (4, 3, 2, 1)]
    rows[1] = f"<b>{rows[1]}</b>"
    items = list(n.page_to_feed(web.page("/", f"<ul><li>{'<li>'.join(rows)}</ul>")))
    assert [(item["title"][-1], item["published"].day) for item in items] == [("4", 4), ("3", 3), ("2", 2), ("1", 1)]


def test_a_date_above_a_heading_belongs_to_that_heading(web):
    entry = '<p>{0} May 2026</p><h3><a href="/{0}">Results of regatta number {0}</a></h3><p>The wind was light.</p>'
    items = list(n.page_to_feed(web.page("/", "".join(map(entry.format, (5, 4, 3))))))
    assert [(item["title"][-1], item["published"].day) for item in items] == [("5", 5), ("4", 4), ("3", 3)]


def headed(name, *titles):
    return "".join(f'<div class="{name}"><h2><a href="/{len(title)}">{title}</a></h2></div>' for title in titles)


def test_case_19_a_consent_page_does_not_pass_for_the_list_but_a_redesign_does(web, run):
    news = "The harbour reopens", "A new ferry timetable for the spring", "Tide tables"
    settings = {"source": web.page("/", headed("post", *news))}
    assert len(run(settings).items) == 3
    web.page("/", headed("choice", "How we use your data", "Manage your privacy settings", "Our partners"))
    done = run(settings)
    assert (done.returncode, done.items) == (1, [])
    assert "consent page" in done.stderr
    for later in (headed("card", *news), headed("card", "Library hours change", "The bridge is closed for repairs")):
        web.page("/", later)
        assert run(settings).returncode == 0


@pytest.mark.parametrize(
    "title",
    ['Tides of day {0}<span class="sr-only"> (opens in a new window)</span>',
     '<span class="screen-reader-text">Continue reading the story: </span><span>Tides of day {0}</span>',
     'Tides of day {0}<i><span class="govuk-visually-hidden">External</span></i>',
     '<span class="visually-hidden">Tides of day {0}</span>', 'Tides <span class="md:not-sr-only">of day {0}</span>'],
)  # fmt: skip
def test_text_for_screen_readers_is_in_a_title_only_if_it_has_no_other(title, web):
    url = web.page("/", "".join(f'<div><h2><a href="/{day}">{title.format(day)}</a></h2></div>' for day in range(3)))
    assert [item["title"] for item in n.page_to_feed(url)] == [f"Tides of day {day}" for day in range(3)]


def test_case_19_a_dated_list_that_takes_the_place_of_another_is_named(web, run):
    settings = {"source": web.page("/", headed("post", "The harbour reopens", "Tide tables", "A new ferry"))}
    assert run(settings).returncode == 0
    events = headed("event", "The autumn regatta weekend", "An evening of sea shanties here", "Open day at the yard")
    web.page("/", events.replace("</h2>", "</h2><time>14 March 2026</time>"))
    done = run(settings)
    assert (done.returncode, len(done.items)) == (3, 3)
    assert "has lost its list" in done.stderr
    assert run(settings).returncode == 0


def test_a_date_whose_year_is_in_doubt_says_so(web, run):
    page = web.page("/", f"<li><a href=/a>A</a><b>{datetime.now(UTC):%y}/03/04</b>")
    assert "the day or the year first" in run({"source": page, "item": "li", "fields": [TITLE, DATE]}).stderr
