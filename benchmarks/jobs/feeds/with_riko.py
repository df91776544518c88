"""The feeds job in riko's fastest network mode."""

import json
from pathlib import Path

from riko.collections import SyncPipe

urls = [{"url": url} for url in Path("urls.txt").read_text().split()]
pipe = (
    SyncPipe("fetch", source=urls, conf={"url": {"subkey": "url", "type": "text"}}, parallel=True, workers=32)
    .filter(conf={"rule": {"field": "title", "op": "contains", "value": "the"}})
    .sort(conf={"rule": [{"field": "published", "dir": "desc"}, {"field": "link"}]})
    .truncate(conf={"count": 50})
)
for item in pipe:
    print(json.dumps(dict(item), default=str))
