"""The pages job in riko's fastest network mode."""

import json
from pathlib import Path

from riko.collections import SyncPipe

urls = [{"url": url} for url in Path("urls.txt").read_text().split()]
conf = {"url": {"subkey": "url", "type": "text"}, "xpath": "/html/body/main/article/h2/a"}
links = SyncPipe("xpathfetchpage", source=urls, conf=conf, parallel=True, workers=32)
# In this mode riko gives pages as they arrive, and the links are numbered in the order of the pages.
for link in sorted(links, key=lambda link: link["href"]):
    print(json.dumps({"title": link["content"], "link": link["href"]}))
