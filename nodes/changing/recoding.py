"""Nodes that turn text into another form: a hash, clean HTML, or JSON."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from msgspec import json

from pipeloom.engine import NO_VALUES, TEXT, Setting, node
from pipeloom.nodes.machinery.text.json_writing import encode
from pipeloom.nodes.machinery.text.markup import plain_text, sanitise


@node.value(group=TEXT, summary="{algorithm}", icon="hash", keywords="checksum digest fingerprint id md5 sha")
def hash_text(
    text: Annotated[str, Setting("The text to hash, as UTF-8")],
    *,
    algorithm: Annotated[Literal["sha256", "sha512", "sha1", "md5"], Setting("How to hash it")] = "sha256",
    length: Annotated[int | None, Setting("Keep only this many hexadecimal digits", minimum=1)] = None,
    as_number: Annotated[bool, Setting("Give a whole number instead of text", advanced=True)] = False,
) -> str | int:
    """Make a fingerprint of a text that is the same in every run and on every machine.

    >>> list(n.hash_text("abc", length=8))
    [{'value': 'ba7816bf'}]
    """
    import hashlib

    digits = hashlib.new(algorithm, text.encode(errors="surrogatepass"), usedforsecurity=False).hexdigest()[:length]
    return int(digits, 16) if as_number else digits


@node.value(
    group=TEXT, summary="to {result}", icon="eraser", keywords="strip tags detag sanitise sanitize plain escape"
)
def clean_html(
    html: Annotated[str, Setting("The HTML to clean", label="HTML")],
    *,
    result: Annotated[
        Literal["text", "safe_html"], Setting("Plain text on one line, or HTML that can run no script")
    ] = "text",
    base: Annotated[str, Setting("The address that relative links start from", advanced=True)] = "",
) -> str:
    """Strip the tags from HTML, or only what is unsafe.

    >>> list(n.clean_html("<p>Caf&eacute; <b>opens</b><script>x()</script></p>"))
    [{'value': 'Café opens'}]
    """
    return plain_text(html) if result == "text" else sanitise(html, base)


@node.value(group=TEXT, summary="{field}", icon="braces", keywords="encode dumps serialise stringify AS_JSON")
def write_json(
    value: Annotated[Any, Setting("The value to write")] = None,
    *,
    fields: Annotated[Mapping[str, Any], Setting("Write an object of these instead")] = NO_VALUES,
    indent: Annotated[int, Setting("Spaces for each level; 0 writes one line", minimum=0, maximum=8)] = 0,
) -> str:
    """Write a value as JSON text. Dates become ISO 8601.

    >>> list(n.write_json(fields={"sizes": [1, 2]}))
    [{'value': '{"sizes":[1,2]}'}]
    """
    data = encode(fields or value)
    return (json.format(data, indent=indent) if indent else data).decode()
