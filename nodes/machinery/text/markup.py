"""Makes HTML safe, turns it into text, and keeps text fit for XML."""

import re
from collections import Counter
from contextvars import ContextVar
from functools import cache, lru_cache
from html import escape
from html import unescape as plain_unescape
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from pipeloom.engine import is_url
from pipeloom.nodes.machinery.text.crowding import uncrowded_length

if TYPE_CHECKING:
    from nh3 import Cleaner

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
ENTITY = re.compile(r"&(?:#\d+|#[xX][\da-fA-F]+|[a-zA-Z]\w+);")
TAG = re.compile(r"<(?:/[a-z][\w:-]*\s*>|!--|[a-z][\w:-]*\s+[\w:-]+\s*=|(?:p|br|hr|li|div|b|i)\s*/?>)", re.IGNORECASE)
BLOCK_TAG = re.compile(r"</?(?:p|div|br|hr|li|[ou]l|d[dlt]|h[1-6]|t[rdh]|table|blockquote|pre|fig\w+|section)\b[^>]*>")
SCRIPT_SCHEME = re.compile(r"[\x00-\x20]*(?:(?:java|vb|live)script:|data:(?!image/(?:png|gif|jpeg|webp)))", re.I)
PICTURE = re.compile(r'<img(?![^<>]* src="[h/])\s[^<>]*+>')
"""Those with the usual kind of source are passed over at once."""
OWN_SOURCE = re.compile(r"""\ssrc\s*+=\s*+["']?+(?!data:)[^\s"'>]""", re.IGNORECASE)
OTHER_SOURCE = re.compile(r"""\s(?:srcset|data-(?:lazy-)?src(?:set)?|data-original)=["']?+\s*+(?!data:)([^\s"'>]+)""")
# A link from the root that needs none of urljoin's slow care.
FROM_ROOT = re.compile(r"(?:/[\w~%-][\w~%.-]*+)+/?")
SITE = re.compile(r"https?://[\w.:-]+(?=/)")
FILE_ENDINGS = "php|aspx?|jsp|cgi|html?|xml|json|txt|csv|pdf|png|jpe?g|gif|svg|webp|zip|gz"
HOST = rf"(?i:(?:[\w-]+\.)+(?!(?:{FILE_ENDINGS})\b)[^\W\d_]{{2,}}(?![\w.-]))"
"""A site's name, as people type it with no scheme before it."""
APP_SCHEME = re.compile(r"^(?:feed|itpc|pcast|podcast):(?:(?://)?(?=https?:)|(//))", re.IGNORECASE)
LINE_BREAKS = dict.fromkeys(b"\t\n\r")
CONTROLS = bytes(code for code in range(32) if code not in LINE_BREAKS)
DEEPEST = 512
LONG = 30_000
"""HTML of fewer characters has no room for a tag that is slow to parse."""
NEVER_NESTED = frozenset({"a", "br", "col", "dd", "dt", "hr", "img", "li", "p", "source", "td", "th", "tr", "wbr"})

_base: ContextVar[str] = ContextVar("base", default="")


def xml_safe(text: str) -> str:
    """The text without the characters that XML forbids."""
    if len(text) < 200 and text.isprintable():
        return text
    # Nearly all text is clean, and its bytes show that several times faster than the pattern can.
    try:
        data = text.encode()
        if len(data.translate(None, CONTROLS)) == len(data) and "\ufffe" not in text and "\uffff" not in text:
            return text
    except UnicodeEncodeError:
        pass
    return NOT_IN_XML.sub("", text)


def is_script_link(link: str) -> bool:
    """Whether following the link would run a script. Browsers ignore tabs and line breaks in it."""
    return bool(SCRIPT_SCHEME.match(link if link.isprintable() else link.translate(LINE_BREAKS)))


def absolute(link: str, base: str = "") -> str | None:
    """The link as seen from `base`; None if it is empty, is malformed or would run a script."""
    link = link.strip()
    if "\n" in link or "\t" in link or "\r" in link:  # browsers skip them
        link = link.translate(LINE_BREAKS)
    return link if is_url(link) else _joined(link, base)


@lru_cache(256)
def _joined(link: str, base: str) -> str | None:
    if FROM_ROOT.fullmatch(link) and (site := SITE.match(base)):
        return site[0] + link
    if link.startswith("www.") and re.match(HOST, link[4:]):  # typed by hand, and never meant as a folder
        return f"http://{link}"
    if link[:1] == "#" and is_url(base) and "#" not in base:
        return base + link
    if "\\" in link and is_url(base):  # browsers take it for a slash, up to the query
        link = re.sub(r"^[^?#]*", lambda path: path[0].replace("\\", "/"), link)
    try:
        link = link and urljoin(base, link)
    except ValueError:
        return None
    return link if link and not is_script_link(link) else None


def without_app_scheme(link: str) -> str:
    """A feed's address as it can be fetched, where it was written to open a feed reader or a podcast app."""
    return APP_SCHEME.sub(lambda scheme: "http://" if scheme[1] else "", link)


def sanitise(html: str, base: str = "") -> str:
    """HTML that can run no script, with its links made absolute against `base`."""
    html = xml_safe(html)
    # A parser would take a "<" that nothing closes for a tag, and drop the rest of the text.
    end = html.rfind(">") + 1
    if end > LONG:
        end = min(end, uncrowded_length(html))
    if html.find("<", end) >= 0:
        html = html[:end] + html[end:].replace("<", "&lt;")
    if len(html) > 20 * DEEPEST and html.count("<") > DEEPEST:
        html = _shallow(html)
    if "<img" in html:
        html = PICTURE.sub(_with_source, html)
    _base.set(base)
    clean = _cleaner().clean(html).strip()
    return xml_safe(clean) if "&#" in html else clean


def as_html(text: str, base: str = "") -> str:
    """Safe HTML from what may be HTML or plain text, so that `List<T>` in the latter is not lost."""
    if ("<" in text and TAG.search(text)) or ("&" in text and ENTITY.search(text)):
        return sanitise(text, base)
    return escape(xml_safe(text).strip(), quote=False)


def lines_as_html(text: str) -> str:
    """Plain text as HTML that breaks its lines in the same places."""
    return escape(text, quote=False).replace("\n", "<br>")


def unescape(text: str) -> str:
    try:
        return plain_unescape(text)
    except ValueError:  # a code of thousands of digits, which no letter has
        return plain_unescape(re.sub(r"&#\d{100,};?", "\ufffd", text))


def plain_text(html: str) -> str:
    """What a reader would see of the HTML, on one line."""
    if "<" in html:
        # Sanitised HTML is regular enough for patterns: every "<" opens a tag.
        html = re.sub(r'<[^>"]*(?:"[^"]*"[^>"]*)*>', _space_for_block, sanitise(html))
    return " ".join(xml_safe(unescape(html)).split())


def _shallow(html: str) -> str:
    """The HTML less the start tags that nest deeper than any real page: parsing costs the square of the depth."""
    depths: Counter[str] = Counter()

    def kept(tag: re.Match[str]) -> str:
        name = tag[2].lower()
        if name not in NEVER_NESTED:
            if not tag[1] and depths[name] >= DEEPEST:
                return ""
            depths[name] = max(0, depths[name] + (-1 if tag[1] else 1))
        return tag[0]

    return re.sub(r"<(/?)([a-zA-Z]\w*+)[^<>]*+>", kept, html)


def _with_source(picture: re.Match[str]) -> str:
    """A picture that has no `src`, or only a stand-in, gets the address that a browser or a script would load."""
    tag = picture[0]
    if OWN_SOURCE.search(tag) or not (other := OTHER_SOURCE.search(tag)):
        return tag
    return f'<img src="{other[1].rstrip(",")}"{tag[4:]}'  # of two attributes of one name, the first counts


def _space_for_block(tag: re.Match[str]) -> str:
    return " " if BLOCK_TAG.match(tag[0]) else ""


@cache
def _cleaner() -> "Cleaner":
    import nh3

    player = {"src", "controls", "width", "height"}
    return nh3.Cleaner(
        tags=nh3.ALLOWED_TAGS | {"audio", "video", "source", "picture", "section", "tfoot", "address"},
        clean_content_tags={"script", "style", "title", "template", "iframe", "noembed", "noframes", "noscript"},
        attributes={
            # nh3 does not treat "cite" as a link, and so would leave any scheme in it.
            **{tag: names - {"cite"} for tag, names in nh3.ALLOWED_ATTRIBUTES.items()},
            "*": {"title", "lang", "dir"},
            "audio": player,
            "video": player | {"poster"},
            "source": {"src", "type"},
        },
        link_rel=None,
        # One cleaner serves every base: building one costs more than cleaning a typical entry.
        url_relative=lambda link: absolute(link, _base.get()),
    )
