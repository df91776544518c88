"""Imports an OPML list of feeds."""

import re
from collections import defaultdict

from pipeloom.importing.draft import Draft
from pipeloom.importing.original import Original

HEAD = 4096


def is_opml(original: Original) -> bool:
    root = re.search(r"<(?![?!])([\w:]+)", re.sub(r"(?s)<!--.*?-->", "", original.ascii[:HEAD]))
    return bool(root and root[1].lower() == "opml" and original.json is None)


def convert_opml(original: Original, draft: Draft) -> None:
    """One Fetch Feed for each folder, merged, with the newest items first."""
    from pipeloom.nodes.machinery.pages.opml import feed_address, subscriptions
    from pipeloom.nodes.machinery.pages.trees import parse_xml
    from pipeloom.nodes.machinery.text.decoding import decoded_markup

    text = "".join(decoded_markup([original.body], "", draft.note))
    folders: defaultdict[str, list[str]] = defaultdict(list)
    listed: set[str] = set()
    for feed in subscriptions(text):
        if (url := draft.address(feed["url"])) in listed:
            draft.note(f"{url} is listed more than once, and is read once.")
        else:
            listed.add(url)
            folders[" / ".join(feed["tags"])].append(url)
    root = parse_xml(text).root
    draft.name = (root.findtext("head/title") or "").strip() or draft.name
    for outline in root.iter("outline"):
        if not len(outline) and not feed_address(outline):
            title = outline.get("text") or outline.get("title") or "An entry"
            draft.note(f'"{title}" names no feed, so it is left out.')
    unfiled = "Other feeds" if len(folders) > 1 else "Feeds"
    fetches = [
        draft.add("fetch_feed", {"sources": urls}, name=folder or unfiled, label=folder or unfiled)
        for folder, urls in folders.items()
    ]
    every = draft.merged(fetches)
    newest = draft.add("sort", {"by": [{"field": "published", "descending": True}]}, label="Newest first")
    draft.wire(every, newest, draft.add("output", {"title": draft.name}))
