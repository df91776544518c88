"""Writes any items as RSS 2.0, Atom 1.0 or JSON Feed 1.1. The same items always give the same bytes."""

from collections.abc import Iterable
from typing import BinaryIO

from pipeloom.engine import About, Item
from pipeloom.nodes.machinery.feeds.edition import Edition
from pipeloom.nodes.machinery.feeds.json_writing import json_feed
from pipeloom.nodes.machinery.feeds.memory import Dialect
from pipeloom.nodes.machinery.feeds.xml_writing import XmlWriter


def write_rss(items: Iterable[Item], out: BinaryIO, about: About) -> None:
    _write_xml(Edition(items, about), "rss", out)


def write_atom(items: Iterable[Item], out: BinaryIO, about: About) -> None:
    _write_xml(Edition(items, about), "atom", out)


def write_jsonfeed(items: Iterable[Item], out: BinaryIO, about: About) -> None:
    out.writelines(json_feed(Edition(items, about)))
    out.write(b"\n")


def _write_xml(edition: Edition, dialect: Dialect, out: BinaryIO) -> None:
    out.write(b'<?xml version="1.0" encoding="utf-8"?>\n')
    out.writelines(XmlWriter(edition, dialect).parts())
    out.write(b"\n")
