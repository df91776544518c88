"""The words job in riko."""

import json
from pathlib import Path

from riko.collections import SyncPipe

conf = {"url": Path("book.html").resolve().as_uri(), "start": "<body>", "end": "</body>", "detag": True}
pipe = (
    SyncPipe("fetchpage", conf=conf)
    .strreplace(conf={"rule": {"find": "\n", "replace": " "}}, assign="content")
    .tokenizer(conf={"delimiter": " "}, emit=True)
    .count()
)
for item in pipe:
    print(json.dumps(dict(item)))
