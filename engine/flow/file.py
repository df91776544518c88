"""The flow file: versioned JSON, written in a stable order."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path, PurePath
from typing import Any

from pipeloom.engine.errors import InvalidFlow, PipeloomError, Problem, did_you_mean, explain, nearest
from pipeloom.engine.flow.model import Flow, Node, Wire

VERSION = 1
SUFFIX = ".flow.json"
TEXT_KEYS = ("id", "name", "description", "schedule", "timezone", "notify")
FLOW_KEYS = {
    "$schema": str,
    "pipeloom": int,
    **dict.fromkeys(TEXT_KEYS, str),
    "nodes": dict,
    "wires": list,
    "layout": dict,
}
NODE_KEYS = {"type": str, "label": str, "disabled": bool, "settings": dict}
TYPE_NAMES = {int: "a whole number", str: "text", bool: "true or false", dict: "an object", list: "a list"}
SLIPS: dict[tuple[str, ...], str] = {
    ("//", "/*", "#"): 'JSON has no comments. Use "description", or a node\'s "label"',
    ("'", "“", "”", "„"): 'put text in straight double quotes (")',
    ("True", "False", "None"): "write true, false or null",
    ("\\",): "write each backslash twice, as in \\\\d",
    ("\n", "\r"): "a quote is not closed. Within text, write a line break as \\n",
}
"""What to do, by the text at which reading JSON stopped."""
LINE_WIDTH = 110
NOT_A_FLOW = (
    f'not a Pipeloom flow, which starts with {{"pipeloom": {VERSION}. '
    "`pipeloom import` converts OPML and the files of other tools."
)


def load_flow(path: Path) -> Flow:
    try:
        return replace(parse_flow(path.read_bytes()), path=path.absolute())
    except OSError as error:
        raise InvalidFlow(Problem(explain(error))) from None
    except InvalidFlow as error:
        raise InvalidFlow(*(replace(each, node=each.node or path.name) for each in error.problems)) from None


def parse_flow(text: str | bytes) -> Flow:
    try:
        data = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        is_meant = error.doc.lstrip().startswith(("{", "//", "/*"))
        message = f"not valid JSON at line {error.lineno}, column {error.colno}: {_slip(error)}"
        raise InvalidFlow(Problem(message if is_meant else NOT_A_FLOW)) from None
    except UnicodeDecodeError as error:
        raise InvalidFlow(Problem(f"not UTF-8 text (byte {error.start}): save the file as UTF-8")) from None
    except ValueError:
        raise InvalidFlow(Problem("holds a number of thousands of digits: write it as text")) from None
    except RecursionError:
        raise InvalidFlow(Problem("nested too deeply to be a flow")) from None
    if not isinstance(data, dict) or "pipeloom" not in data:
        raise InvalidFlow(Problem(NOT_A_FLOW))
    return flow_from_data(data)


def bracket_after_comma(error: json.JSONDecodeError) -> str:
    """The closing bracket, if reading stopped for a comma before it."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    # Python 3.13 points at such a comma, and earlier ones at what follows it.
    stray = re.match(r",\s*([]}])", f",{rest}" if before.endswith(",") else rest)
    return stray[1] if stray else ""


def _slip(error: json.JSONDecodeError) -> str:
    if bracket_after_comma(error):
        return "remove the comma before the closing bracket"
    return next((advice for starts, advice in SLIPS.items() if error.doc.startswith(starts, error.pos)), error.msg)


def flow_from_data(data: Mapping[str, Any]) -> Flow:
    """A flow from parsed JSON. A sub-flow written inside a setting needs no version of its own."""
    version = data.get("pipeloom", VERSION)
    if isinstance(version, int) and version > VERSION:
        message = (
            f"made by a newer Pipeloom (flow format {version}; this one reads up to {VERSION}): upgrade to open it"
        )
        raise InvalidFlow(Problem(message))
    if problems := list(_key_problems(data, FLOW_KEYS, "")) or list(_part_problems(data)):
        raise InvalidFlow(*problems)
    return Flow(
        nodes={id: Node(**node) for id, node in data.get("nodes", {}).items()},
        wires=tuple(Wire.between(*ends) for ends in data.get("wires", ())),
        layout=data.get("layout", {}),
        schema=data.get("$schema", ""),
        **{key: data[key] for key in TEXT_KEYS if key in data},
    )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise InvalidFlow(Problem(f'"{key}" is given twice in one object: rename or remove one'))
        data[key] = value
    return data


def _key_problems(data: Mapping[str, Any], known: Mapping[str, type], node: str) -> Iterator[Problem]:
    for key, value in data.items():
        if key not in known:
            is_setting = "settings" in known and not nearest(key, known)
            advice = ' A node\'s settings go inside "settings".' if is_setting else did_you_mean(key, known)
            yield Problem(f'unknown key "{key}".{advice}', node)
        elif not isinstance(value, known[key]):
            yield Problem(f'"{key}" must be {TYPE_NAMES[known[key]]}', node)


def _part_problems(data: Mapping[str, Any]) -> Iterator[Problem]:
    for id, node in data.get("nodes", {}).items():
        if not id or "." in id or "/" in id:  # "loop/fetch" names a node in a sub-flow, for its state and its trust
            yield Problem("a node's id cannot be empty or hold a dot or a slash", id)
        if not isinstance(node, dict) or "type" not in node:
            yield Problem('a node must be an object with a "type"', id)
        else:
            yield from _key_problems(node, NODE_KEYS, id)
    for ends in data.get("wires", ()):
        if not (isinstance(ends, list) and len(ends) == 2 and all(isinstance(end, str) for end in ends)):
            yield Problem(f'the wire {json.dumps(ends)} must be a pair such as ["news", "out"]')


def flow_to_data(flow: Flow) -> dict[str, Any]:
    data: dict[str, Any] = {"$schema": flow.schema} if flow.schema else {}
    data |= {"pipeloom": VERSION} | {key: text for key in TEXT_KEYS if (text := getattr(flow, key))}
    data["nodes"] = {id: _node_to_data(id, node) for id, node in flow.nodes.items()}
    data["wires"] = [list(wire.ends) for wire in flow.wires]
    return data | ({"layout": _plain(flow.layout, "layout")} if flow.layout else {})


def _node_to_data(id: str, node: Node) -> dict[str, Any]:
    from pipeloom.engine.declaring.library import library

    if node.declared and library.get(node.type) is not node.declared:
        raise PipeloomError(
            f"{id}: a flow that holds a Python function cannot be saved. Make it a plug-in: put it in a package and "
            'list its module under the entry point group "pipeloom.nodes".'
        )
    return {key: _plain(value, id) for key in NODE_KEYS if (value := getattr(node, key))}


def _plain(value: Any, id: str) -> Any:
    if isinstance(value, Flow):
        return {key: part for key, part in flow_to_data(value).items() if key != "pipeloom"}
    if isinstance(value, Mapping):
        return {key: _plain(part, id) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part, id) for part in value]
    if isinstance(value, PurePath):
        return value.as_posix()
    if isinstance(value, date):
        return value.isoformat()
    if value is None or isinstance(value, str | int | float):
        return value
    raise PipeloomError(f"{id}: a setting holds a {type(value).__name__}, which a flow file cannot store")


def dump_flow(flow: Flow) -> str:
    return _lay_out(flow_to_data(flow), 0) + "\n"


def _lay_out(value: Any, depth: int) -> str:
    """JSON with a line for each node and wire, and for each part of what does not fit on one line."""
    line = json.dumps(value, ensure_ascii=False)
    if not value or not isinstance(value, dict | list) or (depth > 1 and len(line) + 2 * depth <= LINE_WIDTH - 20):
        return line
    if isinstance(value, list):
        parts = [_lay_out(part, depth + 1) for part in value]
    else:
        parts = [f"{json.dumps(str(k), ensure_ascii=False)}: {_lay_out(v, depth + 1)}" for k, v in value.items()]
    indent = "\n" + "  " * depth
    return line[0] + ",".join(f"{indent}  {part}" for part in parts) + indent + line[-1]


def save_flow(flow: Flow, path: Path) -> None:
    from pipeloom.engine.services.files import save

    save(path, dump_flow(flow).encode(errors="backslashreplace"))


def name_of(flow: Flow) -> str:
    """The flow's name, else its file's."""
    return flow.name or (flow.path.name.removesuffix(SUFFIX).removesuffix(flow.path.suffix) if flow.path else "")
