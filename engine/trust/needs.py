"""Lists what a flow would do that its user has to agree to, without running it."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pipeloom.engine.addresses import Named, host_of, is_private, is_url, locate, locate_database
from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.checking.settings import UNKNOWN
from pipeloom.engine.checking.step import Step
from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.declaring.shapes import Role, Use
from pipeloom.engine.fields import as_text
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.flow.schedule import secrets_in
from pipeloom.engine.templates import Template
from pipeloom.engine.trust.permit import is_within

NeedKind = Literal[
    "fetch", "private", "read", "database", "leak", "secret", "write", "send", "code", "command", "queue"
]
WORDING: dict[NeedKind, str] = {
    "fetch": "fetch from {}",
    "private": "reach the private address {}",
    "read": "read {}",
    "database": "query the database {}",
    "leak": "put a file's content into requests to {}",
    "secret": "use the secret {}",
    "write": "write {}",
    "send": "send data to {}",
    "code": "run this code: {}",
    "command": "run the command {}",
    "queue": "queue runs of another flow",
}
EFFECT_KINDS: dict[May, NeedKind] = {
    May.WRITE: "write",
    May.SEND: "send",
    May.CODE: "code",
    May.COMMAND: "command",
    May.QUEUE: "queue",
}
PASSWORD = re.compile(r"(://[^:/@]*:)(?!\{\{)\S+@")
TARGETS = (Role.SOURCE, Role.ENDPOINT, Role.DESTINATION, Role.DATABASE, Role.CODE)
BARE_PATH = re.compile(r"\{\{\s*path\s*\}\}")
URL_START = re.compile(r"https?://[^\s/?#{}\"'<>]+", re.IGNORECASE)


@dataclass(frozen=True)
class Need:
    kind: NeedKind
    detail: str
    node: str = field(compare=False)

    @property
    def is_free(self) -> bool:
        """Fetching a public address needs no trust. It is listed because a name may turn out to be private."""
        return self.kind == "fetch"

    @property
    def fingerprint(self) -> str:
        from hashlib import sha256

        return sha256(f"{self.kind} {self.detail}".encode(errors="replace")).hexdigest()

    def __str__(self) -> str:
        return f"{self.node}: {WORDING[self.kind].format(self.detail)}"


def needs_of(plan: Plan, *, everything: bool = False) -> list[Need]:
    """The needs of the nodes that a run runs, or with `everything` of those that a preview does."""
    steps = list(plan.steps.values()) if everything else plan.to_run()
    return list(dict.fromkeys([*Survey(plan, plan.flow.folder, {}).needs(steps), *needs_to_notify(plan.flow)]))


def needs_to_notify(flow: Flow) -> Iterator[Need]:
    if address := flow.notify:
        yield Need("send", address, "notify")
        yield from (Need("secret", f"{name} for {address}", "notify") for name in secrets_in(address))


@dataclass
class Survey:
    plan: Plan
    folder: Path
    """Of the outermost flow: the one that may be read without trust."""
    arguments: Mapping[str, Any]
    """What the node that runs this sub-flow gives its inputs."""
    prefix: str = ""
    fed_from_file: bool = False

    def needs(self, steps: list[Step]) -> Iterator[Need]:
        from_file: set[str] = set()
        listings: set[str] = set()
        for step in steps:
            fed = any(wire.source in from_file for wire in step.wires) or (
                self.fed_from_file and (step.takes_outer_items or step.type.role == "input")
            )
            if fed or self._reads_file(step):
                from_file.add(step.id)
            feeders = {wire.source for wires in step.feeds.values() for wire in wires}
            gets_listing = bool(feeders) and feeders <= listings
            if step.type.lists_files or (gets_listing and step.type.keeps_items):
                listings.add(step.id)
            may_leak = fed and not (gets_listing and _opens_only_path(step))
            yield from (Need(kind, detail, self.prefix + step.id) for kind, detail in self._of_step(step, may_leak))
            for sub_plan in step.sub_plans.values():
                yield from self._inside(step, sub_plan, fed).needs(sub_plan.to_run())
        if any(step.may & (May.FETCH | May.SEND) and step.wires for step in steps):
            # Any address written anywhere in the flow may reach such a node, as from an `items` node.
            for step in steps:
                if step.type.role != "output" and (step.type.kind in ("source", "value") or step.sub_plans):
                    yield from (_host_need(host, self.prefix + step.id) for host in _hosts_in(step.node.settings))

    def _inside(self, step: Step, sub_plan: Plan, fed: bool) -> "Survey":
        given = {use.path.rpartition(".")[2]: self._known(step, use) for use in _with_role(step, Role.ARGUMENT)}
        return Survey(sub_plan, self.folder, given, f"{self.prefix}{step.id}/", fed)

    def _of_step(self, step: Step, fed_from_file: bool) -> Iterator[tuple[NeedKind, str]]:
        may = step.type.abilities(step.node.settings)
        for address in self._addresses(step, Role.SOURCE, Role.ENDPOINT):
            for host in _hosts_in(address):
                yield _host_need(host, "").kind, host
        for path in self.paths(step):
            if path != "-" and not is_within(path, self.folder):
                yield "read", path
        targets = (self._command(step) if may & May.COMMAND else self._described(step, *TARGETS)) or step.type.title
        if not may & May.WRITE and not all(self._is_own_database(step, use) for use in _with_role(step, Role.DATABASE)):
            yield "database", targets
        for name, _ in step.template_keys("secrets"):
            yield "secret", f"{name} for {targets}"
        if fed_from_file and may & May.FETCH:
            yield "leak", self._described(step, Role.SOURCE) or "the addresses in its items"
        for ability, kind in EFFECT_KINDS.items():
            if may & ability:
                yield kind, (self._described(step, Role.DESTINATION) if kind == "write" else "") or targets

    def _is_own_database(self, step: Step, use: Use) -> bool:
        """Whether it is a file in the flow's folder, or one that the user has to give. No server is: a driver may log
        in as the user, and its URL may name sockets and files."""
        known = self._known(step, use)
        if not isinstance(known, str):
            return known is None
        address = locate_database(Named(known), self.plan.flow.folder)
        return "://" not in address and is_within(address, self.folder)

    def _command(self, step: Step) -> str:
        """As a shell would take it, so that it shows where each argument ends."""
        return " ".join(
            shlex.quote(self._describe(step, use))
            if use.path[-1].isdecimal()
            else f"(with {use.path}: {self._describe(step, use)})"
            for use in _with_role(step, *TARGETS)
            if use.value is not None
        )

    def _reads_file(self, step: Step) -> bool:
        if any(
            self._inside(step, plan, False)._reads_file(each)
            for plan in step.sub_plans.values()
            for each in plan.to_run()
        ):
            return True
        may = step.type.abilities(step.node.settings)
        if may & May.READ and not may & May.FETCH:
            return True
        # The user may give a file for any input, but a flow whose default is a URL is not asking for one.
        return bool(may & May.READ) and any(
            not is_url(address) for address in self._addresses(step, Role.SOURCE, unknown="file") if address
        )

    def paths(self, step: Step) -> Iterator[str]:
        """The files that a step names as its sources."""
        for address in self._addresses(step, Role.SOURCE):
            if address and "://" not in address.removeprefix("file://"):
                yield locate(Named(address), self.plan.flow.folder)

    def _addresses(self, step: Step, *roles: Role, unknown: str = "") -> Iterator[str]:
        """The addresses of a step, as far as they can be told before a run."""
        for use in _with_role(step, *roles):
            known = self._known(step, use)
            if isinstance(known, Template):
                text = known.text
                if not known.per_item:
                    variables = {"inputs": {name: self._default(name) for name in known.keys["inputs"]}}
                    text = as_text(known.renderer({"secrets": {}, "now": {}, **variables})({})) or unknown
                yield text if is_url(text) or not known.per_item else ""
            elif known is UNKNOWN or known is None:
                yield unknown if use.value is UNKNOWN else ""
            else:
                yield from map(as_text, known if isinstance(known, list) else [known])

    def _known(self, step: Step, use: Use) -> Any:
        """A setting's constant or template; for a wire from an input, the input's default."""
        if use.value is not UNKNOWN or use.path not in step.wired:
            return use.value
        names = [name for name, each in self.plan.inputs.items() if each.id == step.wired[use.path].source]
        return self._default(names[0]) if names else UNKNOWN

    def _default(self, name: str) -> Any:
        step = self.plan.inputs.get(name)
        return self.arguments.get(name, step.settings.get("default") if step else None)

    def _described(self, step: Step, *roles: Role) -> str:
        """The settings with these roles, in words that change whenever what decides them changes."""
        texts = ((self._describe(step, use), use.shape.role) for use in _with_role(step, *roles))
        return " ".join(
            PASSWORD.sub(r"\1***@", text) if role is Role.DATABASE else text for text, role in texts if text
        )

    def _describe(self, step: Step, use: Use) -> str:
        if isinstance(use.value, Template):
            defaults = [f"{name} = {_text(self._default(name))}" for name in sorted(use.value.keys["inputs"])]
            return use.value.text + (f" (by default {', '.join(defaults)})" if defaults else "")
        if use.value is not UNKNOWN or use.path not in step.wired:
            return _text(use.value)
        source, known = step.wired[use.path].source, self._known(step, use)
        if known is not UNKNOWN:
            return f'the input "{source}"' + (f" (by default {_text(known)})" if known else "")
        deciding = (self.plan.flow.nodes[id] for id in sorted(self.plan.upstream(source)))
        return (
            f'what "{source}" gives ({"; ".join(f"{node.type} {as_text(dict(node.settings))}" for node in deciding)})'
        )


def _opens_only_path(step: Step) -> bool:
    """Whether its one address is each item's `path`, so that for listed files it makes no request."""
    addresses = [use.value for use in _with_role(step, Role.SOURCE, Role.ENDPOINT) if use.value not in ("", None)]
    return bool(addresses) and all(isinstance(each, Template) and BARE_PATH.fullmatch(each.text) for each in addresses)


def _text(known: Any) -> str:
    return known.text if isinstance(known, Template) else "what is wired in" if known is UNKNOWN else as_text(known)


def _with_role(step: Step, *roles: Role) -> Iterator[Use]:
    for use in step.uses:
        shape = use.shape.element or use.shape
        if shape.role in roles or any(part.role in roles for part in shape.parts.values()):
            yield use


def _host_need(host: str, node: str) -> Need:
    return Need("private" if is_private(host) else "fetch", host, node)


def _hosts_in(raw: Any) -> Iterator[str]:
    if isinstance(raw, str):
        yield from filter(None, map(host_of, URL_START.findall(raw)))
    elif isinstance(raw, Mapping | list | tuple):
        for part in raw.values() if isinstance(raw, Mapping) else raw:
            yield from _hosts_in(part)
