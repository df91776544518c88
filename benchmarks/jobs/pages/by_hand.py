"""The pages job as a plain script."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests
from lxml import etree

session = requests.Session()
session.trust_env = False
session.mount("http://", requests.adapters.HTTPAdapter(pool_connections=50))


def fetch(url):
    root = etree.fromstring(session.get(url, timeout=30).content, etree.HTMLParser())
    return [{"title": link.text, "link": link.get("href")} for link in root.xpath("/html/body/main/article/h2/a")]


with ThreadPoolExecutor(32) as pool:
    items = [item for page in pool.map(fetch, Path("urls.txt").read_text().split()) for item in page]
for item in items:
    print(json.dumps(item))
