"""The table job in riko."""

import json
from pathlib import Path

from riko.collections import SyncPipe

pipe = (
    SyncPipe("csv", conf={"url": Path("orders.csv").resolve().as_uri()})
    .filter(conf={"rule": {"field": "status", "op": "contains", "value": "open"}})
    .rename(conf={"rule": {"field": "city", "newval": "place"}})
    .regex(conf={"rule": {"field": "code", "match": r"(\w)-(\d+)", "replace": "$2/$1"}})
    .sort(conf={"rule": {"field": "amount", "type": "float"}})
)
for item in pipe:
    print(json.dumps(dict(item)))
