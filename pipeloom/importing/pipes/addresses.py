"""Makes a pipe's addresses mean the same in a flow."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pipeloom.engine import as_text, shorten
from pipeloom.engine.addresses import Named, locate
from pipeloom.importing.draft import Wired, is_remote
from pipeloom.importing.pipes.conf import Leaf
from pipeloom.importing.pipes.module import Module
from pipeloom.importing.values import Held

SIGNS = {"json": re.compile("json", re.IGNORECASE), "xml": re.compile(r"xml|\b(rss|atom|rdf|html?)\b", re.IGNORECASE)}


def source(module: Module, leaf: Leaf | None = None) -> Any:
    """The setting for a source. If an input supplies it, the input's default is rewritten instead."""
    value = module.setting(leaf or module.conf.leaf("url"))
    if not isinstance(value, Wired):
        return address(module, value)
    node = value.draft.nodes[value.node]
    if node.type == "input" and node.settings.get("default") and value.node not in module.shared.located:
        module.shared.located.add(value.node)
        settings = {**node.settings, "default": address(module, node.settings["default"])}
        value.draft.revise(value.node, settings=settings)
    return value


def address(module: Module, written: Any) -> Any:
    """pipe2py and riko count a relative path from their own folder, which lies at or above the pipe's."""
    if not isinstance(written, str) or not (text := written.strip()):
        return written
    if is_remote(text):
        return module.draft.address(text)
    origin = module.draft.origin
    paths = {start: locate(Named(text), start) for start in (origin, *origin.parents[:2], Path.cwd())}
    start = next((start for start, path in paths.items() if os.path.isfile(path)), None)
    if not start:
        if not text.lower().startswith(("file:", ".", "/", "~")):
            return with_scheme(text)
        module.note(f"there is no file {shorten(text, 200)}: put it there, or set another source")
        start = next((start for start, path in paths.items() if os.path.isdir(os.path.dirname(path))), origin)
    return replace(module.draft, origin=start).address(text)


def with_scheme(url: Any) -> Any:
    is_bare = isinstance(url, str) and url.strip() and "://" not in url
    return f"http://{url.strip()}" if is_bare else url


def data_format(module: Module, setting: Any) -> str | None:
    """Whether it is "json" or "xml", as far as the address or the start of a local file tells."""
    clue = setting.field if isinstance(setting, Held) else as_text(setting)
    if isinstance(setting, Wired):
        settings = setting.draft.nodes[setting.node].settings
        clue = as_text(settings.get("default") or dict(settings))
    if os.path.isfile(path := module.draft.folder / clue):
        with suppress(OSError), open(path, "rb") as file:
            return "xml" if file.read(200).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<") else "json"
    return next((format for format, sign in SIGNS.items() if sign.search(clue)), None)
