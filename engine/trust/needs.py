"""Lists what a flow would do that its user has to agree to, without running it."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pipeloom.engine.addresses import Named, host_of, is_private, is_url, locate_database, without_passwords
from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.checking.settings import UNKNOWN
from pipeloom.engine.checking.step import Step
from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.declaring.shapes import Role, Use
from pipeloom.engine.fields import as_text
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.flow.schedule import secrets_in
from pipeloom.engine.services.http.request import HttpOptions
from pipeloom.engine.templates.template import Template
from pipeloom.engine.trust.foresight import ANY_FILE, Foresight, makers, with_role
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
ANY_EFFECT = May.EFFECTS | May.CODE
TARGETS = (Role.SOURCE, Role.ENDPOINT, Role.DESTINATION, Role.DATABASE, Role.CODE)
BARE_PATH = re.compile(r"\{\{\s*path\s*\}\}")
URL_START = re.compile(r"https?://[^\s/?#{}\"'<>]+", re.IGNORECASE)


@dataclass(frozen=True)
class Need:
    kind: NeedKind
    detail: str
    node: str = field(compare=False)
    basis: str = field(default="", repr=False)
    """What else the consent rests on, too long to show: such as the nodes whose items name a destination."""

    @property
    def is_free(self) -> bool:
        """Fetching a public address needs no trust. It is listed because a name may turn out to be private."""
        return self.kind == "fetch"

    @property
    def fingerprint(self) -> str:
        from hashlib import sha256

        return sha256(f"{self.kind} {self.detail!r} {self.basis}".encode(errors="replace")).hexdigest()

    @property
    def in_words(self) -> str:
        """Code is shown whole, or stars might hide what it does. A browser's starts with its address."""
        start = self.detail
        if self.kind in ("code", "command"):
            start = start.split()[0] if is_url(start) else ""
        return WORDING[self.kind].format(without_passwords(start) + self.detail[len(start) :])

    def __str__(self) -> str:
        return f"{self.node}: {self.in_words}"


def needs_of(plan: Plan, *, everything: bool = False) -> list[Need]:
    """The needs of the nodes that a run runs, or with `everything` of those that a preview does."""
    steps = list(plan.steps.values()) if everything else plan.to_run()
    return list(dict.fromkeys([*Survey(plan, plan.flow.folder, {}).needs(steps), *needs_to_notify(plan.flow)]))


def needs_to_notify(flow: Flow) -> Iterator[Need]:
    if address := flow.notify:
        yield Need("send", address, "notify")
        yield from (Need("secret", f"{name} for {address}", "notify") for name in secrets_in(address))


class Survey(Foresight):
    prefix: str = ""
    fed_from_file: bool = False
    outer_makers: Callable[[], str] = str
    """What makes the items and arguments that this sub-flow is given."""

    def needs(self, steps: list[Step]) -> Iterator[Need]:
        from_file: set[str] = set()
        listings: set[str] = set()
        for step in steps:
            reads_file = self._reads_file(step)
            fed = any(wire.source in from_file for wire in step.wires) or (self.fed_from_file and _is_given(step))
            if fed or reads_file:
                from_file.add(step.id)
            feeders = {wire.source for wires in step.feeds.values() for wire in wires}
            gets_listing = bool(feeders) and feeders <= listings
            if step.type.lists_files or (gets_listing and step.type.keeps_items):
                listings.add(step.id)
            yield from self._of_step(step, fed and not _stays_local(step, gets_listing))
            for sub_plan in step.sub_plans.values():
                inside = self.inside(step, sub_plan, fed or (reads_file and step.type.feeds_back))
                yield from inside.needs(sub_plan.to_run())
        if reaching := [step for step in steps if step.may & (May.FETCH | May.SEND) and step.wires]:
            # Any address written anywhere in the flow may reach such a node, as from an `items` node.
            before = self.plan.upstream(*(wire.source for step in reaching for wire in step.wires))
            for step in steps:
                builds = step.id in before and not step.type.keeps_items
                if step.type.role != "output" and (step.type.kind in ("source", "value") or step.sub_plans or builds):
                    yield from (_host_need(host, self.prefix + step.id) for host in _hosts_in(_all_written(step)))

    def inside(self, step: Step, sub_plan: Plan, fed: bool) -> "Survey":
        given = {use.path.partition(".")[2]: self.known(step, use) for use in with_role(step, Role.ARGUMENT)}
        if "" in given:  # all of them come by one wire or template
            given = dict.fromkeys(sub_plan.inputs, UNKNOWN)
        return Survey(sub_plan, self.folder, given, f"{self.prefix}{step.id}/", fed, partial(self._makers, step))

    def _makers(self, step: Step) -> str:
        return self.outer_makers() + makers(self.plan, self.plan.upstream(step.id))

    def _of_step(self, step: Step, may_leak: bool) -> Iterator[Need]:
        node, may = self.prefix + step.id, step.type.abilities(step.node.settings)
        for address in self.addresses(step, Role.SOURCE, Role.ENDPOINT):
            yield from (_host_need(host, node) for host in _hosts_in(address))
        yield from (Need("read", path, node) for path in self._read_elsewhere(step))
        if may_leak and may & May.FETCH:
            yield Need("leak", self.described(step, Role.SOURCE, Role.ENDPOINT) or "the addresses in its items", node)
        if (leads := _leads(step)) and (any(self.paths(step)) or ANY_FILE in self.addresses(step, Role.SOURCE)):
            yield Need("leak", f"the pages that {leads} finds in {self.described(step, Role.SOURCE)}", node)
        described = self.command if may & May.COMMAND else self.described
        targets = described(step, *TARGETS) or step.type.title
        secrets = list(step.template_keys("secrets"))
        is_open = bool(secrets or may & ANY_EFFECT) and any(
            self.is_left_to_data(step, use) for use in with_role(step, *TARGETS)
        )
        queues_own_flow = may & May.QUEUE and not step.sub_plans  # with inputs that no survey has seen
        basis = self._makers(step) if is_open or queues_own_flow else ""
        if not may & May.WRITE and not all(self._is_own_database(step, use) for use in with_role(step, Role.DATABASE)):
            yield Need("database", targets, node)
        for name in dict(secrets):
            # In another setting, or spelt another way, it might get into the items.
            places = [(use.path, use.value.text) for use in step.uses if (name, use.path) in secrets]
            yield Need("secret", f"{name} for {targets}", node, repr(places) + basis)
        for ability, kind in EFFECT_KINDS.items():
            if may & ability:
                detail = (self.described(step, Role.DESTINATION) if kind == "write" else "") or targets
                yield Need(kind, detail, node, basis)

    def _read_elsewhere(self, step: Step) -> Iterator[str]:
        sub_flows = (plan.flow.path for plan in step.sub_plans.values() if plan.flow.path != self.plan.flow.path)
        for path in (*self.paths(step), *(os.path.abspath(each) for each in sub_flows if each)):
            if path != "-" and not is_within(path, self.folder):
                # A path in the folder that is not within it passes through a link, and would not show where that leads.
                yield os.path.realpath(path) if Path(path).is_relative_to(self.folder) else path
        if ANY_FILE in self.addresses(step, Role.SOURCE):
            yield f"whichever file this names: {self.described(step, Role.SOURCE)}"

    def _is_own_database(self, step: Step, use: Use) -> bool:
        """Whether it is a file in the flow's folder, or one that the user has to give. No server is: a driver may log
        in as the user, and its URL may name sockets and files."""
        known = self.known(step, use)
        if not isinstance(known, str):
            return known is None
        address = locate_database(Named(known), self.plan.flow.folder)
        return "://" not in address and is_within(address, self.folder)

    def _reads_file(self, step: Step) -> bool:
        for plan in step.sub_plans.values():
            if any(map(self.inside(step, plan, False)._reads_file, plan.to_run())):
                return True
        may = step.type.abilities(step.node.settings)
        if may & May.READ and not may & May.FETCH:
            return True
        # The user may give a file for any input, but a flow whose default is a URL is not asking for one.
        return bool(may & May.READ) and any(
            not is_url(address) for address in self.addresses(step, Role.SOURCE, unknown="file") if address
        )


def _is_given(step: Step) -> bool:
    """Whether it takes items or inputs from whatever runs its flow."""
    templates = [use.value for use in step.uses if isinstance(use.value, Template)]
    reads_inputs = any(each.keys["inputs"] or each.reads_any_input for each in templates)
    return step.takes_outer_items or step.type.role == "input" or reads_inputs


def _stays_local(step: Step, gets_listing: bool) -> bool:
    """Whether it opens only files. A link in one may still be followed, so nothing that would go along may vary."""

    def is_file(address: Any) -> bool:
        if isinstance(address, Template):
            return gets_listing and bool(BARE_PATH.fullmatch(address.text))
        return isinstance(address, Named) and os.path.isabs(address)

    addresses = [use.value for use in with_role(step, Role.SOURCE, Role.ENDPOINT) if use.value not in ("", None)]
    varying = (
        use.path.partition(".")[0] for use in step.uses if use.value is UNKNOWN or isinstance(use.value, Template)
    )
    is_sent = any(step.type.shape.parts[name].record is HttpOptions for name in varying)
    return bool(step.may & May.READ and addresses) and all(map(is_file, addresses)) and not is_sent


def _leads(step: Step) -> str:
    """The settings that make further addresses out of the source's content."""
    names = [name for name, part in step.type.shape.parts.items() if part.about.leads_on]
    return " ".join(
        "a wired setting" if name in step.wired else as_text(step.node.settings.get(name)) for name in names
    )


def _all_written(step: Step) -> list[Any]:
    """Its settings and those in its sub-flows, whether these are inline, in files or unpacked from a job."""
    own = [value for name, value in step.node.settings.items() if name not in step.sub_plans]
    inner = (each for plan in step.sub_plans.values() for each in plan.to_run() if each.type.role != "output")
    return own + list(map(_all_written, inner))


def _host_need(host: str, node: str) -> Need:
    return Need("private" if is_private(host) else "fetch", host, node)


def _hosts_in(raw: Any) -> Iterator[str]:
    if isinstance(raw, str):
        yield from filter(None, map(host_of, URL_START.findall(raw)))
    elif isinstance(raw, Mapping | list | tuple):
        for part in raw.values() if isinstance(raw, Mapping) else raw:
            yield from _hosts_in(part)
