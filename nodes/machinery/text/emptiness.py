"""Tells a source that has no items from a download that failed, where neither has a byte."""

import re

NO_CONTENT = 204
LINES_NAME = re.compile(r"\.(?:jsonl|ndjson)(?:$|[?#])", re.IGNORECASE)
LINES_TYPE = re.compile(r"ndjson|jsonl", re.IGNORECASE)


def may_be_empty(address: str, content_type: str = "", status: int = 200) -> bool:
    """A program before a pipe may have nothing to say, and JSON Lines has no other way to spell no items."""
    return address == "-" or status == NO_CONTENT or bool(LINES_NAME.search(address) or LINES_TYPE.search(content_type))
