"""What a source gave: its bytes, and what is known about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Document:
    address: str
    """The URL after redirects, an absolute path, or "-"."""
    body: bytes = field(repr=False)
    content_type: str = ""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """By lower-case name."""
    status: int = 200
    private_hosts: frozenset[str] = frozenset()
    """The hosts on the way that turned out to be private. A stored copy is only for flows that may reach them."""
    derived: dict[str, bytes] = field(default_factory=dict, repr=False, compare=False)
    """Slow work on it, each under a name that says all else it depends on. What a `parse` of `Context.load` adds here
    is stored with the reply, and comes back for as long as the reply stays the same."""
    notes: list[str] = field(default_factory=list, repr=False, compare=False)
    """What a `parse` of `Context.load` had to guess. The user is told."""

    def text(self) -> str:
        """The body of a page or of JSON, decoded as a browser would."""
        from w3lib.encoding import html_to_unicode

        padding = b" " * (self.body[-5:].lower() == b"<meta")  # w3lib crashes on a page that is cut off just there
        return html_to_unicode(self.content_type, self.body + padding)[1]
