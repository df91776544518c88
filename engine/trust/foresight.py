"""What can be told before a run of the addresses and commands in a flow's settings, and of what decides them."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from pipeloom.engine.addresses import Named, is_url, listed_in, locate
from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.checking.settings import UNKNOWN
from pipeloom.engine.checking.step import Step
from pipeloom.engine.declaring.shapes import Role, Use
from pipeloom.engine.fields import as_text
from pipeloom.engine.templates.template import Template

PASSWORD = re.compile(r"(://[^:/@]*:)(?!\{\{)[^\s/]+@")
LEADING_INPUT = re.compile(r"\{\{\s*inputs\.([\w:]+)\s*\}\}")
FIXED_HOST = re.compile(r"\w+://[^/?#{]+[/?#]")
ANY_FILE = "\0any file"
"""Stands for an address that may turn out to be any path."""


class Foresight(Struct):
    plan: Plan
    folder: Path
    """Of the outermost flow: the one that may be read without trust."""
    arguments: Mapping[str, Any]
    """What the node that runs this sub-flow gives its inputs."""

    def paths(self, step: Step) -> Iterator[str]:
        """The files that a step names as its sources."""
        for address in self.addresses(step, Role.SOURCE):
            if address not in ("", ANY_FILE):
                path = locate(Named(address), self.plan.flow.folder)
                if not re.match(r"\w{2,}://", path):
                    yield path

    def addresses(self, step: Step, *roles: Role, unknown: str = "") -> Iterator[str]:
        """The addresses of a step. One that data decides is empty, as it opens no file that the flow has not listed."""
        for use in with_role(step, *roles):
            known = self.known(step, use)
            if known is use.value and isinstance(known, Template):
                yield self._address_from(known, unknown)
            elif known is UNKNOWN or known is None:
                yield unknown if known is not use.value or known is UNKNOWN else ""
            else:
                yield from map(_address_in, known if isinstance(known, list) else [known])

    def known(self, step: Step, use: Use) -> Any:
        """A setting's constant or template; for one that is just an input, the input's default."""
        if isinstance(use.value, Template) and (bare := LEADING_INPUT.fullmatch(use.value.text)):
            return self._default(bare[1])
        if use.value is not UNKNOWN or use.path not in step.wired:
            return use.value
        names = [name for name, each in self.plan.inputs.items() if each.id == step.wired[use.path].source]
        return self._default(names[0]) if names else UNKNOWN

    def inputs_of(self, template: Template) -> list[str]:
        return sorted(self.plan.inputs if template.reads_any_input else template.keys["inputs"])

    def is_left_to_data(self, step: Step, use: Use) -> bool:
        """Whether items or other nodes decide the setting; of a URL, its host."""
        if isinstance(use.value, Template):
            is_address = use.shape.role in (Role.SOURCE, Role.ENDPOINT)
            if is_address and FIXED_HOST.match(self._start(use.value)):
                return False
            values = map(self._default, self.inputs_of(use.value))
            return use.value.per_item or any(each is UNKNOWN or isinstance(each, Template) for each in values)
        known = self.known(step, use)
        return known is UNKNOWN or isinstance(known, Template)

    def described(self, step: Step, *roles: Role) -> str:
        """The settings with these roles, in words that change whenever the settings or their inputs' defaults do."""
        texts = ((self._describe(step, use), use.shape.role) for use in with_role(step, *roles))
        return " ".join(
            PASSWORD.sub(r"\1***@", text) if role is Role.DATABASE else text for text, role in texts if text
        )

    def command(self, step: Step, *roles: Role) -> str:
        """As a shell would take it, so that it shows where each argument ends."""
        return " ".join(
            shlex.quote(self._describe(step, use))
            if use.path[-1].isdecimal()
            else f"(with {use.path}: {self._describe(step, use)})"
            for use in with_role(step, *roles)
            if use.value is not None
        )

    def _address_from(self, template: Template, unknown: str) -> str:
        if is_url(start := self._start(template)):
            return start
        defaults = {name: self._default(name) for name in template.keys["inputs"]}
        if template.per_item or any(isinstance(each, Template) for each in defaults.values()):
            return ""
        if template.has_statements:
            return ANY_FILE
        inputs = {name: None if each is UNKNOWN else each for name, each in defaults.items()}
        return as_text(template.renderer({"secrets": {}, "now": {}, "inputs": inputs})({})) or unknown

    def _start(self, template: Template) -> str:
        """Its text, with the default in place of an input that it starts with."""
        if leading := LEADING_INPUT.match(template.text):
            return _address_in(self._default(leading[1])) + template.text[leading.end() :]
        return template.text

    def _default(self, name: str) -> Any:
        step = self.plan.inputs.get(name)
        value = self.arguments.get(name, step.settings.get("default") if step else None)
        return listed_in(value) if step and step.settings.get("kind") == "list" and isinstance(value, str) else value

    def _describe(self, step: Step, use: Use) -> str:
        if isinstance(use.value, Template):
            defaults = [f"{name} = {_text(self._default(name))}" for name in self.inputs_of(use.value)]
            return use.value.text + (f" (by default {', '.join(defaults)})" if defaults else "")
        if use.value is not UNKNOWN or use.path not in step.wired:
            return _text(use.value)
        source, known = step.wired[use.path].source, self.known(step, use)
        if known is not UNKNOWN:
            return f'the input "{source}"' + (f" (by default {_text(known)})" if known else "")
        deciding = (self.plan.steps[id] for id in sorted(self.plan.upstream(source) & self.plan.steps.keys()))
        return f'what "{source}" gives ({"; ".join(map(_written, deciding))})'


def with_role(step: Step, *roles: Role) -> Iterator[Use]:
    for use in step.uses:
        shape = use.shape.element or use.shape
        if shape.role in roles or any(part.role in roles for part in shape.parts.values()):
            yield use


def makers(plan: Plan, ids: Iterable[str]) -> str:
    """These nodes and their sub-flows as they are written, but for those that only choose or order items."""
    steps = [step for id in sorted(ids) if (step := plan.steps.get(id)) and not step.type.keeps_items]
    inner = (makers(sub_plan, sub_plan.needed) for step in steps for sub_plan in step.sub_plans.values())
    return repr([*map(_written, steps), *inner])


def _written(step: Step) -> str:
    settings = {name: value for name, value in step.node.settings.items() if name not in step.sub_plans}
    return f"{step.node.type} {as_text(settings)}"


def _address_in(known: Any) -> str:
    """What a template gives to an input is text, and so at most a URL."""
    if isinstance(known, Template):
        return known.text if is_url(known.text) else ""
    return "" if known is UNKNOWN else as_text(known)


def _text(known: Any) -> str:
    return known.text if isinstance(known, Template) else "what is wired in" if known is UNKNOWN else as_text(known)
