"""Nodes that put URLs together and take them apart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, Literal
from urllib.parse import SplitResult, parse_qs, quote, unquote, unquote_plus, urlencode, urlsplit

from pipeloom.engine import VALUES, PipeloomError, Setting, as_text, node, shorten
from pipeloom.nodes.machinery.text.markup import HOST


@dataclass(frozen=True)
class Parameter:
    name: Annotated[str, Setting("The parameter's name")]
    value: Annotated[Any, Setting("Its value; a list repeats the parameter, and a missing value removes it")] = ""


@node.value(group=VALUES, summary="{base}", icon="link", keywords="urlbuilder url builder address query link")
def build_url(
    base: Annotated[
        str, Setting("The address to start from", typed_in=True, label="Address", example="https://api.example/v1")
    ],
    *,
    path: Annotated[Sequence[str], Setting("Segments to add to its path")] = (),
    query: Annotated[Sequence[Parameter], Setting("Parameters to add, in place of any of the same name")] = (),
    fragment: Annotated[str, Setting("What follows the #", advanced=True)] = "",
) -> str:
    """Put a URL together. Each segment and parameter is encoded, so it stays one, whatever it holds.

    >>> list(n.build_url("https://api.example/v1", path=["search"], query=[{"name": "q", "value": "fish & chips"}]))
    [{'value': 'https://api.example/v1/search?q=fish%20%26%20chips'}]
    """
    url = _split(base, "base")
    if {".", ".."} & set(path):
        raise PipeloomError("a segment of dots would lead out of the path", "path")
    if any(later and not segment for segment, later in pairwise(path)):
        raise PipeloomError("a segment is empty, so those after it would lead somewhere else", "path")
    if segments := [quote(segment, safe="") for segment in path if segment]:
        url = url._replace(path="/".join([url.path.rstrip("/"), *segments]))
    names = {parameter.name for parameter in query}
    kept = [pair for pair in url.query.split("&") if unquote_plus(pair.partition("=")[0]) not in names]
    added = [
        (parameter.name, as_text(value))
        for parameter in query
        for value in (parameter.value if isinstance(parameter.value, list) else [parameter.value])
        if parameter.name and value is not None
    ]
    pairs = filter(None, [*kept, urlencode(added, quote_via=quote)])
    return url._replace(query="&".join(pairs), fragment=quote(fragment) or url.fragment).geturl()


@node.value(group=VALUES, summary="{part}", icon="unlink", keywords="urlparse split address host domain query")
def parse_url(
    url: Annotated[str, Setting("The URL to take apart", label="URL")],
    *,
    part: Annotated[
        Literal["all", "scheme", "host", "port", "path", "file", "query", "parameters", "fragment"],
        Setting("The part to give; all gives an object"),
    ] = "all",
) -> Any:
    """Take a URL apart. In `parameters`, a name that comes more than once has a list.

    >>> list(n.parse_url("https://shop.example/find?q=green+tea", part="parameters"))
    [{'value': {'q': 'green tea'}}]
    """
    split = _split(url, "url", is_host_sought=part == "host")
    parameters = parse_qs(split.query, keep_blank_values=True)
    parts = {
        "scheme": split.scheme,
        "host": split.hostname,
        "port": split.port,
        "path": split.path,
        "file": unquote(split.path.rpartition("/")[2]),
        "query": split.query,
        "parameters": {name: values if len(values) > 1 else values[0] for name, values in parameters.items()},
        "fragment": split.fragment,
    }
    return parts if part == "all" else parts[part]


def _split(url: str, setting: str, is_host_sought: bool = False) -> SplitResult:
    """People leave the scheme out. With nothing after it, "shop.example" looks just like "talk.wav"."""
    url = url.strip()
    starts_with_host = re.match(rf"www\.|{HOST}(?:/|:\d)", url, re.I) or (is_host_sought and re.fullmatch(HOST, url))
    try:
        split = urlsplit(f"https://{url}" if starts_with_host else url)
        _ = split.port
    except ValueError as error:
        raise PipeloomError(f"{shorten(url)} is not a URL: {error}", setting) from None
    return split
