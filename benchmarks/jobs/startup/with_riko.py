"""The startup job in riko."""

import json
from pathlib import Path

from riko.collections import SyncPipe

pipe = (
    SyncPipe("fetch", conf={"url": Path("feed.xml").resolve().as_uri()})
    .filter(conf={"rule": {"field": "title", "op": "contains", "value": "weather"}})
    .truncate(conf={"count": 5})
)
for item in pipe:
    print(json.dumps(dict(item), default=str))
