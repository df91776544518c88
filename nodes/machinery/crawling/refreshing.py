"""Reads where a page's <meta> refresh sends its reader."""

import re
from typing import NamedTuple

from pipeloom.nodes.machinery.pages.trees import MarkupTree

CONTENT = re.compile(r"""(?P<seconds>\d*+)[\d.]*+[\s;,]++(?>url\s*=\s*|)(["']?)(?P<link>.+)\2""", re.IGNORECASE)


class Refresh(NamedTuple):
    link: str
    is_at_once: bool
    """Whether it leaves so soon that the page itself is not meant to be read."""


def refresh_of(tree: MarkupTree) -> Refresh | None:
    for meta in tree.root.iter("meta"):
        is_refresh = meta.get("http-equiv", "").lower() == "refresh"
        if is_refresh and (found := CONTENT.fullmatch(meta.get("content", "").strip())):
            is_fallback = next(meta.iterancestors("noscript"), None) is not None
            return Refresh(found["link"], found["seconds"] in ("", "0", "1") and not is_fallback)
    return None
