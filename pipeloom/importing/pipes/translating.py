"""Draws a pipe as a flow, module after module."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from pipeloom.engine import PipeloomError, as_text, shorten
from pipeloom.engine.flow.model import reachable
from pipeloom.importing.draft import Draft, Wired
from pipeloom.importing.original import Original, read_json
from pipeloom.importing.pipes.addresses import address
from pipeloom.importing.pipes.conf import Conf, entries
from pipeloom.importing.pipes.inputs import INPUTS, user_input
from pipeloom.importing.pipes.looping import for_each, loop, unlooped
from pipeloom.importing.pipes.module import Each, Items, Module, Shared
from pipeloom.importing.pipes.names import Names
from pipeloom.importing.pipes.operators import OPERATORS
from pipeloom.importing.pipes.placing import kept_positions
from pipeloom.importing.pipes.reading import INPUT, Pipe, PipeWire, read_pipe, terminal_order
from pipeloom.importing.pipes.retired import stand_in
from pipeloom.importing.pipes.rewriting import regex, rename
from pipeloom.importing.pipes.scalars import VALUES, apply
from pipeloom.importing.pipes.sources import SOURCES
from pipeloom.importing.values import field_rows

MOST_MODULES = 1000
"""In all, with a sub-pipe counted each time that it is used."""
MAKERS: dict[str, Callable[[Module], None]] = SOURCES | {"rename": rename, "regex": regex}
TAKE_A_VALUE = {*VALUES, "stringtokenizer", "tokenizer"}


def convert_pipe(original: Original, draft: Draft) -> None:
    pipe = read_pipe(original.json)
    translation = Translation(pipe, draft, (original.path,))
    translation.draw()
    if renamed := translation.shared.renamed:
        draft.note("fields have Pipeloom's names: " + ", ".join(f"{a} is {b}" for a, b in renamed.items()))


class Translation:
    def __init__(self, pipe: Pipe, draft: Draft, files: tuple[Path, ...]) -> None:
        """`files` are this pipe's, last, and those of the pipes that it is within."""
        self.pipe, self.draft, self.files = pipe, draft, files
        self.shared = Shared(pipe.is_riko)
        self.done: dict[str, Module] = {}
        self._picks: dict[str, Wired] = {}
        self.wires_into: dict[str, list[PipeWire]] = defaultdict(list)
        for wire in sorted(pipe.wires, key=terminal_order):
            self.wires_into[wire.target].append(wire)
        self._paths_in, self._paths_after = cache(self._named_paths), cache(self._later_paths)

    def draw(self) -> Items:
        """Gives the pipe's result."""
        pipe, draft = self.pipe, self.draft
        draft.name, draft.description = pipe.name or draft.name, pipe.description
        for id, written in pipe.modules.items():
            if next(draft.tally) > MOST_MODULES:
                raise PipeloomError(f"has over {MOST_MODULES:,} modules, the most that is imported")
            try:
                self.done[id] = self._module(id, written)
            except PipeloomError as error:
                raise PipeloomError(f"module {id} ({written['type']}): {error}") from None
        for wire in pipe.loose:
            draft.lost(f"the wire from {wire.source} to {wire.target} is left out: the pipe has no such module")
        outputs = [id for id, written in pipe.modules.items() if written["type"] == "output"]
        self._disable_unused(outputs)
        places = {each.added[-1]: pipe.places[id] for id, each in self.done.items() if each.added and id in pipe.places}
        if positions := kept_positions(draft.flow(), places):
            draft.layout = {"positions": positions}
        return self.done[outputs[0]].items if outputs else Items()

    def _module(self, id: str, written: dict[str, Any]) -> Module:
        type, conf, each = unlooped(written)
        named = {as_text(value) for key, value in entries(conf) if key == "terminal"}
        terminals = {wire.terminal: wire.source for wire in self.wires_into[id] if wire.terminal in named}
        unused = dict(terminals)

        def wired(terminal: str) -> Any:
            unused.pop(terminal, None)
            return self._value(terminals[terminal]) if terminal in terminals else None

        module = Module(self.draft, self.shared, Conf(conf), type, wired, lambda path: path in self._paths_after(id))
        feeds = [wire for wire in self.wires_into[id] if wire.terminal not in named]
        self._feed(module, feeds, each, conf)
        self._convert(module, written, list(terminals))
        for key, value in module.conf.unread():
            module.lost(f"the setting {key} ({shorten(value)}) is left out")
        for terminal in [*unused, *(wire.terminal for wire in feeds[1:] if module.others)]:
            module.lost(f"the wire into {terminal} is left out")
        node, start = (module.added[-1], "") if module.added else ("", f"module {id} ({type}): ")
        for message in module.losses:
            self.draft.lost(start + message, node)
        for message in module.notes:
            self.draft.note(start + message, node)
        return module

    def _feed(self, module: Module, feeds: list[PipeWire], each: Each | None, conf: Any) -> None:
        """Give the module a single value or its streams, and settle whether it works on each item."""
        first = self.done[feeds[0].source] if feeds else None
        is_single = first and (first.value is not None or (first.items.is_number and not (each and each.to)))
        if is_single and module.type in TAKE_A_VALUE:
            module.value = self._value(feeds[0].source)
            feeds = feeds[1:]
        streams = [self._items(wire.source) for wire in feeds]
        if len(streams) > 1 and module.type != "union" and all(wire.terminal == INPUT for wire in feeds):
            merging = replace(module, items=streams[0], others=streams[1:])
            OPERATORS["union"](merging)
            streams = [merging.items]
        if streams and (feeds[0].terminal == INPUT or module.type != "join"):
            module.items = streams.pop(0)
        module.others = [stream for stream in streams if stream.node]
        leaves = (value for _, value in entries([{"": conf}]) if isinstance(value, dict))
        if module.items.node or any(leaf.get("subkey") and not leaf.get("terminal") for leaf in leaves):
            module.each = each or Each(to=module.type if module.type in VALUES else "")
        elif each and each.field and module.value is None:
            module.each = each

    def _convert(self, module: Module, written: dict[str, Any], terminals: list[str]) -> None:
        if module.type == "output":
            module.add("output", {"title": self.pipe.name, "description": self.pipe.description})
        elif module.type in INPUTS:
            user_input(module)
        elif module.type in OPERATORS:
            OPERATORS[module.type](module)
        elif module.type in MAKERS:
            for_each(module, MAKERS[module.type])
        elif module.type in VALUES:
            apply(module, VALUES[module.type](module))
        elif not module.type.startswith("pipe:"):
            stand_in(module, written, terminals)
        elif file := self._file_of(name := module.type.removeprefix("pipe:")):
            self._sub_pipe(module, file)
        else:
            advice = f"Put its export, pipe_{name}.json, beside this one and import again, or use a Flow node."
            stand_in(module, written, terminals, f"the sub-pipe {name}", advice)

    def _value(self, id: str) -> Any:
        """What a module gives, as a single value."""
        module = self.done[id]
        if module.value is not None or not module.items.node:
            return module.value
        if module.items.node not in self._picks:
            field = module.items.names.read(module.each.to if module.each and module.each.to else "content")
            pick = self._picks[module.items.node] = module.valued("pick_value", {"field": field})
            self.draft.wire(module.items.node, pick.node)
        return self._picks[module.items.node]

    def _items(self, id: str) -> Items:
        """What a module gives, as a stream of its own for the next one to carry on."""
        module = self.done[id]
        if module.value is not None and not module.items.node:
            module.add("build_item", field_rows({"content": module.value}), Names())
        return replace(module.items, names=module.items.names.copy())

    def _file_of(self, name: str) -> Path | None:
        if not re.fullmatch(r"[\w-]+", name):
            return None
        files = (self.files[-1].with_name(each) for each in (f"pipe_{name}.json", f"{name}.json"))
        return next(filter(os.path.isfile, files), None)

    def _sub_pipe(self, module: Module, file: Path) -> None:
        if file.resolve() in self.files:
            raise PipeloomError(f"{file.name} would contain itself")
        draft = self.draft.inner(file.stem, file.stem)
        try:
            inner = Translation(read_pipe(read_json(file)), draft, (*self.files, file.resolve()))
            results = inner.draw()
        except PipeloomError as error:
            raise PipeloomError(f"{file.name}: {error}") from None
        self.shared.renamed |= inner.shared.renamed
        inputs = {}
        for id, node in draft.nodes.items():
            name = node.settings.get("name", id)
            if node.type == "input" and not (leaf := module.conf.leaf(name.lower())).is_blank:
                value = module.setting(leaf)
                inputs[name] = address(module, value) if id in inner.shared.located else value
        if module.each:
            loop(module, draft.flow(), inputs, results)
        else:
            module.add("flow", {"flow": draft.flow(), "inputs": inputs}, results.names.copy())

    def _named_paths(self, id: str) -> set[str]:
        """Every text of a module that may be a field, with the fields that it lies in."""
        texts = (value for _, value in entries(self.pipe.modules[id]) if isinstance(value, str))
        paths = {path.strip() for text in texts for path in (text, *re.findall(r"\$\{([^{}]+)\}", text))}
        return paths | {part for path in paths for part in (path.partition(".")[0], path.rpartition(".")[2])}

    def _later_paths(self, id: str) -> set[str]:
        later = reachable([id], ((wire.source, wire.target) for wire in self.pipe.wires)) - {id}
        return set().union(*map(self._paths_in, later))

    def _disable_unused(self, outputs: list[str]) -> None:
        """Yahoo passed over a module that led to no output, however unfinished it was."""
        used = reachable(outputs, ((wire.target, wire.source) for wire in self.pipe.wires))
        for id, module in self.done.items():
            if outputs and id not in used and module.type not in INPUTS:
                for node in module.added:
                    self.draft.revise(node, disabled=True)
                    self.draft.note("leads to no output, so it is disabled", node)
