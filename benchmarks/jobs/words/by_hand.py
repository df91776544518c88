"""The words job as a plain script."""

import json

from lxml import etree

body = etree.parse("book.html", etree.HTMLParser()).find("body")
print(json.dumps({"count": len("".join(body.itertext()).split())}))
