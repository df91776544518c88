"""Pages of many builds around the same stories. `LAYOUTS` has each page and the fields that it shows."""

import json
from datetime import UTC, datetime
from typing import NamedTuple

SITE = "https://quay.example"
TITLES = [
    "Harbour wall repairs begin in spring",
    "Ferry timetable changes",
    "Seals return to the outer sandbank after ten years",
    "New crane arrives",
    "Lifeboat crew trains through the night",
    "Fish market opens on Sundays",
    "Why the tide tables were wrong last week",
    "Dredging done",
]


class Story(NamedTuple):
    n: int
    title: str
    path: str
    day: datetime
    text: str
    picture: str


def stories(count=8):
    return [
        Story(
            n,
            TITLES[n % 8] + (f" (part {n // 8})" if n > 7 else ""),
            f"/news/story-{n}",
            datetime(2026, 3, 28 - n % 15, tzinfo=UTC),
            f"Report {n} from the quay tells what was decided, who pays for it and when the work should end.",
            f"/pictures/{n}.jpg",
        )
        for n in range(count)
    ]


def each(pattern, some=None):
    return "".join(pattern.format(**s._asdict(), iso=s.day.date()) for s in (stories() if some is None else some))


def links(count, folder, words="Topic", around="<li>{}</li>"):
    return "".join(around.format(f'<a href="/{folder}/{n}">{words} {n}</a>') for n in range(count))


def page(body, head=""):
    return f"""<!doctype html><html lang="en"><head><title>Quay News</title>{head}</head><body>
    <div id="top"><h1><a href="/">Quay News</a></h1><ul>{links(6, "section", "Section")}</ul></div>
    {body}<div id="bottom"><p>Published by the harbour office, and free to read.</p>{links(5, "legal", "Terms", "{} ")}
    </div></body></html>"""


def json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def item_list():
    things = [
        {"@type": "NewsArticle", "headline": s.title, "url": s.path, "datePublished": s.day.isoformat()}
        | {"description": s.text, "image": {"@type": "ImageObject", "url": s.picture}}
        for s in stories()
    ]
    crumbs = [{"@type": "ListItem", "name": name, "item": f"{SITE}/{name}"} for name in ("home", "news")]
    listed = [{"@type": "ListItem", "item": thing} for thing in things]
    lists = [{"@type": "BreadcrumbList", "itemListElement": crumbs}, {"@type": "ItemList", "itemListElement": listed}]
    return json_ld({"@graph": lists})


ALL = "link published summary image"
CARD = """<article class="post-{n} post tag-sea"><a href="{path}"><img src="{picture}"></a><header><h2>
    <a href="{path}">{title}</a></h2><time datetime="{iso}">{day:%d %b}</time> <a href="/by/desk">News desk</a></header>
    <p>{text}</p><footer><a rel="tag" href="/tag/{n}">tag {n}</a> <a href="{path}">Read more</a></footer></article>"""
LINE = '<li><a href="{path}">{title}</a></li>'

LAYOUTS = {
    "blog cards": (page(f"<main>{each(CARD)}</main>"), ALL),
    "sibling rows": (
        page(
            "<table><tr><th>No.</th><th>Subject</th></tr>"
            + each("""<tr><td>{n}</td><td><a href="{path}">{title}</a></td></tr><tr><td></td><td><span>{iso}</span>
            <a href="/talk/{n}">{n} replies</a></td></tr><tr><td colspan="2">{text}</td></tr>""")
            + "</table>"
        ),
        "link published summary",
    ),
    "terms": (
        page("<dl>" + each('<dt><a href="{path}">{title}</a></dt><dd>{text}</dd>') + "</dl>"),
        "link summary",
    ),
    "dates as terms": (
        page("<dl>" + each('<dt>{day:%d %B %Y}</dt><dd><a href="{path}">{title}</a></dd>') + "</dl>"),
        "link published",
    ),
    "headings and paragraphs": (
        page(
            "<div><h2>News</h2><p>All that has happened at the quay, with the newest first.</p>"
            + each("""<h3><a href="{path}">{title}</a></h3><p>Posted on {day:%B %d, %Y} by the news desk</p>
            <p>{text}</p>""")
            + "</div>"
        ),
        "link published summary",
    ),
    "changelog": (page("<main>" + each("<h2>{title}</h2><p>{text}</p>") + "</main>"), "summary"),
    "shop grid": (
        page(
            f'<div class="filters"><ul>{links(25, "brand", "Brand")}</ul></div><div class="grid">'
            + each("""<div class="col-md-3"><div class="tile"><img src="data:," data-src="{picture}">
            <a class="name" href="{path}">{title}</a><span class="price">£{n}.50</span>
            <a class="buy" href="/basket?add={n}">Add to basket</a></div></div>""")
            + "</div>"
        ),
        "link image",
    ),
    "JSON-LD only": (page('<div id="app"></div>', item_list()), ALL),
    "JSON-LD beside bare links": (page(f"<ul>{each(LINE)}</ul>", item_list()), ALL),
    "microdata": (
        page(
            each("""<div itemscope itemtype="https://schema.org/Event"><span itemprop="name">{title}</span>
            <meta itemprop="startDate" content="{iso}"><span itemprop="description">{text}</span>
            <a itemprop="url" href="{path}">Tickets</a></div>""")
        ),
        "link published summary",
    ),
    "h-feed": (
        page(
            '<div class="h-feed">'
            + each("""<div class="h-entry"><a class="p-author h-card" href="/by/{n}">The harbour office's news desk</a>
            <span class="p-name">{title}</span><div class="p-summary">{text}</div>
            <a class="u-url" href="{path}"><time class="dt-published" datetime="{iso}">then</time></a></div>""")
            + "</div>"
        ),
        "link published summary",
    ),
    "utility classes": (
        page(
            '<div class="css-1x9ab2 mx-auto"><div class="grid gap-4 md:grid-cols-2">'
            + each("""<a class="flex p-4 sc-bdVaJa kXyZab" href="{path}"><img class="w-full" src="{picture}">
            <div class="flex flex-col"><div class="text-xs">{day:%b %d, %Y}</div><div class="text-lg font-bold">{title}
            </div><div class="text-sm Card_text__a8Xk2">{text}</div></div></a>""")
            + "</div></div>"
        ),
        ALL,
    ),
    "huge menu and tag cloud": (
        page(
            f"<div><ul>{links(90, 'shop', 'Department')}</ul></div><div>{links(120, 't', 'word', '{} ')}</div><ul>"
            + each('<li>{iso} <a href="{path}">{title}</a></li>')
            + f"</ul><nav><ul>{links(60, 'guide', 'A long guide to everything about the subject')}</ul></nav>"
        ),
        "link published",
    ),
    "two lists": (
        page(
            '<section id="latest">'
            + each('<div class="entry"><h3><a href="{path}">{title}</a></h3><p>{text}</p></div>')
            + '</section><aside><h2>Most read</h2><ol class="top">'
            + links(10, "old", "An older story that many people have read, number")
            + "</ol></aside>"
        ),
        "link summary",
    ),
    "lead story": (
        page(
            "<main>"
            + each('<div class="lead"><h2><a href="{path}">{title}</a></h2><p>{text}</p></div>', stories()[:1])
            + '<ul class="more">'
            + each('<li><h3><a href="{path}">{title}</a></h3><p>{text}</p></li>', stories()[1:])
            + "</ul></main>"
        ),
        "link summary",
    ),
    "archive by month": (
        page(
            "".join(
                f"<h2>{month} 2026</h2><ul>"
                + each('<li><span>{day:%d.%m.%Y}</span> » <a href="{path}">{title}</a></li>', some)
                + "</ul>"
                for month, some in (("April", stories()[:1]), ("March", stories()[1:5]), ("May", stories()[5:]))
            )
        ),
        "link published",
    ),
    "forum table": (
        page(
            '<table class="forum"><thead><tr><th><a href="?by=topic">Topic</a></th></tr></thead><tbody>'
            + each("""<tr class="row{n}"><td><img src="/folder.gif" width="16"></td><td><a href="/board/{n}">Board {n}
            </a></td><td><b><a href="{path}">{title}</a></b><br><small>by <a href="/u/{n}">desk{n}</a></small></td>
            <td>{n}</td><td>{day:%a %b %d, %Y}</td></tr>""")
            + "</tbody></table>"
        ),
        "link published",
    ),
    "custom elements with an overlay link": (
        page(
            "<news-list>"
            + each("""<news-card><picture><source srcset="{picture}.webp"><img src="{picture}"></picture>
            <div><span>Harbour</span><h3>{title}</h3><div>{text}</div></div>
            <a class="overlay" href="{path}" aria-label="Open"></a></news-card>""")
            + "</news-list>"
        ),
        "link summary image",
    ),
    "other links before the one to read on": (
        page(
            each("""<div class="card"><a href="/local">Local</a> <a href="https://social.example/share?u={n}">Share</a>
            <img src="data:," data-lazy-src="{picture}"><h3>{title}</h3><p>{text}</p><a href="{path}">Read more</a>
            </div>""")
        ),
        "link summary image",
    ),
    "only the picture is linked": (
        page(each('<div><a href="{path}"><img src="{picture}"></a><h3>{title}</h3><a href="/sea">More news</a></div>')),
        "link image",
    ),
    "kickers and icons": (
        page(
            each("""<a class="tile" href="{path}"><span class="kicker">News from the harbour</span><span>{title}<svg>
            <desc>Arrow</desc></svg><i class="material-icons">chevron_right</i></span></a>""")
        ),
        "link",
    ),
    "calendar leaves": (
        page(
            each("""<div class="event"><div><div>{day:%d}</div><div>{day:%b %Y}</div></div>
            <h3><a href="{path}">{title}</a></h3></div>""")
        ),
        "link published",
    ),
    "other dates before the one of posting": (
        page(
            each("""<div><h2><a href="{path}">{title}</a></h2><span>Updated 1 April 2026</span>
            <span>Closes 9 May 2026</span> <span>{day:%d %B %Y}</span></div>""")
        ),
        "link published",
    ),
    "a heading for each day": (page(each("<h2>{day:%d %B %Y}</h2><ul>" + LINE + "</ul>")), "link published"),
    "table of documents": (
        page("<table>" + each('<tr><td>{iso}</td><td>{title}</td><td><a href="{path}">PDF</a></td></tr>') + "</table>"),
        "link published",
    ),
    "bare links built like the menu": (page(f"<div><ul>{each(LINE)}</ul></div>"), "link"),
    "unclosed tags": (page(each('<div><h2><a href="{path}">{title}</a></h2><p>{text}</p>')), "link summary"),
    "lines with breaks": (
        page("<center><font>" + each('{day:%d %b %Y} - <a href="{path}">{title}</a><br>') + "</font></center>"),
        "link published",
    ),
    "rows of cards between promotions": (
        page(
            '<div class="features">'
            + "".join(f"<div><h3>Reason {n}</h3><p>Good reason number {n} to join us today.</p></div>" for n in "123")
            + "</div>"
            + '<div class="promo"><a href="/join">Join the friends of the harbour today</a></div>'.join(
                '<div class="row">'
                + each(
                    """<div class="col"><div class="card"><img src="{picture}"><div class="card-body">
                    <h5 class="card-title">{title}</h5><p class="card-text">{text}</p><a class="btn" href="{path}">Read
                    </a></div><div class="card-footer"><small>{day:%B %d, %Y}</small></div></div></div>""",
                    stories()[start : start + 3],
                )
                + "</div>"
                for start in (0, 3, 6)
            )
        ),
        ALL,
    ),
}
