"""The startup job as a plain script."""

import json
from email.utils import parsedate_to_datetime

import nh3
from lxml import etree

items = [
    {
        "title": entry.findtext("title"),
        "link": entry.findtext("link"),
        "published": parsedate_to_datetime(entry.findtext("pubDate")).isoformat(),
        "summary": nh3.clean(entry.findtext("description")),
    }
    for entry in etree.parse("feed.xml").iter("item")
]
for item in [item for item in items if "weather" in item["title"].lower()][:5]:
    print(json.dumps(item))
