"""Draws a pipe as a flow, module after module."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import as_text, shorten
from pipeloom.engine.flow.model import reachable
from pipeloom.importing.draft import Draft
from pipeloom.importing.original import Original, parse_json, read_original
from pipeloom.importing.pipes.addresses import address
from pipeloom.importing.pipes.conf import Conf, entries
from pipeloom.importing.pipes.edges import INPUTS, stand_in, user_input
from pipeloom.importing.pipes.looping import for_each, loop, unlooped
from pipeloom.importing.pipes.names import Names
from pipeloom.importing.pipes.operators import OPERATORS
from pipeloom.importing.pipes.placing import kept_positions
from pipeloom.importing.pipes.reading import INPUT, Link, Pipe, read_pipe, terminal_order
from pipeloom.importing.pipes.rewriting import regex, rename
from pipeloom.importing.pipes.sources import SOURCES
from pipeloom.importing.pipes.step import Each, Items, Shared, Step, Wired
from pipeloom.importing.pipes.values import VALUES, apply

MOST_MODULES = 1000
"""In all, with a sub-pipe counted each time that it is used."""
MAKERS: dict[str, Callable[[Step], None]] = SOURCES | {"rename": rename, "regex": regex}
TAKE_A_VALUE = {*VALUES, "stringtokenizer", "tokenizer"}


def convert(original: Original, draft: Draft) -> None:
    pipe = read_pipe(original.json)
    translation = Translation(pipe, draft, (original.path,), count(1).__next__)
    translation.draw()
    if renamed := translation.shared.renamed:
        draft.changed("", "fields have Pipeloom's names: " + ", ".join(f"{a} is {b}" for a, b in renamed.items()))


class Translation:
    def __init__(self, pipe: Pipe, draft: Draft, files: tuple[Path, ...], tally: Callable[[], int]) -> None:
        """`files` are this pipe's, last, and those of the pipes that it is within. `tally` counts a module."""
        self.pipe, self.draft, self.files, self.tally = pipe, draft, files, tally
        self.shared = Shared(pipe.is_riko)
        self.done: dict[str, Step] = {}
        self._picks: dict[str, Wired] = {}
        self.links_into: dict[str, list[Link]] = defaultdict(list)
        for link in sorted(pipe.links, key=terminal_order):
            self.links_into[link.target].append(link)
        self._paths_in, self._paths_after = cache(self._named_paths), cache(self._later_paths)

    def draw(self) -> Items:
        """Gives the pipe's result."""
        pipe, draft = self.pipe, self.draft
        draft.name, draft.description = pipe.name or draft.name, pipe.description
        for id, module in pipe.modules.items():
            if self.tally() > MOST_MODULES:
                raise PipeloomError(f"has over {MOST_MODULES:,} modules, the most that is imported")
            try:
                self.done[id] = self._module(id, module)
            except PipeloomError as error:
                raise PipeloomError(f"module {id} ({module['type']}): {error}") from None
        for link in pipe.loose:
            draft.lost("", f"the wire from {link.source} to {link.target} is left out: the pipe has no such module")
        outputs = [id for id, module in pipe.modules.items() if module["type"] == "output"]
        self._disable_unused(outputs)
        places = {step.added[-1]: pipe.places[id] for id, step in self.done.items() if step.added and id in pipe.places}
        if positions := kept_positions(draft.flow(), places):
            draft.layout = {"positions": positions}
        return self.done[outputs[0]].items if outputs else Items()

    def _module(self, id: str, module: dict[str, Any]) -> Step:
        type, conf, each = unlooped(module)
        named = {as_text(value) for key, value in entries(conf) if key == "terminal"}
        terminals = {link.terminal: link.source for link in self.links_into[id] if link.terminal in named}
        unused = dict(terminals)

        def wired(terminal: str) -> Any:
            unused.pop(terminal, None)
            return self._value(terminals[terminal]) if terminal in terminals else None

        step = Step(self.draft, self.shared, Conf(conf), type, wired, lambda path: path in self._paths_after(id))
        feeds = [link for link in self.links_into[id] if link.terminal not in named]
        self._feed(step, feeds, each, conf)
        self._convert(step, module, list(terminals))
        for key, value in step.conf.unread():
            step.lost(f"the setting {key} ({shorten(value)}) is left out")
        for terminal in [*unused, *(link.terminal for link in feeds[1:] if step.others)]:
            step.lost(f"the wire into {terminal} is left out")
        for is_lost, message in step.remarks:
            tell = self.draft.lost if is_lost else self.draft.changed
            tell(*((step.added[-1], message) if step.added else ("", f"module {id} ({type}): {message}")))
        return step

    def _feed(self, step: Step, feeds: list[Link], each: Each | None, conf: Any) -> None:
        """Give the step a single value or its streams, and settle whether it works on each item."""
        first = self.done[feeds[0].source] if feeds else None
        is_single = first and (first.value is not None or (first.items.is_number and not (each and each.to)))
        if is_single and step.type in TAKE_A_VALUE:
            step.value = self._value(feeds[0].source)
            feeds = feeds[1:]
        streams = [self._items(link.source) for link in feeds]
        if len(streams) > 1 and step.type != "union" and all(link.terminal == INPUT for link in feeds):
            merging = replace(step, items=streams[0], others=streams[1:])
            OPERATORS["union"](merging)
            streams = [merging.items]
        if streams and (feeds[0].terminal == INPUT or step.type != "join"):
            step.items = streams.pop(0)
        step.others = [stream for stream in streams if stream.node]
        leaves = (value for _, value in entries([{"": conf}]) if isinstance(value, dict))
        if step.items.node or any(leaf.get("subkey") and not leaf.get("terminal") for leaf in leaves):
            step.each = each or Each(to=step.type * (step.type in VALUES))
        elif each and each.field and step.value is None:
            step.each = each

    def _convert(self, step: Step, module: dict[str, Any], terminals: list[str]) -> None:
        if step.type == "output":
            step.add("output", {"title": self.pipe.name, "description": self.pipe.description})
        elif step.type in INPUTS:
            user_input(step)
        elif step.type in OPERATORS:
            OPERATORS[step.type](step)
        elif step.type in MAKERS:
            for_each(step, MAKERS[step.type])
        elif step.type in VALUES:
            apply(step, VALUES[step.type](step))
        elif not step.type.startswith("pipe:"):
            stand_in(step, module, terminals)
        elif file := self._file_of(name := step.type.removeprefix("pipe:")):
            self._sub_pipe(step, file)
        else:
            advice = f"Put its export, pipe_{name}.json, beside this one and import again, or use a Flow node."
            stand_in(step, module, terminals, f"the sub-pipe {name}", advice)

    def _value(self, id: str) -> Any:
        """What a module gives, as a single value."""
        step = self.done[id]
        if step.value is not None or not step.items.node:
            return step.value
        if step.items.node not in self._picks:
            field = step.items.names.read(step.each.to if step.each and step.each.to else "content")
            pick = self._picks[step.items.node] = step.valued("pick_value", {"field": field})
            self.draft.wire(step.items.node, pick.node)
        return self._picks[step.items.node]

    def _items(self, id: str) -> Items:
        """What a module gives, as a stream of its own for the next one to carry on."""
        step = self.done[id]
        if step.value is not None and not step.items.node:
            step.add("build_item", {"fields": [{"name": "content", "value": step.value}]}, Names())
        return replace(step.items, names=step.items.names.copy())

    def _file_of(self, name: str) -> Path | None:
        files = (
            self.files[-1].with_name(f"{start}{name}.json") for start in ("pipe_", "") if re.fullmatch(r"[\w-]+", name)
        )
        return next(filter(os.path.isfile, files), None)

    def _sub_pipe(self, step: Step, file: Path) -> None:
        if file.resolve() in self.files:
            raise PipeloomError(f"{file.name} would contain itself")
        draft = self.draft.inner(file.stem)
        draft.name = file.stem
        try:
            pipe = read_pipe(parse_json(read_original(file).body))
            inner = Translation(pipe, draft, (*self.files, file.resolve()), self.tally)
            results = inner.draw()
        except PipeloomError as error:
            raise PipeloomError(f"{file.name}: {error}") from None
        self.shared.renamed |= inner.shared.renamed
        inputs = {}
        for id, node in draft.nodes.items():
            name = node.settings.get("name", id)
            if node.type == "input" and not (leaf := step.conf.leaf(name.lower())).is_blank:
                value = step.setting(leaf)
                inputs[name] = address(step, value) if id in inner.shared.located else value
        if step.each:
            loop(step, draft.flow(), inputs, results)
        else:
            step.add("flow", {"flow": draft.flow(), "inputs": inputs}, results.names.copy())

    def _named_paths(self, id: str) -> set[str]:
        """Every text of a module that may be a field, with the fields that it lies in."""
        texts = (value for _, value in entries(self.pipe.modules[id]) if isinstance(value, str))
        paths = {path.strip() for text in texts for path in (text, *re.findall(r"\$\{([^{}]+)\}", text))}
        return paths | {part for path in paths for part in (path.partition(".")[0], path.rpartition(".")[2])}

    def _later_paths(self, id: str) -> set[str]:
        later = reachable([id], ((link.source, link.target) for link in self.pipe.links)) - {id}
        return set().union(*map(self._paths_in, later))

    def _disable_unused(self, outputs: list[str]) -> None:
        """Yahoo passed over a module that led to no output, however unfinished it was."""
        used = reachable(outputs, ((link.target, link.source) for link in self.pipe.links))
        for id, step in self.done.items():
            if outputs and id not in used and step.type not in INPUTS:
                for node in step.added:
                    self.draft.nodes[node] = replace(self.draft.nodes[node], disabled=True)
                    self.draft.changed(node, "leads to no output, so it is disabled")
