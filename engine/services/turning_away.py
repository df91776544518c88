"""Tells when a redirect ends at a login or error page, which has a good status but is not what was asked for."""

import re
from collections.abc import Sequence

SIGN = re.compile(
    r"[/?&](?:wp-)?(log-?[io]n|sign[-_]?in|sso|saml|o?auth|authorize|error|denied|maintenance)2?(?=[/.?]|$|=[^0f&])"
)
PASSWORD_BOX = re.compile(rb"""\stype=["']?password\b""", re.IGNORECASE)


def asks_for_password(page: bytes) -> bool:
    return PASSWORD_BOX.search(page) is not None


def is_sender_turned_away(visited: Sequence[str], last_page: bytes) -> bool:
    """Some servers turn data away by the very redirects that mean "done" or "send it there"."""
    return asks_for_password(last_page) or any(_has_new_sign(visited[0], url) for url in visited)


def is_reader_turned_away(asked: str, reached: str, page: bytes) -> bool:
    """Deeper in an address, as in /docs/auth/intro, the word may be the page's topic."""
    first_folder = "/".join(reached.split("/")[:4])
    return _has_new_sign(asked, reached) and (_has_new_sign(asked, first_folder) or asks_for_password(page))


def _has_new_sign(asked: str, reached: str) -> bool:
    return not set(SIGN.findall(reached.lower())) <= set(SIGN.findall(asked.lower()))
