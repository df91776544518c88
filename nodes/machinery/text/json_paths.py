"""Picks values out of JSON by a dotted path, JMESPath or JSONPath."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from pipeloom.engine import ABSENT, PipeloomError, did_you_mean, find, nearest, paths_in

EXPRESSION = re.compile(r"""[][*|(){}"`]|^@$""")


class JsonPath:
    """`data.items.0`, or anything in JMESPath such as `data.items[?price > `5`]`. A leading `$.` is allowed."""

    def __init__(self, text: str, setting: str = "path") -> None:
        self.text = re.sub(r"^\$(?:\.|(?=\[)|$)", "", text.strip())
        self._setting = setting
        self._expression: Any = None
        if EXPRESSION.search(self.text):
            import jmespath

            try:
                self._expression = jmespath.compile(self.text)
            except jmespath.exceptions.JMESPathError as error:
                raise self._invalid(error) from None

    def find(self, data: Any) -> Any:
        """The value, or ABSENT. A name applied to a list reads it from each element, and joins the lists it finds."""
        if not self.text:
            return data
        if self._expression is not None:
            try:
                found = self._expression.search(data)
            except (ValueError, TypeError) as error:
                raise self._invalid(error) from None
            return ABSENT if found is None or (found == [] and self._misspelt(data)) else found
        found = find(data, self.text)
        if found is ABSENT:
            return [] if self._lists_crossed(data, only_empty=True) else ABSENT
        for _ in range(self._lists_crossed(data)):
            found = [part for element in found for part in (element if isinstance(element, list) else [element])]
        return found

    def require(self, data: Any) -> Any:
        """The value. A path that leads nowhere is an error, so that it is never taken for an empty result."""
        if (found := self.find(data)) is ABSENT:
            raise PipeloomError(f'the JSON has nothing at "{self.text}".{self.hint(data)}', self._setting)
        return found

    def list_searched(self, data: Any) -> list[Any] | None:
        """The first list that the path goes through as a whole, before any of it is filtered out or taken apart."""
        start = EXPRESSION.split(re.sub(r"\[(\d+)\]", r".\1", self.text))[0]
        for name in filter(None, start.strip().split(".")):
            if isinstance(data, list) and not name.removeprefix("-").isdecimal():
                break
            data = find(data, name)
        return data if isinstance(data, list) else None

    def hint(self, data: Any) -> str:
        if self._expression is not None and (misspelt := self._misspelt(data)):
            return f' Did you mean "{misspelt}"?'
        paths = [path.replace(".0.", ".").removeprefix("0.") for path in paths_in(data)]
        deeper = [path for path in paths if path.endswith(f".{self.text}")]
        return f' Did you mean "{deeper[0]}"?' if deeper else did_you_mean(self.text, paths)

    def _lists_crossed(self, data: Any, only_empty: bool = False) -> int:
        names = self.text.split(".")
        holders = [data, *(find(data, prefix) for prefix in accumulate(names[:-1], "{}.{}".format))]
        crossed = [
            holder
            for holder, name in zip(holders, names, strict=True)
            if isinstance(holder, list) and not name.removeprefix("-").isdecimal()
        ]
        return crossed.count([]) if only_empty else len(crossed)

    def _misspelt(self, data: Any) -> str | None:
        """The key meant by a name that the data lacks altogether. An empty list might have held the name."""
        parts = list(_within(data))
        if [] in parts:
            return None
        keys = {key for part in parts if isinstance(part, dict) for key in part}
        nodes = (part for part in _within(self._expression.parsed) if isinstance(part, dict))
        names = {node["value"] for node in nodes if node.get("type") == "field"}
        return next(filter(None, (nearest(name, keys - names) for name in sorted(names - keys))), None)

    def _invalid(self, error: Exception) -> PipeloomError:
        cause = str(error).partition("\n")[0].removesuffix(", for expression:").rstrip(":")
        return PipeloomError(f'"{self.text}" does not work as JMESPath: {cause}', self._setting)


def all_matches(path: str, data: Any) -> list[Any]:
    """By JSONPath, which unlike JMESPath can search at any depth."""
    import jsonpath

    try:
        return jsonpath.findall(path, data) if isinstance(data, dict | list) else []
    except (jsonpath.JSONPathError, re.error, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise PipeloomError(f'"{path}" does not work as JSONPath: {cause}', "path") from None


def _within(value: Any) -> Iterator[Any]:
    """Every object and list in a value, itself included."""
    waiting = [value]
    while waiting:
        if isinstance(part := waiting.pop(), dict | list):
            yield part
            waiting.extend(part.values() if isinstance(part, dict) else part)
