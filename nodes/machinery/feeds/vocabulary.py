"""Which elements of a feed hold each standard field, and what their namespaces are called."""

from functools import lru_cache

from pipeloom.nodes.machinery.text.namespaces import NAMESPACES
from pipeloom.nodes.machinery.values.identity import ID_FIELDS, LINK_FIELDS, TITLE_FIELDS

OTHER_SPELLINGS = {
    "http://purl.org/rss/1.0/": "",
    "http://my.netscape.com/rdf/simple/0.9/": "",
    "https://github.com/Podcastindex-org/podcast-namespace/blob/main/docs/1.0.md": "podcast",
}
ATOM = f"{{{NAMESPACES['atom']}}}"
XML_BASE = f"{{{NAMESPACES['xml']}}}base"
XML_LANG = f"{{{NAMESPACES['xml']}}}lang"
RDF_ABOUT = f"{{{NAMESPACES['rdf']}}}about"

# In order of preference. RSS and Atom share the table, as publishers mix the two.
HOLDERS = {
    "id": ("guid", "id", "atom:id"),
    "title": ("title", "atom:title", "dc:title"),
    "link": ("link",),
    "published": (
        "pubDate",
        "published",
        "issued",
        "atom:published",
        "dc:date",
        "dcterms:issued",
        "created",
        "dcterms:created",
        "prism:publicationDate",
    ),
    "updated": ("updated", "modified", "atom:updated", "dcterms:modified"),
    "author": ("dc:creator", "author", "atom:author", "dc:author"),
    "summary": ("description", "summary", "atom:summary", "dc:description"),
    "content": ("content:encoded", "content", "atom:content", "xhtml:body", "fullitem", "body"),
    "tags": ("category", "atom:category", "dc:subject"),
    "enclosures": ("enclosure",),
}
FIELD_HELD_BY = {name: field for field, names in HOLDERS.items() for name in names}

# Extensions that say a field again for some kind of app. They go when the field is dropped.
ALIASES = {
    "title": ("itunes:title", "media:title"),
    "link": ("feedburner:origLink",),
    "author": ("itunes:author", "googleplay:author"),
    "summary": ("itunes:summary", "media:description", "googleplay:description", "itunes:subtitle"),
    "tags": ("itunes:keywords", "media:keywords"),
    "enclosures": ("media:content", "podcast:alternateEnclosure", "feedburner:origEnclosureLink"),
}
# What a row or a scraped page may call a standard field.
STAND_INS = {
    "id": ID_FIELDS,
    "title": TITLE_FIELDS,
    "link": LINK_FIELDS,
    "published": ("published", "pubDate", "date", "Published", "Date"),
    "author": ("author", "Author"),
    "summary": ("summary", "description", "Summary", "Description"),
    "content": ("content", "html", "Content"),
}
ENTRIES = ("item", "entry", "atom:entry")
STANDARD_FIELDS = frozenset({*HOLDERS, "feed"})

# Carries a field that no namespace has a name for, such as a table's column.
OWN_FIELD = "pipeloom:field"
# Marks the author that Atom requires of a feed that has none.
STAND_IN = f"{{{NAMESPACES['pipeloom']}}}standIn"
LINK_ATTRIBUTES = ("href", "url", "src", "uri")

SPELLINGS = {name.lower(): name for name in (*FIELD_HELD_BY, *ENTRIES)}
# Read into a standard field and nowhere else: a second, raw copy of an entry's text would be large and unsafe.
ABSORBED = {name for name in FIELD_HELD_BY if ":" not in name or name.startswith("atom:")} | {*HOLDERS["content"]}
ABSORBED |= STANDARD_FIELDS | {*ENTRIES, OWN_FIELD}
TITLES = (*HOLDERS["title"], *ALIASES["title"])
AUTHORS = (*HOLDERS["author"], *ALIASES["author"])
SUMMARIES = (*HOLDERS["summary"], *ALIASES["summary"])
DATES = (*HOLDERS["published"], *HOLDERS["updated"])


def _loosely(namespace: str) -> str:
    return namespace.lower().removeprefix("http").removeprefix("s").rstrip("/#")


PREFIXES = {_loosely(uri): prefix for prefix, uri in NAMESPACES.items()}
PREFIXES |= {_loosely(uri): prefix for uri, prefix in OTHER_SPELLINGS.items()}


@lru_cache(1024)
def usual_prefix(namespace: str) -> str | None:
    """The prefix that people know a namespace by, however its address is misspelled."""
    return PREFIXES.get(_loosely(namespace))
