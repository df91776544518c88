"""Finds node types by what people call them, the most used first."""

import json
from difflib import get_close_matches
from functools import cache

from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.studio.look.theme import RESOURCES


@cache
def _most_used() -> dict[str, int]:
    return {name: place for place, name in enumerate(json.loads((RESOURCES / "palette.json").read_bytes()))}


def _by_use() -> list[NodeType]:
    return sorted(library, key=lambda each: _most_used().get(each.name, len(_most_used())))


def is_up_front(node_type: NodeType) -> bool:
    """A plug-in was installed in order to be used, so its nodes are never folded away."""
    return node_type.name in _most_used() or not node_type.function.__module__.startswith("pipeloom.nodes.")


def search_nodes(query: str) -> list[NodeType]:
    """The types that match every word, best first. If there are none, those that match a near spelling."""
    words = query.casefold().split()

    def rank(each: NodeType) -> int | None:
        title = each.title.casefold()
        if title.startswith(" ".join(words)):
            return int(title != " ".join(words))
        named = f" {title} {each.name}"
        known = f"{named} {each.keywords}".casefold()
        if each.group.title.casefold().removesuffix("s") in (word.removesuffix("s") for word in words):
            known += f" {each.group.title.casefold()}"
        texts = (named, known, f"{known} {each.help.partition(chr(10))[0].casefold()}")
        starts = [all(f" {word}" in text for word in words) for text in texts]
        hits = [*starts, all(word in known for word in words)]
        return hits.index(True) + 2 if any(hits) else None

    ranks = {each: place for each in _by_use() if (place := rank(each)) is not None}
    if ranks:
        return sorted(ranks, key=ranks.__getitem__)
    vocabulary = {word for each in library for word in f"{each.title} {each.keywords}".casefold().split()}
    mended = [next(iter(get_close_matches(word, vocabulary, 1, cutoff=0.75)), word) for word in words]
    return search_nodes(" ".join(mended)) if mended != words else []
