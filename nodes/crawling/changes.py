"""Compares a page's text with what was last delivered, and tells the difference."""

from datetime import UTC, datetime
from difflib import SequenceMatcher
from hashlib import sha256
from html import escape

from pipeloom.engine import Context, Item
from pipeloom.engine.fields import shorten


def change(ctx: Context, watched: str, page: Item, text: str, quiet_start: bool) -> list[Item]:
    """One item if the text is new. `watched` tells this page and part from the node's others."""
    state, name, now = ctx.state, _digest(watched), datetime.now(UTC)
    last = state.get(ctx.node, name)

    def keep(is_due: bool) -> None:
        if is_due:
            state.put(ctx.node, name, {"text": text, "since": now.isoformat()})

    if last is None and quiet_start:
        ctx.note(f"the first run gives nothing, and notes what {page['url']} says: {shorten(text)}")
        ctx.at_end(keep)
        return []
    previous, since = (last["text"], last["since"]) if last else ("", "")
    if last and text == previous:
        return []
    item = {
        # The same if it has to come again, but new when a page goes back and forth between two texts.
        "id": f"change:{_digest(name, since, text)}",
        "title": f"Changed: {page['title'] or page['url']}",
        "link": page["url"],
        "published": now,
        **_difference(previous.splitlines(), text.splitlines()),
        "text": text,
        "previous": previous,
    }
    if ctx.dry_run:
        return [item]
    claim = ctx.claim()
    ctx.at_end(lambda _: keep(claim.is_settled))
    return [claim.attach(item)]


def _difference(old: list[str], new: list[str]) -> Item:
    lines: list[tuple[str, str]] = []
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            lines += [("del", line) for line in old[old_start:old_end]]
            lines += [("ins", line) for line in new[new_start:new_end]]
    return {
        "summary": "".join(f"<p><{tag}>{escape(line)}</{tag}></p>" for tag, line in lines),
        "diff": "\n".join(f"{'+' if tag == 'ins' else '-'} {line}" for tag, line in lines),
        "added": [line for tag, line in lines if tag == "ins"],
        "removed": [line for tag, line in lines if tag == "del"],
    }


def _digest(*texts: str) -> str:
    return sha256(ascii(texts).encode()).hexdigest()[:32]
