"""Nodes that build, cut and tidy text."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Annotated, Any, Literal

from pipeloom.engine import (
    TEXT,
    AnyField,
    Field,
    PipeloomError,
    Setting,
    Stream,
    as_text,
    inherit,
    node,
    origin_of,
    shorten,
)
from pipeloom.nodes.machinery.values.patterns import IsRegex, Pattern, as_pattern
from pipeloom.nodes.machinery.values.replacing import TextReplacement

Text = Annotated[str, Setting("The text to work on")]

STRETCH = 1 << 16
SPACE = re.compile(r"\s|\Z")


def _visible(text: str) -> str:
    """For a card, where white space alone would not show."""
    return f'"{repr(text)[1:-1]}"' if text.isspace() else text


@node.value(
    group=TEXT,
    summary=lambda settings: settings["separator"].join(map(as_text, settings["parts"])),
    icon="text-cursor-input",
    keywords="strconcat string builder concatenate join template",
)
def build_text(
    *,
    parts: Annotated[Sequence[Any], Setting("Texts, wires or templates; a list gives each of its elements", minimum=1)],
    separator: Annotated[str, Setting("What goes between the parts that are not empty")] = "",
) -> str:
    """Put parts together as one text.

    >>> list(n.build_text(parts=["tea", ["rice", 2]], separator=", "))
    [{'value': 'tea, rice, 2'}]
    """
    pieces = chain.from_iterable(part if isinstance(part, list) else [part] for part in parts)
    return separator.join(filter(None, map(as_text, pieces)))


def _check_pattern(setting: str) -> Callable[[Mapping[str, Any]], None]:
    def check(settings: Mapping[str, Any]) -> None:
        if settings.get("regex"):
            Pattern(settings.get(setting, ""), setting)

    return check


@node.value(
    group=TEXT,
    summary=lambda settings: f"{settings['take']}: {_visible(settings['find'])}",
    icon="text-search",
    keywords="strfind refind regex extract match capture search before after",
    check=_check_pattern("find"),
)
def find_text(
    text: Text,
    *,
    find: Annotated[
        str, Setting("The text or pattern to look for", example=r"(\d+) km", as_pattern=as_pattern("find"))
    ],
    regex: IsRegex = False,
    take: Annotated[
        Literal["match", "before", "after", "position", "count"],
        Setting("The match, the text before or after it, its position from 0, or how many there are"),
    ] = "match",
    which: Annotated[Literal["first", "last", "all"], Setting("Which match; all gives a list")] = "first",
    ignore_case: Annotated[bool, Setting("Match capitals and small letters alike")] = False,
) -> Any:
    r"""Find a text or extract a pattern. With no match, the result is missing.

    A pattern with one group gives that group, with several a list, and with named groups an object.

    >>> list(n.find_text("a walk of 12 km", find=r"(\d+) km", regex=True))
    [{'value': '12'}]
    """
    if not find:
        raise PipeloomError("is empty", "find")
    pattern = Pattern(find if regex else re.escape(find), "find", ignore_case)
    if take == "count":
        return sum(1 for _ in pattern.find_all(text))
    if which == "all":
        return [_taken(match, take) for match in pattern.find_all(text)]
    match = pattern.search(text) if which == "first" else next(iter(deque(pattern.find_all(text), 1)), None)
    return match and _taken(match, take)


def _taken(match: Any, take: str) -> Any:
    if take == "position":
        return match.start()
    if take != "match":
        return (match.string[: match.start()] if take == "before" else match.string[match.end() :]).strip()
    return match.groupdict() or (list(match.groups()) if match.re.groups > 1 else match[match.re.groups])


@node.value(
    group=TEXT,
    summary=lambda settings: ", ".join(shorten(rule["find"], 20) for rule in settings["rules"]),
    icon="replace",
    keywords="strreplace strregex string regex substitute",
)
def replace_text(
    text: Annotated[str, Setting("The text to change")],
    *,
    rules: Annotated[list[TextReplacement], Setting("Applied one after another", minimum=1)],
) -> str:
    """Replace within one text, such as an input, by the same rules as Replace.

    >>> list(n.replace_text("deep sea", rules=[{"find": " ", "with": "+"}]))
    [{'value': 'deep+sea'}]
    """
    for rule in rules:
        text = rule.replace(text)
    return text


@node.value(group=TEXT, summary="from {start}", icon="scissors", keywords="substr slice cut left right shorten")
def substring(
    text: Text,
    *,
    start: Annotated[int, Setting("The first character, from 0; below 0 counts from the end")] = 0,
    length: Annotated[int | None, Setting("How many characters; all the rest if empty", minimum=0)] = None,
    ellipsis: Annotated[str, Setting("Added if the end was cut off", example="…")] = "",
) -> str:
    """Take a part of a text.

    >>> list(n.substring("lighthouse", length=5, ellipsis="…"))
    [{'value': 'light…'}]
    """
    rest = text[start:]
    return rest if length is None or len(rest) <= length else rest[:length] + ellipsis


@node.stream(
    group=TEXT,
    summary=lambda settings: f"{settings['field']} at {_visible(settings['separator']) or 'white space'}",
    icon="split",
    keywords="tokenizer stringtokenizer tokenise words lines explode",
    check=_check_pattern("separator"),
    instead_of_items="text",
)
def split_text(
    items: Stream,
    *,
    field: Annotated[Field, Setting("The field that holds the text")] = Field("text"),  # noqa: B008
    separator: Annotated[
        str,
        Setting(r"Where to split; white space if empty, \n for lines", example=",", as_pattern=as_pattern("separator")),
    ] = "",
    regex: IsRegex = False,
    to: Annotated[AnyField | None, Setting("Keep the item, with the pieces as a list here", label="Store in")] = None,
    unique: Annotated[bool, Setting("Give each piece of a text once", advanced=True)] = False,
    sort: Annotated[bool, Setting("Give a text's pieces in alphabetical order", advanced=True)] = False,
    text: Annotated[str, Setting("A text to split, in place of items")] = "",
) -> Stream:
    """Split a text into pieces: one item with `text` for each. Pieces are trimmed, and empty ones left out.

    >>> list(n.items([{"tags": "sea, sky,"}]) | n.split_text(field="tags", separator=","))
    [{'text': 'sea'}, {'text': 'sky'}]
    """
    split = _splitter(separator, regex)

    def pieces_of(value: Any) -> Iterable[str]:
        texts = map(as_text, value if isinstance(value, list) else [value])
        pieces: Iterable[str] = chain.from_iterable(map(split, texts))
        pieces = dict.fromkeys(pieces) if unique else pieces
        return sorted(pieces, key=str.casefold) if sort else pieces

    is_nested = "." in field
    for item in [field.set({}, text)] if text else items:
        if to and is_nested and field.list_shared_with(to, item):
            yield inherit(to.set_from(field, item, lambda value: list(pieces_of(value))), item)
            continue
        pieces = pieces_of(field.get(item))
        if to:
            yield inherit(to.set(item, list(pieces)), item)
        elif origin_of(item):
            for piece in pieces:
                yield inherit({"text": piece}, item)
        else:
            for piece in pieces:
                yield {"text": piece}


def _splitter(separator: str, regex: bool) -> Callable[[str], Iterable[str]]:
    if not separator:
        return lambda text: text.split() if len(text) < STRETCH else chain.from_iterable(_words(text))
    if regex:
        pattern = Pattern(separator, "separator")
        return lambda text: filter(None, map(str.strip, _between(pattern, text)))
    separator = {r"\n": "\n", r"\t": "\t"}.get(separator, separator)
    return lambda text: filter(None, map(str.strip, text.split(separator)))


def _words(text: str) -> Iterator[list[str]]:
    """A stretch at a time: the words of a text take ten times its memory."""
    start = 0
    while start < len(text) and (space := SPACE.search(text, start + STRETCH)):
        yield text[start : space.start()].split()
        start = space.end()


def _between(pattern: Pattern, text: str) -> Iterator[str]:
    start = 0
    # The time limit runs from the search's start, so it must not wait for the nodes downstream.
    for begin, end in [match.span() for match in pattern.find_all(text)]:
        yield text[start:begin]
        start = end
    yield text[start:]


CASES: dict[str, Callable[[str], str]] = {
    "keep": str,
    "lower": str.lower,
    "upper": str.upper,
    "title": lambda text: re.sub(r"\w[\w'’\u0300-\u036f]*", lambda word: word[0].capitalize(), text),
    "sentence": str.capitalize,
    "swap": str.swapcase,
}


@node.value(
    group=TEXT,
    summary="case: {case}, trim: {trim}",
    icon="case-sensitive",
    keywords="strtransform lowercase uppercase capitalize strip trim pad zfill",
)
def tidy_text(
    text: Text,
    *,
    case: Annotated[Literal["keep", "lower", "upper", "title", "sentence", "swap"], Setting("Its new case")] = "keep",
    trim: Annotated[
        Literal["both", "start", "end", "everywhere", "none"],
        Setting("Where to take white space off; everywhere also leaves single spaces inside"),
    ] = "both",
    characters: Annotated[str, Setting("Trim these from the ends instead of white space", advanced=True)] = "",
    zeros: Annotated[int, Setting("Add zeros in front up to this length", minimum=0, maximum=1000, advanced=True)] = 0,
) -> str:
    """Trim a text and change its case.

    >>> list(n.tidy_text("  the keeper's   log ", case="title", trim="everywhere"))
    [{'value': "The Keeper's Log"}]
    """
    text = " ".join(text.split()) if trim == "everywhere" else text
    text = text if trim in ("end", "none") else text.lstrip(characters or None)
    text = text if trim in ("start", "none") else text.rstrip(characters or None)
    return text and CASES[case](text).zfill(zeros)


@node.value(group=TEXT, summary="{field}", icon="link-2", keywords="slugify permalink file name ascii")
def slug(text: Text, *, separator: Annotated[str, Setting("What goes between the words")] = "-") -> str:
    """Make a name fit for a URL or a file: small Latin letters and digits.

    >>> list(n.slug("Größe & Café: what's new?"))
    [{'value': 'grosse-cafe-whats-new'}]
    """
    from anyascii import anyascii

    return separator.join(re.findall("[a-z0-9]+", anyascii(text).lower().replace("'", "")))


@node.value(group=TEXT, summary="{count} terms", icon="tags", keywords="termextraction keywords phrases topics tags")
def key_terms(
    text: Annotated[str, Setting("Text or HTML")],
    *,
    count: Annotated[int, Setting("How many terms at most", minimum=1)] = 5,
    language: Annotated[str, Setting("The text's language, whose commonest words are left out", example="de")] = "en",
) -> list[str]:
    """List the words and phrases that a text is most about. It works offline, in languages that space their words.

    >>> list(n.key_terms("Tidal power is cheap. The town has voted for tidal power.", count=1))
    [{'value': ['tidal power']}]
    """
    from pipeloom.nodes.machinery.values.terms import terms_in

    return terms_in(text, count, language)
