"""A node type: what its function's signature and its decorator say."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Flag, auto
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_type_hints

from msgspec import Struct
from msgspec.structs import replace

from pipeloom.engine.declaring.shapes import REQUIRED, AnyField, Setting, Shape, Use, setting_name, shape_of
from pipeloom.engine.errors import Problem
from pipeloom.engine.fields import Field
from pipeloom.engine.flow.model import MAIN, Flow
from pipeloom.engine.items import Item, Stream

NodeKind = Literal["source", "each", "stream", "value", "sink"]
OnError = Literal["stop", "skip", "keep", "route"]
FAILED = "failed"
CONTEXT = "ctx"


class May(Flag):
    """What a node may do through its context."""

    NOTHING = 0
    FETCH = auto()
    READ = auto()
    SEND = auto()
    WRITE = auto()
    CODE = auto()
    COMMAND = auto()
    QUEUE = auto()
    SECRETS = auto()
    KEEP = auto()
    """Keep items from run to run, which takes nothing from a later run."""
    CLAIM = auto()
    """Use items up, by keeping state that depends on what the run delivers: see `Context.claim`."""
    REMEMBER = KEEP | CLAIM
    LOAD = FETCH | READ | SECRETS
    """What a node with a `Source` setting needs."""
    EFFECTS = SEND | WRITE | COMMAND | QUEUE
    """A node that may do one of these always runs to its end, and never in a preview or a dry run."""


class Group(NamedTuple):
    """A heading in the palette and the reference. `icon` serves the group's nodes that name none."""

    order: int
    title: str
    colour: str
    icon: str


SOURCES = Group(0, "Sources", "#d9730d", "download")
INPUTS = Group(1, "Inputs", "#0e8f9e", "form")
ARRANGE = Group(2, "Arrange", "#3b78d8", "arrange")
CHANGE = Group(3, "Change", "#7a5af8", "edit")
TEXT = Group(4, "Text", "#b2489b", "text")
EXTRACT = Group(5, "Extract", "#a8741a", "extract")
VALUES = Group(6, "Values", "#5c7f1c", "value")
CONTROL = Group(7, "Control", "#5b6b84", "branch")
CODE = Group(8, "Code", "#8a5a44", "code")
OUTPUTS = Group(9, "Outputs", "#12915f", "upload")


class Route(NamedTuple):
    """Returned by an `each` node to send the incoming item to another output, or with no port to drop it."""

    port: str | None = None
    reason: str = ""


class Batches(NamedTuple):
    """Returned by an `each` node that is called once a run, to work on several items at a time and pass them on.

    `work` gives for each item of a batch, in order, None or the error that it failed with. `on_error` does the rest.
    """

    size: int
    work: Callable[[list[Item]], Iterable[Exception | None]]


class NodeType(Struct, frozen=True, eq=False, dict=True):
    """Calling it makes a flow of one node. The decorators in `node` say how each kind of function is written."""

    function: Callable[..., Any]
    kind: NodeKind
    name: str
    group: Group
    summary: str | Callable[[Mapping[str, Any]], str] = ""
    """The line on the card: a format string over the settings, or a function of them as the flow writes them."""
    title: str = ""
    icon: str = ""
    keywords: str = ""
    """Other words that people search for it by."""
    may: May | Callable[[Mapping[str, Any]], May] = May.NOTHING
    extra: str = ""
    """The optional part of Pipeloom whose libraries it needs, which an export then installs."""
    outputs: tuple[str, ...] = ()
    """Ports beside the main one."""
    parallel: bool | Callable[[Mapping[str, Any]], bool] = False
    """Whether items are worked on the pool. They are if it fetches or sends, unless a function of its settings says."""
    stands_alone: bool = False
    """Whether it also runs with nothing wired in. An `each` node then gets one empty item."""
    instead_of_items: str = ""
    """A setting that it can work on in place of items. A single value wired into its main input goes there."""
    lists_files: bool = False
    """Whether its items are files, each with the `path` of a local one and nothing of its content."""
    keeps_items: bool = False
    """Whether it only chooses or orders the items that it gets, and changes none."""
    feeds_back: bool = False
    """Whether it hands a sub-flow's results to that sub-flow again."""
    paced: bool = False
    """Whether a source waits between its items, so that nothing may read ahead of it."""
    reads: Literal["as asked", "all", "some"] = "as asked"
    """How much of its input it wants. Upstream of "some", the pool reads ahead only as demand shows."""
    on_error: OnError | None = None
    role: Literal["input", "output", "incoming"] | None = None
    check: Callable[[Mapping[str, Any]], Iterable[Problem] | None] | None = None
    """Gives problems across settings before a run, or raises one. It gets those whose values are known by then."""
    check_uses: Callable[[Sequence[Use]], Iterable[Problem]] | None = None
    """Finds problems with where settings come from: a constant, a template or a wire."""

    def __call__(self, *arguments: Any, **settings: Any) -> Flow:
        from pipeloom.engine.flow.composing import single

        return single(self, arguments, settings)

    def __or__(self, other: Flow | Callable[[], Flow]) -> Flow:
        return self() | other

    def __repr__(self) -> str:
        return f"<node type {self.name}>"

    @property
    def help(self) -> str:
        """The docstring up to its example."""
        return (inspect.getdoc(self.function) or "").partition(">>>")[0].strip()

    @property
    def example(self) -> str:
        return "".join((inspect.getdoc(self.function) or "").partition(">>>")[1:])

    @cached_property
    def _parameters(self) -> Mapping[str, inspect.Parameter]:
        hints = get_type_hints(self.function, include_extras=True)
        return {
            name: parameter.replace(annotation=hints.get(name, Any))
            for name, parameter in inspect.signature(self.function).parameters.items()
        }

    @cached_property
    def positional(self) -> tuple[str, ...]:
        return tuple(name for name, each in self._parameters.items() if each.kind is not each.KEYWORD_ONLY)

    @property
    def takes_context(self) -> bool:
        return CONTEXT in self._parameters

    @cached_property
    def reduces(self) -> bool:
        """Whether it is a value node that makes one value of a whole stream."""
        return self.kind == "value" and bool(self.positional) and self._annotation(self.positional[0]) == Stream

    @cached_property
    def subject(self) -> str | None:
        """The setting that a value node works on, which its main input or a field of each item may supply."""
        return self.positional[0] if self.kind == "value" and self.positional and not self.reduces else None

    @property
    def main_setting(self) -> str:
        """Where a single value goes that is wired into the main input; empty if none may be."""
        return self.subject or self.instead_of_items

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        if self.role == "input":
            return ()
        return (MAIN, *self.positional[1:]) if self.kind in ("stream", "sink") else (MAIN,)

    @property
    def needs_items(self) -> bool:
        return self.kind in ("each", "stream", "sink") or self.reduces

    @cached_property
    def works_per_item(self) -> bool:
        """Whether the engine owns the loop over incoming items, and so applies `on_error`."""
        return bool(self.inputs) and self.kind not in ("stream", "sink") and not self.reduces

    @property
    def is_called_per_item(self) -> bool:
        """Whether the function gets its settings anew for each item, so that any of them may be a template."""
        return self.works_per_item and (self.kind != "each" or bool(self.positional))

    @cached_property
    def parameter_names(self) -> Mapping[str, str]:
        """The function's own settings, from their names in a flow to their names in Python."""
        streams = () if self.subject else self.positional
        return {setting_name(name): name for name in self._parameters if name not in (*streams, CONTEXT)}

    @cached_property
    def shape(self) -> Shape:
        """All its settings, as one record: the function's own, then those that the engine applies."""
        parts = {}
        for name, python_name in self.parameter_names.items():
            default = self._parameters[python_name].default
            default = REQUIRED if default is inspect.Parameter.empty else default
            parts[name] = shape_of(self._parameters[python_name].annotation, default)
        if self.kind == "value" and self.works_per_item:
            if self.subject:
                about = f"With items wired in: the field to use as `{self.subject}`"
                parts["field"] = shape_of(Annotated[Field | None, Setting(about)], None)
            about = "With items wired in: the field that gets the result" + "; by default `field`" * bool(self.subject)
            parts["to"] = shape_of(Annotated[AnyField | None, Setting(about, label="Store in")], None)
        if self.works_per_item:
            about = (
                "What becomes of an item that fails: stop the run, skip it, keep it as it was, or route it to `failed`"
            )
            choice = Shape("choice", Setting(about, advanced=True, fixed=True), choices=get_args(OnError))
            parts["on_error"] = replace(choice, default=self.on_error or self._usual_on_error())
        return Shape("record", parts=parts)

    def abilities(self, settings: Mapping[str, Any]) -> May:
        return self.may if isinstance(self.may, May) else self.may(settings)

    def output_ports(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        routes = self.works_per_item and settings.get("on_error", self.on_error) == "route"
        return (MAIN, *self.outputs, *([FAILED] if routes else []))

    def _usual_on_error(self) -> OnError:
        may = self.abilities({})
        if may & May.SEND or (may & May.FETCH and self.kind == "source"):
            return "skip"
        return "keep" if may & May.FETCH and self.kind == "each" else "stop"

    def _annotation(self, name: str) -> Any:
        return self._parameters[name].annotation
