"""Calls a Python function that is given as text."""

import ast
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from datetime import datetime
from functools import lru_cache
from textwrap import dedent
from traceback import walk_tb
from types import CodeType, NoneType
from typing import Any, TextIO

from pipeloom.engine import Item, PipeloomError, RunFailed, Stream, explain, inherit
from pipeloom.nodes.machinery.code.results import outcome

FILE_NAME = "<code>"
UNCHANGING = frozenset({str, int, float, bool, NoneType, datetime})
END: Any = object()


@lru_cache(maxsize=256)
def compiled(code: str) -> tuple[CodeType, str]:
    """The module, and the name of the function to call. Nothing of it runs."""
    try:
        tree = ast.parse(dedent(code), FILE_NAME)
        module = compile(tree, FILE_NAME, "exec")
    except (SyntaxError, ValueError) as error:
        raise PipeloomError(f"line {getattr(error, 'lineno', 1)}: {error.args[0]}", "code") from None
    functions = {each.name: each for each in tree.body if isinstance(each, ast.FunctionDef)}
    function = next(iter(functions.values())) if len(functions) == 1 else functions.get("transform")
    if function is None:
        raise PipeloomError("must define one function, or among several one named transform", "code")
    if not any(isinstance(each, ast.Return | ast.Yield | ast.YieldFrom) for each in ast.walk(function)):
        raise PipeloomError(
            f"line {function.lineno}: {function.name} never returns, so every item would be lost", "code"
        )
    return module, function.name


class Prints:
    """Stands in for `sys.stdout` while users' code runs: its prints go to stderr, and other threads' where they did."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._threads: list[int] = []
        self._stdout: TextIO = sys.stdout

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr if threading.get_ident() in self._threads else self._stdout, name)

    def divert(self) -> None:
        with self._lock:
            if sys.stdout is not self:
                self._stdout, sys.stdout = sys.stdout, self
            self._threads.append(threading.get_ident())

    def restore(self) -> None:
        with self._lock:
            self._threads.remove(threading.get_ident())
            if not self._threads:
                sys.stdout = self._stdout


PRINTS = Prints()


class Script:
    def __init__(self, code: str, values: Mapping[str, Any]) -> None:
        module, name = compiled(code)
        names: dict[str, Any] = {"__name__": "__main__", "values": _copy(dict(values))}
        _call(exec, module, names)
        self._function = names[name]

    def on_item(self, item: Item) -> Any:
        copy = _copy(item)
        result = outcome(_call(self._function, copy), copy)
        return _each_of(result) if isinstance(result, Iterator) else result

    def on_stream(self, items: Stream) -> Stream:
        result = _call(self._function, _ReadOnce(items))
        return _each_of(iter([result] if isinstance(result, Mapping) else outcome(result, {}) or ()))


class _ReadOnce:
    """Copies of a stream's items. A second loop over them would find none, and so give a wrong result in silence."""

    def __init__(self, items: Stream) -> None:
        self._is_used_up = False
        self._copies = self._copied(items)

    def __next__(self) -> Item:
        return next(self._copies)

    def __iter__(self) -> Iterator[Item]:
        # Code that takes batches with `islice` asks again until one comes back empty.
        if self._is_used_up and "islice" not in sys._getframe(1).f_code.co_names:
            raise PipeloomError("the items can be read only once. To go through them again, begin: items = list(items)")
        return self._copies

    def _copied(self, items: Stream) -> Iterator[Item]:
        item = None
        for item in items:
            yield _copy(item)
        self._is_used_up = item is not None


def _each_of(results: Iterator[Any]) -> Stream:
    while (result := _call(next, results, END)) is not END:
        yield _copy(result)  # the code may go on changing what it yielded


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    PRINTS.divert()
    try:
        return function(*arguments)
    except RunFailed:  # of a node upstream
        raise
    except (Exception, SystemExit) as error:
        lines = [line for frame, line in walk_tb(error.__traceback__) if frame.f_code.co_filename == FILE_NAME]
        raise PipeloomError(f"line {lines[-1]}: {explain(error)}" if lines else explain(error), "code") from error
    finally:
        PRINTS.restore()


def _copy(value: Any) -> Any:
    if isinstance(value, dict):
        if UNCHANGING.issuperset(map(type, value.values())):
            return inherit(dict(value), value)
        return inherit({key: part if type(part) in UNCHANGING else _copy(part) for key, part in value.items()}, value)
    if type(value) is list:
        return [part if type(part) in UNCHANGING else _copy(part) for part in value]
    try:
        return deepcopy(value)
    except TypeError:  # such as an open file
        return value
