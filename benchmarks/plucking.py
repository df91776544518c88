"""Times plucking against lxml on one real page, in process, and checks that they agree. Run it where Pipeloom is."""

import os
import sys
from io import BytesIO
from pathlib import Path
from statistics import median
from timeit import timeit

from lxml import etree

from pipeloom.nodes.machinery.plucking.config import read_config
from pipeloom.nodes.machinery.plucking.query import Query
from pipeloom.nodes.machinery.plucking.scanner import as_result, captures, gathered
from pipeloom.nodes.machinery.text.chunks import chunks_of
from pipeloom.nodes.machinery.text.decoding import as_utf8

TARGET = 20
ROUNDS = 41
LINKS = "//h2[.='Similar Tracks']/following-sibling::ol[1]//*[contains(@class, 'grid-items-item-main-text')]/a/@href"


def main() -> None:
    usual = Path(__file__).resolve().parents[2] / "shared" / "corpus"
    folder = Path(os.environ.get("PIPELOOM_CORPUS") or usual, "pluck")
    if not folder.is_dir():
        sys.exit(f"This needs a real page, and {folder} is missing. Set PIPELOOM_CORPUS.")
    page = (folder / "song.html").read_bytes()
    queries = [Query(**table) for table in read_config((folder / "song.toml").read_bytes())["queries"]]
    parser, links = etree.HTMLParser(collect_ids=False), etree.XPath(LINKS, smart_strings=False)

    def with_pluck() -> object:
        found = captures(as_utf8(chunks_of(BytesIO(page)), print), queries, print, print)
        return as_result(gathered(found, queries))

    def with_lxml() -> object:
        return {"songs": links(etree.fromstring(page, parser))}

    if with_pluck() != with_lxml():
        sys.exit(f"The results differ:\n  pluck: {with_pluck()}\n  lxml: {with_lxml()}")
    # They take turns of about equal length, so that a busy moment of the machine falls on both alike.
    rounds = [(timeit(with_pluck, number=100) / 100, timeit(with_lxml, number=5) / 5) for _ in range(ROUNDS)]
    ours, theirs = map(median, zip(*rounds, strict=True))
    print(f"pluck {ours * 1e6:.0f} µs, lxml {theirs * 1e6:.0f} µs: {theirs / ours:.1f}x as fast")
    if theirs / ours < TARGET:
        sys.exit(f"That is below the target of {TARGET}x.")


if __name__ == "__main__":
    main()
