"""Works through a list of steps, keeping track of what each name stands for."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from inspect import signature
from typing import Any, NamedTuple

from pipeloom.engine import did_you_mean
from pipeloom.importing.chain import UNASKED, Chain, Miswritten, NotCarried
from pipeloom.importing.legs.steps import JobStep, steps_in
from pipeloom.importing.values import Constant, Held, HeldKind, Value, roots

LegsAction = Callable[..., Value | None]
"""Takes the `ActionCall`, then a value for each argument, and gives the result."""
KEYS = {"action", "values", "yields", "transform"}


class Room(Enum):
    """How many items a step may leave of the one that it gets. With more room, a job needs fewer sub-flows."""

    ONE = 0
    ONE_OR_NONE = 1
    ANY = 2


class Queued(NamedTuple):
    again: Callable[["ActionCall"], Value]
    reads: list[str]


@dataclass
class LegsJob:
    actions: Mapping[str, LegsAction]
    files: tuple[str, ...]
    """The names of the jobs that queue it, then its own."""
    queued: dict[Value, Queued] = field(default_factory=dict)
    """By the job's id."""


@dataclass(frozen=True)
class JobScope:
    job: LegsJob
    chain: Chain
    names: dict[str, Value]
    kept: frozenset[str] = frozenset()
    """The fields that outer steps will read."""
    room: Room = Room.ONE
    gives: bool = True
    """Whether anything reads the last step's result."""

    def run(self, steps: Iterable[JobStep]) -> Value | None:
        rest, result = deque(steps), None
        while rest:
            self.chain.count_step()
            call = ActionCall(self, rest.popleft(), rest)
            if (result := call.make()) and call.step.yields:
                self.names[call.step.yields] = result
        return result


@dataclass
class ActionCall:
    scope: JobScope
    step: JobStep
    rest: deque[JobStep]
    """The steps that follow. An action may take some over."""

    @property
    def chain(self) -> Chain:
        return self.scope.chain

    @property
    def name(self) -> str:
        return self.step.yields or "value"

    @property
    def room(self) -> Room:
        return Room.ONE if self.rest or self.step.transform else self.scope.room

    @property
    def gives(self) -> bool:
        is_read = any(self.step.yields in step.mentions for step in self.rest)
        return is_read or bool(self.step.transform) or (self.scope.gives and not self.rest)

    def live(self, *inner: JobStep) -> list[str]:
        """The fields that later steps will read, or these inner ones."""
        later = [*inner, *self.rest, *steps_in(self.step.transform or [])]
        read = frozenset().union(*(step.mentions for step in later))
        values, queued = [value for name, value in self.scope.names.items() if name in read], self.scope.job.queued
        jobs = (queued[value].reads for value in values if isinstance(value, Held) and value in queued)
        return sorted(self.scope.kept.union(roots(values), *jobs))

    def of(self, step: JobStep) -> "ActionCall":
        """The call of another step in this one's place."""
        return ActionCall(self.scope, step, self.rest)

    def within(
        self, chain: Chain, room: Room, gives: bool, kept: Iterable[str], names: Mapping[str, Value] = {}
    ) -> JobScope:
        return JobScope(self.scope.job, chain, {**self.scope.names, **names}, frozenset(kept), room, gives)

    def value(self, argument: str | Constant) -> Value:
        if isinstance(argument, Constant):
            return argument
        if argument in self.step.values and argument not in self.scope.names:
            return Constant(self.step.values[argument])
        return self.state(argument)

    def state(self, name: str) -> Value:
        return self.scope.names.get(name) or self.chain.input(name)

    def listed(self, value: Value) -> Held:
        """An input that is used as a list is asked for as one."""
        if isinstance(value, Held) and value.field.startswith(UNASKED):
            self.chain.input(value.field.removeprefix(UNASKED), "list")
        return self.chain.held(value, "list")

    def keyed(self, keys: Value) -> dict[str, Value]:
        return {name: self.state(name) for name in fixed_texts(keys, "list of keys")}

    def compute(self, template: Any, kind: HeldKind = "any") -> Held:
        return Held(self.chain.store(self.name, template), kind)

    def apply(self, type: str, subject: Value, settings: dict[str, Any], kind: HeldKind = "any") -> Held:
        """Add a node that works on one field and stores its result in another."""
        field, to = plain(self.chain, subject, "text"), self.chain.new_field(self.name)
        self.chain.add(type, {**settings, "field": field, "to": to}, name=to)
        return Held(to, kind)

    def make(self) -> Value | None:
        try:
            result = self._act()
        except NotCarried as advice:
            self.chain.placeholder(self.step.action or "a malformed step", str(advice), self.step.written)
            result = Held(self.chain.new_field(self.name))
        if self.step.action and self.step.written:
            for key in sorted(self.step.written.keys() - KEYS):
                self.chain.note(f'the key "{key}" of {self.step.action} means nothing to legs, and is left out.')
        if not (self.step.transform and (steps := steps_in(self.step.transform))):
            return result
        if not result:
            self.chain.note(f"{self.step.action} has no result, so its transform is left out.")
            return None
        kept = self.of(replace(self.step, transform=None)).live()
        inner = self.within(self.chain, Room.ONE, True, kept, {"$v": result})
        return inner.run([replace(steps[0], yields="$v"), *steps[1:]])

    def _act(self) -> Value | None:
        step, actions = self.step, self.scope.job.actions
        if not step.action:
            raise Miswritten('A step needs an "action" such as "FETCH/url"')
        if not (action := actions.get(step.action)):
            hint = did_you_mean(step.action, actions)
            raise NotCarried(f"legs has no such action built in: write it in a Python or JavaScript node.{hint}")
        try:
            signature(action).bind(self, *step.arguments)
        except TypeError:
            wanted = "/".join([step.action, *list(signature(action).parameters)[1:]])
            raise Miswritten(f"It must be written {wanted}") from None
        return action(self, *map(self.value, step.arguments))


def plain(chain: Chain, value: Value, name: str) -> str:
    """A field that holds the value, even if it is empty."""
    return value.field if isinstance(value, Held) and not value.may_lack else chain.store(name, value)


def fixed(value: Value, what: str, *types: type) -> Any:
    if isinstance(value, Held):
        raise NotCarried(f"Its {what} is known only in a run, but a flow needs it written down. Put it in `values`.")
    if not isinstance(value.value, types):
        raise Miswritten(f"Its {what} is of the wrong kind")
    return value.value


def fixed_texts(value: Value, what: str) -> list[str]:
    return [fixed(Constant(each), what, str) for each in fixed(value, what, list)]


def inner_steps(value: Value) -> list[JobStep]:
    return steps_in(fixed(value, "list of steps", list, dict))
