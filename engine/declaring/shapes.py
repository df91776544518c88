"""The shape of a setting, read from its type annotation. Checks, forms and reference pages all follow it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection, Mapping
from enum import Enum
from types import MappingProxyType, NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Generic,
    Literal,
    NamedTuple,
    Protocol,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from msgspec import Struct
from msgspec.structs import replace

from pipeloom.engine.fields import Field
from pipeloom.engine.items import Item

T = TypeVar("T")
REQUIRED: Any = object()
NO_VALUES: Mapping[str, Any] = MappingProxyType({})
"""The default of a setting that holds names and values."""


class Setting(Struct, frozen=True, eq=False):
    """What a setting's type cannot say; goes in `Annotated`."""

    help: str = ""
    label: str = ""
    minimum: float | None = None
    maximum: float | None = None
    example: str = ""
    """Shown in the empty box."""
    multiline: bool = False
    advanced: bool = False
    """Folded away in the inspector."""
    fixed: bool = False
    """Takes neither a wire nor a template."""
    holds: Literal["secret", "folder", "json"] | None = None
    """Picks the inspector's editor, where the type does not."""
    typed_in: bool = False
    """Of a value node's subject: it is usually a constant, even with items wired in."""
    leads_on: bool = False
    """Whether it makes an address to request out of the source's content."""
    words: Mapping[str, str] = {}
    """What the inspector calls those choices whose names do not read well; under "", making no choice."""
    only_if: Callable[[Mapping[str, Any]], bool] | None = None
    """Whether the inspector shows it, given the settings beside it."""
    as_pattern: Callable[[Mapping[str, Any]], str] | None = None
    """The regular expression that it amounts to, given it and the settings beside it. The inspector shows matches."""


class Role(Enum):
    """What a value is used for. Trust, escaping and the inspector's editors follow from it."""

    SOURCE = "source"
    DESTINATION = "destination"
    ENDPOINT = "endpoint"
    DATABASE = "database"
    CODE = "code"
    ARGUMENT = "argument"
    FIELD = "field"
    ANY_FIELD = "any field"


Source = Annotated[str, Role.SOURCE]
"""A URL, a path or "-" to read. The node gets an absolute path."""
Destination = Annotated[str, Role.DESTINATION]
"""A path to write."""
Endpoint = Annotated[str, Role.ENDPOINT]
"""A URL that data is sent to."""
Database = Annotated[str, Role.DATABASE]
"""The URL of a database, or the path of an SQLite file, which the node gets as an absolute path."""
Code = Annotated[str, Role.CODE]
"""A script, a statement or an argument of a command: the user trusts its exact text."""
Argument = Annotated[Any, Role.ARGUMENT]
"""A value for an input of a sub-flow."""
AnyField = Annotated[Field, Role.ANY_FIELD]
"""A field that incoming items need not have, such as one to write. A plain `Field` that no item has is reported."""


class PerItem(Generic[T]):
    """A setting that may be a template, for a node that is not called anew for each item: `setting.get(item)`."""

    def __init__(self, get: Callable[[Item], T], varies: bool = True) -> None:
        self.get = get
        self.varies = varies

    @classmethod
    def fixed(cls, value: T) -> PerItem[T]:
        return cls(lambda _: value, varies=False)


class SubFlow(Protocol):
    """A setting that holds a flow: the path of its file, or the flow itself. `Context.run_flow` runs it."""

    @property
    def inputs(self) -> Collection[str]:
        """The names of its inputs."""

    @property
    def has_result(self) -> bool:
        """If not, it ends in sinks."""

    @property
    def has_effects(self) -> bool:
        """Whether it writes or sends, and so has to run to its end."""

    @property
    def waits(self) -> bool:
        """Whether it spends time on the network or in code, so that threads help it."""

    @property
    def appends(self) -> bool:
        """Whether it adds to a file or table, where the order of its runs shows."""


Kind = Literal["text", "integer", "number", "flag", "choice", "list", "mapping", "record", "flow", "any"]
SIMPLE_KINDS: dict[Any, Kind] = {str: "text", Field: "text", int: "integer", float: "number", bool: "flag"}


class Shape(Struct, frozen=True):
    kind: Kind
    about: Setting = Setting()
    default: Any = REQUIRED
    """As a flow file would write it."""
    optional: bool = False
    """Whether None is allowed."""
    role: Role | None = None
    per_item: bool = False
    choices: tuple[Any, ...] = ()
    element: Shape | None = None
    """Of a list or a mapping."""
    parts: Mapping[str, Shape] = {}
    """Of a record, by the name that a flow file uses."""
    record: type | None = None

    @property
    def required(self) -> bool:
        return self.default is REQUIRED

    def at(self, path: str) -> Shape | None:
        """The shape of what a dotted path such as `rules.0.value` names."""
        head, _, rest = path.partition(".")
        part = self.parts.get(head) or (self.element if self.kind == "mapping" or head.isdecimal() else None)
        return part.at(rest) if part and rest else part


class Use(NamedTuple):
    """One plain setting, however deep. `value` is its prepared constant, its Template, or UNKNOWN for a wire."""

    path: str
    shape: Shape
    value: Any
    may_be_missing: bool = False
    """Of a field: whether it is no mistake if no item has it."""


def setting_name(parameter: str) -> str:
    """`with_` in Python is `with` in a flow."""
    return parameter.removesuffix("_")


def shape_of(annotation: Any, default: Any = REQUIRED) -> Shape:
    shape = _shape_of(annotation)
    return shape if default is REQUIRED else replace(shape, default=_as_written(default))


def _as_written(default: Any) -> Any:
    if isinstance(default, PerItem):
        return default.get({})
    if dataclasses.is_dataclass(default):
        written = {setting_name(f.name): _as_written(getattr(default, f.name)) for f in dataclasses.fields(default)}
        parts = _shape_of(type(default)).parts
        return {name: value for name, value in written.items() if value != parts[name].default}
    if isinstance(default, list | tuple):
        return [_as_written(part) for part in default]
    return dict(default) if isinstance(default, Mapping) else default


def _shape_of(annotation: Any) -> Shape:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        shape = _shape_of(arguments[0])
        for mark in arguments[1:]:
            shape = replace(shape, about=mark) if isinstance(mark, Setting) else shape
            shape = replace(shape, role=mark) if isinstance(mark, Role) else shape
        return shape
    if origin in (Union, UnionType):
        others = [argument for argument in arguments if argument is not NoneType]
        shape = _shape_of(others[0]) if len(others) == 1 else Shape("any")
        return replace(shape, optional=NoneType in arguments)
    if origin is PerItem:
        return replace(_shape_of(arguments[0]), per_item=True)
    if origin is Literal:
        return Shape("choice", choices=arguments)
    if isinstance(origin, type) and issubclass(origin, Mapping):
        return Shape("mapping", element=_shape_of(arguments[1]))
    if isinstance(origin, type) and issubclass(list, origin):  # list, Sequence, Iterable
        return Shape("list", element=_shape_of(arguments[0]))
    if annotation is SubFlow:
        return Shape("flow")
    if isinstance(annotation, type) and dataclasses.is_dataclass(annotation):
        return _record_shape(annotation)
    return Shape(SIMPLE_KINDS.get(annotation, "any"), role=Role.FIELD if annotation is Field else None)


def _record_shape(record: type) -> Shape:
    hints = get_type_hints(record, include_extras=True)
    parts = {}
    for part in dataclasses.fields(record):
        default = part.default if part.default_factory is dataclasses.MISSING else part.default_factory()
        parts[setting_name(part.name)] = shape_of(
            hints[part.name], REQUIRED if default is dataclasses.MISSING else default
        )
    return Shape("record", parts=parts, record=record)
