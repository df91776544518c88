"""Full Text, Crawl, Watch for Change and paging through pages, against a real server."""

import random
import re
from collections import Counter
from itertools import pairwise

import lxml.html
import pytest

import pipeloom
from pipeloom import nodes as n
from pipeloom.engine.errors import InvalidFlow, RunFailed
from pipeloom.engine.running.run import Run
from tests.corpus import corpus_files
from tests.flows import pipeloom_command, template
from tests.loopback import Site

HTML = {"Content-Type": "text/html; charset=utf-8"}
PROSE = "".join(
    f"<p>On night {night} the keeper climbed the stairs and lit the lamp at dusk.</p>" for night in range(8)
)


def ran(flow, **options):
    run = Run(flow, trust=True, **options)
    return list(run), " | ".join(f"{problem.severity}: {problem.message}" for problem in run.problems)


@pytest.fixture
def saved(tmp_path):
    """Gives the flow at one path, so that its state lasts from run to run."""

    def saved(flow):
        flow.save(tmp_path / "lasting.flow.json")
        return pipeloom.load(tmp_path / "lasting.flow.json")

    return saved


def story(body):
    menu = "<nav><a href='/'>Home</a></nav><div class='sidebar'><a href='/ad'><img src='/ad.png'></a></div>"
    return f"<html><body>{menu}<article>{PROSE}{body}</article><footer>All rights reserved</footer></body></html>"


def article(url, **settings):
    (item,) = n.items([{"link": url}]) | n.full_text(**settings)
    return item["content"]


def words(text):
    return Counter(re.findall(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+", text.lower()))


@pytest.mark.parametrize("source", corpus_files("pages/articles/*/source.html"))
def test_real_articles_have_the_expected_words_and_pictures(web, source):
    content = article(web.page("/story", source.read_bytes(), headers=HTML))
    found = words(" ".join(lxml.html.fromstring(content).itertext()))
    expected = words(source.with_name("expected.txt").read_text("utf-8"))
    assert 2 * (found & expected).total() / (found.total() + expected.total()) >= 0.9
    assert "<img" in content or "<img" not in source.with_name("expected.html").read_text("utf-8")


def test_an_article_keeps_its_markup_and_loses_menus_and_scripts(web):
    body = (
        "<p onclick='x()'>To trim the wick, <a href='../wick'>run</a> <code>trim</code>.</p><pre>a = 1\n  b = 2</pre>"
    )
    content = article(web.page("/post/7/", story(body + "<script>x()</script>"), headers=HTML))
    assert f'<p>To trim the wick, <a href="{web.url}/post/wick">run</a> <code>trim</code>.</p>' in content
    assert "<pre>a = 1\n  b = 2</pre>" in content
    assert not re.search(r"Home|rights|ad\.png|x\(\)", content)


@pytest.mark.parametrize(
    "picture",
    [
        "<img src='pic'>",
        "<div><figure><img src='pic'><figcaption>Lens</figcaption></figure></div>",
        "<p><img src='data:image/gif;base64,R0' data-src='pic'></p>",
        "<img src='blank.gif' data-srcset='small 1x, pic 2x'>",
        "<picture><source srcset='pic'><img></picture>",
        "<img src='blank.gif'><noscript><img src='pic'></noscript>",
        "<img src='pic'><img src='count.gif' width='1' height='1'>",
    ],
)
def test_pictures_are_kept_however_they_are_loaded(web, picture):
    content = article(web.page("/post/", story(picture), headers=HTML))
    assert re.findall(r'<img[^>]*src="([^"]*)', content) == [f"{web.url}/post/pic"]


def test_a_selector_says_where_the_article_is(web):
    url = web.page("/", story("<h2>Last</h2>"), headers=HTML)
    assert "keeper" in article(url)
    assert article(url, selector="h2") == "<h2>Last</h2>"


def test_a_rerun_neither_fetches_nor_extracts_again(web, monkeypatch):
    url = web.page("/", story(""), headers=HTML)
    first = article(url)
    monkeypatch.delattr("trafilatura.extract")
    assert article(url) == first
    assert len(web.requests) == 1


@pytest.mark.parametrize("sign", ["updated", "published", "title"])
def test_an_article_is_fetched_again_when_its_item_changes(web, sign):
    def flow(value):
        return n.items([{"link": web.url + "/", sign: value}]) | n.full_text(selector="p")

    def content(value):
        (item,) = run = Run(flow(value), trust=True)
        return item["content"], [problem.severity for problem in run.problems]

    web.page("/", "<p>Old", headers=HTML)
    assert content("2026-03-01") == ("<p>Old</p>", [])
    web.page("/", "", 404)
    assert content("2026-03-02") == ("<p>Old</p>", ["partial"])
    web.page("/", "<p>New", headers=HTML)
    list(Run(flow("2026-03-02"), trust=True, preview=True))
    assert content("2026-03-02") == content("2026-03-03") == content("2026-03-03") == ("<p>New</p>", [])
    assert len(web.requests) == 4


def test_an_item_without_an_article_stays_as_it_was_and_is_named(web, write):
    links = [
        web.url + "/gone",
        web.page("/paper", "%PDF-1.4", headers={"Content-Type": "application/pdf"}),
        web.page("/empty", "<html><body><script>app()</script></body></html>", headers=HTML),
        str(write("own.html", story(""))),
        None,
    ]
    given = [{"link": link, "summary": "short"} for link in links]
    items, said = ran(n.items(given) | n.full_text())
    assert items == given
    assert said.count("partial:") == 5
    assert all(cause in said for cause in ("404", "not a web page", "no article", "not a web address", "no link"))


def test_a_login_goes_only_to_the_site_that_it_is_for(web):
    http = {"user": "desk", "password": "key", "headers": {"User-Agent": "Owl/1"}}
    with Site() as other:
        for each in (web, other):
            article(each.page("/", story(""), headers=HTML), http=http, site=web.url)
    assert web.requests[0].headers["Authorization"]
    assert (other.requests[0].headers["Authorization"], other.requests[0].headers["User-Agent"]) == (None, "Owl/1")
    with pytest.raises(InvalidFlow, match="which site"):
        article(web.url, http=http)


def test_an_example_site_serves_nothing_but_its_own_pages():
    with pytest.raises(RunFailed, match="no such page"):
        list(n.fetch_page("https://almanac.example/../../lighthouse"))


def test_the_bundled_example_runs_offline_without_trust():
    done = pipeloom_command("run", "full-text-feed")
    assert (done.returncode, done.stderr) == (0, "")
    assert [len(item["content"]) > 3 * len(item["summary"]) for item in done.items] == [True] * 3


def site(web, links):
    for path, targets in links.items():
        web.page(path, f"<title>{path}</title>" + "".join(f"<a href='{to}'>on</a>" for to in targets), headers=HTML)
    return web.url + "/"


def crawl(url, **settings):
    return n.crawl(url, **{"delay": 0, **settings})


def titles(flow, **options):
    return [page["title"] for page in ran(flow, **options)[0]]


@pytest.mark.parametrize("seed", range(5))
def test_a_crawl_gives_each_page_once_in_breadth_first_order(web, seed):
    chance, paths = random.Random(seed), ["/", *(f"/{number}" for number in range(20))]
    links = {path: chance.choices(paths, k=3) for path in paths}
    expected = [("/", 0)]
    for path, depth in expected:
        new = dict.fromkeys(to for to in links[path] if to not in dict(expected) and depth < 3)
        expected += [(to, depth + 1) for to in new]
    url = site(web, {path: [*targets, f"{targets[0]}#part"] for path, targets in links.items()})
    assert [(page["title"], page["depth"]) for page in crawl(url, depth=3)] == expected
    assert len(web.requests) == len(expected) + 1


def test_patterns_and_the_bound_narrow_a_crawl(web):
    url = site(web, {"/": ["/a1", "/b", "/a2", "/a3", "/a.png", "mailto:a@a.example"], "/a1": [], "/a2": [], "/a3": []})
    assert titles(crawl(url, pattern="/a", skip="2$")) == ["/", "/a1", "/a3"]
    assert {request.path for request in web.requests} == {"/robots.txt", "/", "/a1", "/a3"}
    pages, said = ran(crawl(url, max_pages=2))
    assert len(pages) == 2 and "stopped after 2 pages" in said
    with pytest.raises(InvalidFlow, match="skip"):
        list(crawl(url, skip="("))


def test_other_sites_are_crawled_only_if_asked_and_get_no_login(web):
    with Site() as other:
        site(other, {"/far": []})
        url = site(web, {"/": [other.url + "/far", "/near"], "/near": []}).replace("//", "//desk:key@")
        assert titles(crawl(url)) == ["/", "/near"] and not other.requests
        assert titles(crawl(url, same_site=False, user_agent="Owl/1")) == ["/", "/far", "/near"]
    assert all(request.headers["Authorization"] for request in web.requests)
    assert {(each.headers["Authorization"], each.headers["User-Agent"]) for each in other.requests} == {(None, "Owl/1")}


def test_a_broken_link_is_named_and_a_redirect_gives_no_page_twice(web):
    web.page("/old", "", 301, {"Location": "/new"})
    pages, said = ran(crawl(site(web, {"/": ["/gone", "/old", "/new"], "/new": []})))
    assert [page["title"] for page in pages] == ["/", "/new"]
    assert re.fullmatch(r"partial: \S+/gone: .*404.*", said)


def test_a_crawl_leaves_downloads_campaign_copies_and_what_redirects_to_a_skipped_page(web):
    web.page("/buy", "", 302, {"Location": "/cart"})
    start = site(web, {"/": ["/a", "/a?utm_source=x", "/b.DOCX", "/c.iso", "/buy"], "/a": [], "/cart": []})
    assert titles(crawl(start, skip="cart")) == ["/", "/a"]
    assert {request.path for request in web.requests} == {"/robots.txt", "/", "/a", "/buy", "/cart"}


def test_a_crawl_enters_frames_and_follows_a_late_refresh_as_a_link(web):
    site(web, {"/menu": [], "/inner": [], "/later": []})
    web.page("/main", "<title>/main</title><meta http-equiv=refresh content='9;/later'><iframe src=inner>", 200, HTML)
    start = web.page("/", "<title>/</title><frameset><frame src=menu><frame src=main></frameset>", headers=HTML)
    assert titles(crawl(start)) == ["/", "/menu", "/main", "/inner", "/later"]


@pytest.mark.parametrize("content", ["0; url=/en/", "0;URL='en/'", " 1 , /en/ "])
def test_a_refresh_at_once_is_a_redirect(web, content):
    site(web, {"/en/": ["/goods/1", "/"], "/goods/1": []})
    start = web.page("/", f'<meta http-equiv="Refresh" content="{content}">', headers=HTML)
    assert titles(crawl(start, depth=1, pattern="goods")) == ["/en/", "/goods/1"]


def test_a_refresh_leads_neither_off_the_site_nor_past_robots_txt(web):
    web.page("/robots.txt", "User-agent: *\nDisallow: /private")
    with Site() as other:
        for path, target in {"/a": other.url, "/b": "/private"}.items():
            web.page(path, f'<meta http-equiv="refresh" content="0;url={target}">', headers=HTML)
        assert titles(crawl(site(web, {"/": ["/a", "/b"]}))) == ["/"]
    assert not other.requests and "/private" not in [request.path for request in web.requests]


def test_robots_txt_is_obeyed_for_the_chosen_user_agent(web):
    url = site(web, {"/": ["/open", "/shut"], "/open": [], "/shut": []})
    web.page("/robots.txt", "User-agent: owl\nDisallow: /sh*t\n\nUser-agent: *\nDisallow: /")
    pages, said = ran(crawl(url, user_agent="Owl/1"))
    assert len(pages) == 2 and "forbids 1 of the pages" in said
    with pytest.raises(RunFailed, match=r"robots\.txt forbids"):
        list(crawl(url))
    assert "/shut" not in [request.path for request in web.requests]
    assert len(titles(crawl(url, obey_robots=False))) == 3
    web.page("/robots.txt", "", 503)
    with pytest.raises(RunFailed, match="not crawled"):
        list(crawl(url, http={"retries": 0}))


@pytest.mark.parametrize(("delay", "robots"), [(0.2, ""), (0, "User-agent: *\nCrawl-delay: 0.2")])
def test_requests_to_a_host_keep_their_distance(web, delay, robots):
    web.page("/robots.txt", robots)
    list(crawl(site(web, {"/": ["/a", "/b"], "/a": [], "/b": []}), delay=delay))
    # Counted from the request before the first page, which a loaded machine can only make longer.
    assert web.requests[-1].time - web.requests[0].time >= 0.4


def test_a_page_is_remembered_only_once_it_was_delivered(web, saved):
    url = site(web, {"/": ["/a", "/b", "/c"], "/a": [], "/b": [], "/c": []})
    flow = saved(crawl(url, depth=1, remember=True) | n.limit(count=2))
    assert titles(flow, dry_run=True) == ["/", "/a"]
    assert [titles(flow) for _ in range(3)] == [["/", "/a"], ["/b", "/c"], []]
    site(web, {"/": ["/a", "/b", "/c", "/d"], "/d": []})
    web.requests.clear()
    assert titles(flow) == ["/d"]
    assert [request.path for request in web.requests] == ["/robots.txt", "/", "/d"]


def priced(web, price, path="/"):
    page = f"<title>Kettle</title><p>{random.random()}</p><div><p>Steel</p><p>{price}</p></div>"
    return web.page(path, page, headers=HTML)


def test_each_change_gives_one_item_with_an_id_of_its_own(web, saved):
    flow, runs = saved(n.watch_page(priced(web, "30"), selector="div")), []
    for price in ("30", "30", "&lt;25", "&lt;25", "30", "&lt;25"):
        priced(web, price)
        runs.append(ran(flow)[0])
    assert list(map(len, runs)) == [0, 0, 1, 0, 1, 1]
    assert len({change["id"] for run in runs for change in run}) == 3
    assert runs[2][0]["diff"] == "- 30\n+ <25"
    assert runs[2][0]["summary"] == "<p><del>30</del></p><p><ins>&lt;25</ins></p>"


def test_a_watched_picture_changes_with_its_address(web, saved):
    flow = saved(n.watch_page(web.page("/", "<p>Today<img src=/a.png>", headers=HTML), selector="img"))
    ran(flow)
    web.page("/", "<p>Today<img src=/b.png>", headers=HTML)
    assert "/b.png" in ran(flow)[0][0]["added"][0]


def test_a_page_that_only_forwards_is_not_taken_for_the_article(web):
    stub = "<meta http-equiv=refresh content='0;url=/story'><p>You are being taken to the article, please wait.</p>"
    item = {"link": web.page("/", stub, headers=HTML), "content": "The start"}
    items, said = ran(n.items([item]) | n.full_text())
    assert items == [item] and "only forwards to /story" in said


def test_ignored_text_is_no_change_but_a_lost_part_is_an_error(web, saved):
    flow = saved(n.watch_page(priced(web, "30, 7 views"), selector="div", ignore=r"\d+ views", first_run="all"))
    assert ran(flow)[0][0]["added"] == ["Steel", "30,"]
    priced(web, "30, 8 views")
    assert ran(flow)[0] == []
    web.page("/", "<p>Closed</p>")
    with pytest.raises(RunFailed, match="matches nothing"):
        ran(flow)


def test_a_change_that_was_not_delivered_comes_again(web, saved):
    hook = web.page("/hook", "", 400)
    flow = saved(n.watch_page(priced(web, "30"), selector="div") | n.http_request(hook, method="POST", on_error="stop"))
    ran(flow)
    priced(web, "25")
    (seen,) = ran(flow, dry_run=True, node="watch_page")[0]
    with pytest.raises(RunFailed, match="400"):
        ran(flow)
    assert ran(flow, dry_run=True, node="watch_page")[0][0]["id"] == seen["id"]
    web.page("/hook", "ok")
    ran(flow), ran(flow)
    assert [request.method for request in web.requests].count("POST") == 2


def test_changes_that_were_read_ahead_but_cut_off_come_again(web, saved):
    pages = [{"url": priced(web, "30", f"/{number}")} for number in range(4)]
    watch = n.watch_page(template("{{ url }}"), selector="div", first_run="all")
    flow = saved(n.items(pages) | watch | n.limit(count=1))
    assert [change["link"] for _ in range(5) for change in ran(flow)[0]] == [page["url"] for page in pages]


def test_fetch_page_follows_next_links_to_a_bound_or_a_loop(web):
    for this, following in pairwise("abca"):
        web.page(f"/{this}", f"<title>{this}</title><p><a rel=next href='/{following}'>on</a></p>", headers=HTML)
    assert titles(n.fetch_page(web.url + "/a")) == ["a"]
    assert titles(n.fetch_page(web.url + "/a", max_pages=2)) == ["a", "b"]
    assert titles(n.fetch_page(web.url + "/a", next="p")) == ["a", "b", "c"]
    assert "one page only" in ran(n.fetch_page(web.url + "/a", next=".older"))[1]


@pytest.mark.parametrize("past_the_end", ["<p>No more</p>", "<li>two</li>"])
def test_fetch_page_counts_pages_to_the_last(web, past_the_end):
    web.page("/list", past_the_end)
    web.page("/list?page=2", "<li>two</li>")
    url = web.page("/list?page=1", "<li>one</li>")
    items, said = ran(n.fetch_page(url, selector="li", paging="page_number"))
    assert ([item["text"] for item in items], said) == (["one", "two"], "")


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("has_pager", [False, True])
def test_a_site_may_count_its_pages_from_0_or_1(web, first, has_pager):
    def answer(request):
        number = int(request.path.partition("=")[2] or first)
        pager = f"<a rel=next href='?page={number + 1}'>Next</a>" * has_pager
        entry = f"<li data-token={len(web.requests)}><a href=/{number}>Story {number - first}</a></li>"
        request.reply(f"<ul>{entry * (number - first < 3)}</ul>{pager}")

    url, expected = web.route("/list", answer), ["Story 0", "Story 1", "Story 2"]
    assert [item["text"] for item in n.fetch_page(url, selector="li", paging="page_number")] == expected
    assert len(web.requests) == 4 + (first == 1 and not has_pager)
    assert titles(n.page_to_feed(url, "li", [{"name": "title", "selector": "a"}], paging="page_number")) == expected


@pytest.mark.parametrize("seed", range(4))
def test_a_change_names_just_the_lines_that_came_and_went(seed, write, saved):
    chance = random.Random(seed)
    old = [chance.choice([f"Line {k}", f"Line {k}", "Read more"]) for k in range(300)]
    gone = {line for line in chance.sample(old, 30) if line != "Read more"}
    new = [f"New {line}" if line in gone else line for line in old]
    new.append(moved := new.pop(next(k for k, line in enumerate(new) if line.startswith("Line"))))
    flow = saved(n.watch_page(str(write("page.html", "<p>".join(old)))))
    ran(flow)
    write("page.html", "<p>".join(new))
    (change,) = ran(flow)[0]
    assert Counter(old) - Counter(change["removed"]) + Counter(change["added"]) == Counter(new)
    assert set(change["removed"]) - {"Read more"} == gone | {moved}
