"""The namespaces of feeds, and which elements hold each standard field."""

from functools import lru_cache

NAMESPACES = {
    "atom": "http://www.w3.org/2005/Atom",
    "content": "http://purl.org/rss/1.0/modules/content/",
    "creativeCommons": "http://backend.userland.com/creativeCommonsRssModule",
    "dc": "http://purl.org/dc/elements/1.1/",
    "dcterms": "http://purl.org/dc/terms/",
    "feedburner": "http://rssnamespace.org/feedburner/ext/1.0",
    "geo": "http://www.w3.org/2003/01/geo/wgs84_pos#",
    "georss": "http://www.georss.org/georss",
    "gml": "http://www.opengis.net/gml",
    "googleplay": "http://www.google.com/schemas/play-podcasts/1.0",
    "itunes": "http://www.itunes.com/dtds/podcast-1.0.dtd",
    "media": "http://search.yahoo.com/mrss/",
    "pipeloom": "urn:pipeloom:fields",
    "podcast": "https://podcastindex.org/namespace/1.0",
    "prism": "http://prismstandard.org/namespaces/1.2/basic/",
    "psc": "http://podlove.org/simple-chapters",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "slash": "http://purl.org/rss/1.0/modules/slash/",
    "sy": "http://purl.org/rss/1.0/modules/syndication/",
    "thr": "http://purl.org/syndication/thread/1.0",
    "wfw": "http://wellformedweb.org/CommentAPI/",
    "xhtml": "http://www.w3.org/1999/xhtml",
    "xml": "http://www.w3.org/XML/1998/namespace",
    "yt": "http://www.youtube.com/xml/schemas/2015",
}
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
    "published": ("pubDate", "published", "issued", "atom:published", "dc:date", "dcterms:issued", "created"),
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
ENTRIES = ("item", "entry", "atom:entry")
STANDARD_FIELDS = frozenset({*HOLDERS, "feed"})

# Carries a field that no namespace has a name for, such as a table's column.
OWN_FIELD = "pipeloom:field"
# Marks the author that Atom requires of a feed that has none.
STAND_IN = f"{{{NAMESPACES['pipeloom']}}}standIn"
LINK_ATTRIBUTES = ("href", "url", "src", "uri")


def _loosely(namespace: str) -> str:
    return namespace.lower().removeprefix("http").removeprefix("s").rstrip("/#")


PREFIXES = {_loosely(uri): prefix for prefix, uri in NAMESPACES.items()}
PREFIXES |= {_loosely(uri): prefix for uri, prefix in OTHER_SPELLINGS.items()}


@lru_cache(1024)
def usual_prefix(namespace: str) -> str | None:
    """The prefix that people know a namespace by, however its address is misspelled."""
    return PREFIXES.get(_loosely(namespace))
