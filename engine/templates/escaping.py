"""Keeps a placeholder's value mere text in a URL, HTML, JSON or a file name. `| safe` opts out of all but the last."""

import json
import re
from html import escape
from typing import Any
from urllib.parse import quote
from zlib import crc32

from pipeloom.engine.addresses import Named
from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import as_text

LOOKS_LIKE_HTML = re.compile(r"</[a-z]\w*>|<(?:br|hr|img)\b", re.IGNORECASE)
LOOKS_LIKE_JSON = re.compile(r'\{\s*"[^"]*"\s*:')
HTML_FIELDS = frozenset({"summary", "content", "html"})
LONGEST_NAME = 200
"""In bytes. It leaves room for an extension within the usual limit of 255."""
NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[.~\s]+|[.\s]+$')


def _is_marked_safe(value: Any) -> bool:
    return isinstance(value, str) and hasattr(value, "__html__")


def in_url(value: Any, before: str, placeholder: str) -> str:
    if not before or _is_marked_safe(value) or placeholder.endswith("urlencode"):
        return as_text(value)
    in_path = "?" not in before and "#" not in before and before.count("/") != 2
    text = quote(as_text(value), safe="/" if in_path else "")
    if ".." in text and "?" not in before and ".." in text.split("/"):  # no spelling of it is mere text in a path
        raise PipeloomError(
            f'{{{{ {placeholder} }}}} holds "..", which leads to another path. Add `| safe` to allow it'
        )
    return text


def in_path(value: Any, before: str, placeholder: str) -> str:
    if isinstance(value, Named):
        return str(value)
    # Two values never get one name, or their items would share a file.
    name = NOT_IN_FILE_NAMES.sub(lambda signs: "%" + signs[0].encode().hex("%").upper(), as_text(value)).encode()
    if len(name) > LONGEST_NAME:
        name = name[: LONGEST_NAME - 9] + b"-%08x" % crc32(name)
    return name.decode(errors="ignore") or "_"


def in_html(value: Any, before: str, placeholder: str) -> str:
    return as_text(value) if _is_marked_safe(value) or placeholder in HTML_FIELDS else escape(as_text(value))


def ends_in_quotes(json_text: str) -> bool:
    return re.sub(r"\\.", "", json_text).count('"') % 2 == 1


def in_json(value: Any, before: str, placeholder: str) -> str:
    """Between quotes it is part of the string, and elsewhere a JSON value. "?" stands for an unknown place."""
    if _is_marked_safe(value):
        return as_text(value)
    if before == "?" or ends_in_quotes(before):
        return json.dumps(as_text(value))[1:-1]
    return json.dumps(value, default=as_text)
