"""Calls JavaScript functions in QuickJS, which has no files, network or timers. Items cross as JSON."""

import re
import sys
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import quickjs  # type: ignore[import-untyped]
from msgspec import DecodeError
from msgspec.json import decode

from pipeloom.engine import Item, PipeloomError, Stream
from pipeloom.nodes.machinery.code.results import outcome
from pipeloom.nodes.machinery.code.standby import Standby
from pipeloom.nodes.machinery.text.json_writing import encode

LARGEST_EXACT = 2**53
RETURNS = re.compile(r"\breturn\b|=>\s*[^\s{]|\[native code\]")

BRIDGE = """(() => {
    const {parse, stringify} = JSON, groups = new Map(), lines = [];
    let rest, all;
    const log = (...parts) => { lines.push(parts.map(p => typeof p === "string" ? p : stringify(p)).join(" ")) };
    globalThis.console = {log, info: log, warn: log, error: log, debug: log};
    const plain = (_, value) => {
        if (value instanceof Promise) throw new TypeError("the function must not be async");
        if (typeof value === "string") return value.toWellFormed();
        if (value instanceof Map) return Object.fromEntries(value);
        return value instanceof Set ? [...value] : typeof value === "bigint" ? String(value) : value;
    };
    const emit = (key, value) => {
        const name = stringify(key ?? null);
        groups.has(name) ? groups.get(name).push(value) : groups.set(name, [value]);
    };
    const steps = {
        values: given => { globalThis.values = given },
        transform: item => transform(item),
        all: items => { all = items },
        map: item => { map(item, emit, all) },
        reduce: () => {
            const {done, value} = (rest ??= groups.entries()).next();
            return done ? null : {key: parse(value[0]), value: reduce(parse(value[0]), value[1]) ?? null};
        },
    };
    return (step, json) => stringify([steps[step](parse(json)) ?? null, lines.splice(0)], plain);
})()"""
OFFSET = BRIDGE.count("\n") + 1
"""Blank lines before the user's code, which tell its lines from the bridge's in a stack trace."""


class Interpreter:
    """For one thread at a time. `pause` raises when the run is stopped."""

    def __init__(
        self,
        code: str,
        values: Mapping[str, Any],
        seconds: float,
        megabytes: int,
        pause: Callable[[], None],
        *functions: str,
    ) -> None:
        self._pause, self._standby = pause, Standby(pause)  # QuickJS heeds no signal
        self._seconds, self._megabytes = seconds, megabytes
        self._context = context = quickjs.Context()
        self._bridge = context.eval(BRIDGE)
        context.set_time_limit(seconds)
        context.set_memory_limit(megabytes << 20)
        self._step("values", _exact(dict(values)))
        self._guarded(context.eval, "\n" * OFFSET + code)
        for name in functions:
            if context.eval(f"typeof {name}") != "function":
                raise PipeloomError(f"must define a function named {name}", "code")
        self._may_return = bool(RETURNS.search(context.eval(f"String({functions[-1]})")))

    def value_of(self, item: Item) -> Any:
        result = self._step("transform", _exact(item))
        if result is None and not self._may_return:
            raise PipeloomError("transform never returns, so every result would be lost", "code")
        return result

    def on_item(self, item: Item) -> Any:
        result = outcome(self.value_of(item), item)
        return [_restored(each, item) for each in result] if type(result) is list else _restored(result, item)

    def map_reduce(self, items: Stream) -> Stream:
        if self._context.eval("map.length > 2"):
            items = list(items)
            self._step("all", _exact(items))
        for item in items:
            self._pause()
            self._step("map", _exact(item))
        return iter(lambda: self._step("reduce", None), None)

    def _step(self, name: str, value: Any) -> Any:
        try:
            result, lines = decode(self._guarded(self._bridge, name, encode(value).decode()))
        except DecodeError as error:
            raise PipeloomError(f"its result cannot be read: {error}", "code") from None
        for line in lines:
            print(line, file=sys.stderr)
        return result

    def _guarded(self, function: Callable[..., Any], *arguments: str) -> Any:
        try:
            return self._standby.call(function, *arguments)
        except quickjs.JSException as error:
            message, _, stack = str(error).removesuffix("\nundefined").partition("\n    at ")
            if message.startswith("InternalError: interrupted"):
                message = f"took more than {self._seconds:g} s. Mend the code, or raise `seconds`."
            elif message.startswith(("InternalError: out of memory", "null", "(Failed obtaining")):
                message = f"needs more than {self._megabytes} MB. Mend the code, or raise `megabytes`."
            lines = [line for text in re.findall(r"<input>:(\d+)", stack) if (line := int(text) - OFFSET) > 0]
            raise PipeloomError(f"line {lines[0]}: {message}" if lines else message, "code") from None


def _exact(value: Any) -> Any:
    """The value with text in place of each whole number that JavaScript would round."""
    if isinstance(value, dict):
        return {key: part if type(part) is str else _exact(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_exact(part) for part in value]
    return str(value) if isinstance(value, int) and abs(value) > LARGEST_EXACT else value


def _restored(new: Any, old: Any) -> Any:
    """What the code left alone gets back the type that JSON took from it."""
    if type(new) is dict and isinstance(old, dict):
        return {key: part if type(was := old.get(key)) is str else _restored(part, was) for key, part in new.items()}
    if type(new) is list and isinstance(old, list) and len(new) == len(old):
        return list(map(_restored, new, old))
    if old is None or isinstance(new, bool | dict | list) or isinstance(old, bool | dict | list):
        return new
    sent = float(old) if isinstance(old, Decimal) else decode(encode(_exact(old)))
    return old if new == sent else new
