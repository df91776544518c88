"""The formats that are a list of things to read: pluck's queries and OPML's feeds."""

import re
from collections import defaultdict

from pipeloom.engine.addresses import is_url
from pipeloom.importing.draft import Draft
from pipeloom.importing.original import Original

HEAD = 4096


def _text(original: Original) -> str:
    """Good enough to look for ASCII in, in UTF-16 too."""
    return original.body.replace(b"\0", b"").decode("utf-8-sig", "ignore")


def is_pluck(original: Original) -> bool:
    return bool(re.search(r"(?im)^[ \t]*\[\[[ \t]*pluck[ \t]*\]\]", _text(original)))


def convert_pluck(original: Original, draft: Draft) -> None:
    from pipeloom.nodes.machinery.plucking.config import read_config

    settings = read_config(original.body)
    page = draft.add("input", {"label": "File or URL to search"}, name="source")
    pluck = draft.add("pluck", settings)
    draft.wire(page, f"{pluck}.source")
    draft.wire(pluck, draft.add("output"))
    draft.description = "\n".join(line.strip() for line in re.findall(r"(?m)^#(.*)", _text(original)))
    draft.changed(page, "pluck took its file or URL from the command line. Give it here, or run with -i source=...")


def is_opml(original: Original) -> bool:
    root = re.search(r"<(?![?!])([\w:]+)", re.sub(r"(?s)<!--.*?-->", "", _text(original)[:HEAD]))
    return bool(root and root[1].lower() == "opml" and original.json is None)


def convert_opml(original: Original, draft: Draft) -> None:
    """One Fetch Feed for each folder, merged, with the newest items first."""
    from pipeloom.nodes.machinery.pages.opml import subscriptions
    from pipeloom.nodes.machinery.pages.trees import parse_xml
    from pipeloom.nodes.machinery.text.decoding import decoded_markup
    from pipeloom.nodes.machinery.text.xml_parsing import attributes_of

    text = "".join(decoded_markup([original.body], "", lambda message: draft.changed("", message)))
    folders: defaultdict[str, list[str]] = defaultdict(list)
    listed: set[str] = set()
    for feed in subscriptions(text):
        url = re.sub(r"(?i)^feed:(?://|(?=http))", lambda match: "http://" * match[0].endswith("/"), feed["url"])
        if url in listed:
            draft.changed("", f"{url} is listed more than once, and is read once.")
        else:
            listed.add(url)
            folders[" / ".join(feed["tags"])].append(url if is_url(url) else draft.address(url))
    root = parse_xml(text).root
    draft.name = (root.findtext("head/title") or "").strip() or draft.name
    for outline in root.iter("outline"):
        if not len(outline) and "xmlurl" not in (name.lower() for name, _ in attributes_of(outline)):
            draft.changed(
                "", f'"{outline.get("text") or outline.get("title") or "An entry"}" names no feed, so it is left out.'
            )
    unfiled = "Other feeds" if len(folders) > 1 else "Feeds"
    ends = [
        draft.add("fetch_feed", {"sources": urls}, name=folder or unfiled, label=folder or unfiled)
        for folder, urls in folders.items()
    ]
    last = ends[0]
    if len(ends) > 1:
        last = draft.add("merge")
        for end in ends:
            draft.wire(end, last)
    newest = draft.add("sort", {"by": [{"field": "published", "descending": True}]}, label="Newest first")
    draft.wire(last, newest, draft.add("output", {"title": draft.name}))
