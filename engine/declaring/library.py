"""The node types that flows can name: those of the built-in package, and those of plug-ins."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType

from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.engine.errors import Problem, explain
from pipeloom.engine.flow.model import Node

ENTRY_POINT_GROUP = "pipeloom.nodes"


class Library:
    """Iterating gives every type, in the palette's order."""

    def __init__(self) -> None:
        self._packages: list[ModuleType] = []
        self._found: dict[str, NodeType] = {}
        self.problems: list[Problem] = []
        """The plug-ins that were skipped, and why."""

    def add_package(self, package: ModuleType) -> None:
        """Offer every node in the modules of the package's folders. What lies deeper is left unimported."""
        self._packages.append(package)

    def get(self, name: str) -> NodeType | None:
        # Importing every module, or looking for plug-ins, takes longer than running a small flow.
        if name not in self._found:
            plain, reserved = f"\ndef {name}(", f"\ndef {name}_("
            self._found |= _types_in(each for each, text in self._sources.items() if plain in text or reserved in text)
        return self._found.get(name) or self._built_in.get(name) or self._plugged_in.get(name)

    def type_of(self, node: Node) -> NodeType | None:
        return node.declared or self.get(node.type)

    def __iter__(self) -> Iterator[NodeType]:
        return iter(sorted((self._built_in | self._plugged_in).values(), key=lambda each: (each.group, each.title)))

    def built_in(self) -> list[NodeType]:
        return [each for each in self if each.name in self._built_in]

    @cached_property
    def _sources(self) -> dict[str, str]:
        """The text of each built-in module, by its name. It shows which are worth importing for a node."""
        return {
            f"{package.__name__}.{folder}.{file.removesuffix('.py')}": Path(root, folder, file).read_text("utf-8")
            for package in self._packages
            for root in package.__path__
            for folder in _public_names(root)
            if "." not in folder
            for file in _public_names(os.path.join(root, folder))
            if file.endswith(".py")
        }

    @cached_property
    def _built_in(self) -> dict[str, NodeType]:
        return _types_in(self._sources)

    @cached_property
    def _plugged_in(self) -> dict[str, NodeType]:
        from importlib.metadata import entry_points

        found: dict[str, NodeType] = {}
        for entry in entry_points(group=ENTRY_POINT_GROUP):
            try:
                types = {each.name: each for each in _declared_in(entry.load()) if each.shape}
            except (Exception, SystemExit) as error:
                self.problems.append(Problem(f"skipped the plug-in {entry.name}: {explain(error)}", severity="warning"))
                continue
            for name, each in types.items():
                taken = self._built_in.get(name) or found.setdefault(name, each)
                if taken is not each:
                    message = f'skipped "{name}" of the plug-in {entry.name}: another node has that name'
                    self.problems.append(Problem(message, severity="warning"))
        return found


def _public_names(folder: str) -> list[str]:
    return sorted(name for name in os.listdir(folder) if not name.startswith(("_", ".")))


def _types_in(modules: Iterable[str]) -> dict[str, NodeType]:
    return {each.name: each for module in modules for each in _declared_in(import_module(module))}


def _declared_in(loaded: ModuleType | NodeType) -> list[NodeType]:
    if isinstance(loaded, NodeType):
        return [loaded]
    return [each for each in vars(loaded).values() if isinstance(each, NodeType)]


library = Library()
