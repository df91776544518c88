"""The feeds job as a plain script. Like Pipeloom and unlike riko, it sanitises every item's HTML."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path

import nh3
import requests
from lxml import etree

UNDATED = datetime.min.replace(tzinfo=UTC)
session = requests.Session()
session.trust_env = False
session.mount("http://", requests.adapters.HTTPAdapter(pool_connections=50))
cleaner = nh3.Cleaner()


def date(text):
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            moment = parse(text)
        except ValueError:
            continue
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return UNDATED


def item(entry):
    fields = {child.tag.rpartition("}")[2]: (child.text or "").strip() for child in entry.iterchildren("{*}*")}
    links = [link.get("href") for link in entry.iterchildren("{*}link") if link.get("rel", "alternate") == "alternate"]
    return {
        "title": fields.get("title", ""),
        "link": fields.get("link") or next(iter(links), None) or "",
        "published": date(fields.get("pubDate") or fields.get("published") or fields.get("date", "")),
        "summary": cleaner.clean(fields.get("description") or fields.get("summary", "")),
        "content": cleaner.clean(fields.get("encoded") or fields.get("content", "")),
    }


def read(body):
    root = etree.fromstring(body, etree.XMLParser(recover=True))
    return [item(entry) for entry in root.iter("{*}item", "{*}entry")]


def fetch(url):
    return read(session.get(url, timeout=30).content)


if __name__ == "__main__":
    with ThreadPoolExecutor(32) as pool:
        feeds = pool.map(fetch, Path("urls.txt").read_text().split())
        wanted = [entry for feed in feeds for entry in feed if "the" in entry["title"].lower()]
    wanted.sort(key=lambda entry: entry["link"])
    wanted.sort(key=lambda entry: entry["published"], reverse=True)
    for entry in wanted[:50]:
        print(json.dumps(entry, default=datetime.isoformat))
