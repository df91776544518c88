"""Reads JSON and JSON Lines, told apart by content, and makes items of what they hold."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec

from pipeloom.engine import Item, PipeloomError, paths_in, shorten
from pipeloom.nodes.machinery.text.decoding import text_lines
from pipeloom.nodes.machinery.text.telling import Tell

ENVELOPES = ("items", "data", "results", "records", "rows", "entries", "features", "hits", "value", "objects")
"""The keys under which APIs usually put their list."""
OBJECT_START = re.compile(r"\s*(?=\{)")
GUARD = r"\s*(?:\)\]\}',?|while ?\(1\);|for ?\(;;\);)"
CALLBACK = r"\s*(?:/\*\w*\*/\s*)?(?:typeof [\w$.]+ ?===? ?.function. ?&& ?)?[A-Za-z_$][\w$.\[\]]*\s*\((?=\s*[\[{])"

_decode = msgspec.json.Decoder().decode


def read_json(chunks: Iterable[bytes], tell: Tell, content_type: str = "", may_be_empty: bool = False) -> Any:
    """The document's value or, for JSON Lines, an iterator of the values that reads on as they are taken."""
    lines = text_lines(chunks, "", tell, content_type)
    start = _up_to_text(lines)
    if may_be_empty and not "".join(start).strip():
        return []
    second = _up_to_text(lines)
    if "".join(second).strip():
        try:
            first = json_value("".join(start))
        except PipeloomError:
            pass
        else:
            later = enumerate(chain(second, lines), len(start))
            return chain([first], (json_value(line, before) for before, line in later if not line.isspace()))
    text = _without_script("".join(chain(start, second, lines)))
    try:
        return json_value(text)
    except PipeloomError:
        if values := _in_a_row(text):
            return iter(values)
        raise


def _in_a_row(text: str) -> list[Any]:
    """The objects of a text that is only objects, one after another, as jq prints them; none for any other text."""
    values, end, decoder = [], 0, json.JSONDecoder(strict=False)
    with suppress(ValueError, RecursionError):
        while start := OBJECT_START.match(text, end):
            value, end = decoder.raw_decode(text, start.end())
            values.append(value)
    return [] if text[end:].strip() else values


def _without_script(text: str) -> str:
    """The JSON inside a JSONP call, or after the prefix that keeps a browser from running it."""
    if text.startswith(("{", "[")):
        return text
    if (start := re.match(CALLBACK, text)) and (call := text.rstrip("; \t\r\n")).endswith(")"):
        text = call[:-1]
    elif not (start := re.match(GUARD, text)):
        return text
    return re.sub(".", " ", start[0]) + text[start.end() :]  # an error still names the right line and column


def json_in_text(text: str) -> Any:
    """The value of a text that is JSON or, as a list, JSON Lines."""
    try:
        return json_value(text)
    except PipeloomError:
        data = read_json([text.encode(errors="replace")], lambda _: None)
        return list(data) if isinstance(data, Iterator) else data


def _up_to_text(lines: Iterator[str]) -> list[str]:
    taken = []
    for line in lines:
        taken.append(line)
        if not line.isspace():
            break
    return taken


def json_value(text: str, lines_before: int = 0) -> Any:
    try:
        try:
            return _decode(text)
        except msgspec.DecodeError:
            # The standard parser also takes what Python itself writes (NaN, half a surrogate pair), and names the line.
            return json.loads(text.rstrip().removeprefix("\ufeff"), strict=False)
    except RecursionError:
        raise PipeloomError("the JSON is nested too deeply") from None
    except json.JSONDecodeError as error:
        if not text.strip():
            raise PipeloomError("this is empty, not JSON") from None
        if not lines_before and text.lstrip().startswith("<"):
            raise PipeloomError("this is a web page or XML, not JSON") from None
        place = f"line {lines_before + error.lineno}, column {error.colno}"
        near = shorten(text[max(error.pos - 20, 0) : error.pos + 20])
        raise PipeloomError(
            f"this is not valid JSON: {error.msg.removesuffix(' at')} at {place}, near {near}"
        ) from None
    except ValueError:
        raise PipeloomError("the JSON holds a number of thousands of digits") from None


def unwrapped(data: Any, tell: Tell) -> Any:
    """The list in a document that is only an envelope for it; any other document as it is."""
    if not isinstance(data, dict):
        return data
    if (key := envelope_key(data)) is not None:
        if len(data) > 1:
            tell(f'took the items from "{key}"; set `path` to @ for the whole document')
        return data[key]
    if inner := next((path.partition(".0.")[0] for path in paths_in(data) if ".0." in path), None):
        tell(f'the document is one item; set `path` to "{inner}" for the list in it')
    return data or []


def envelope_key(data: Item) -> str | None:
    """The key of the list, if the object is only an envelope for it."""
    lists = [key for key, value in data.items() if _holds_objects(value) and (key in ENVELOPES or len(data) == 1)]
    return lists[0] if len(lists) == 1 else None


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(element, dict) for element in value)


def as_items(value: Any) -> Iterator[Item]:
    """One item for each element of a list, none for null, and one for anything else."""
    elements = value if isinstance(value, list | Iterator) else [] if value is None else [value]
    return (element if type(element) is dict else {"value": element} for element in elements)
