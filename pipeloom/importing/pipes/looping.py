"""Works out how a module applies to each item, and draws a Loop only where no plain wire does the same."""

from collections.abc import Callable
from typing import Any

from pipeloom.engine import PipeloomError
from pipeloom.importing.pipes.conf import Conf
from pipeloom.importing.pipes.module import Each, Items, Module
from pipeloom.importing.pipes.scalars import VALUES
from pipeloom.importing.pipes.sources import entries_of


def unlooped(written: dict[str, Any]) -> tuple[str, Any, Each | None]:
    """The type and settings of the module that does the work, and what the pipe says of applying it to each item."""
    own, type = Conf(written), written["type"].strip()
    if type == "loop" and "embed" not in own:
        return _yahoo_loop(Conf(written.get("conf")))
    if type == "loop":
        type = Conf(own.raw("embed")).text("type")
    if written["type"] != "loop" and not any(key in own for key in ("field", "assign", "emit", "count")):
        return type, written.get("conf"), None
    emits = own.flag("emit", not own.text("assign") and type not in VALUES)
    to = "" if emits else own.text("assign").strip() or (type if type in VALUES else "content")
    take = "each" if to and written["type"] == "loop" else "all"
    if own.word("count") == "first":
        take = "first"
    return _named(type), written.get("conf"), Each(own.text("field").strip(), to, take)


def _yahoo_loop(conf: Conf) -> tuple[str, Any, Each]:
    embedded = Conf(Conf(conf.raw("embed")).raw("value"))
    type = _named(embedded.text("type"))
    assigns = conf.word("mode") == "assign"
    to = conf.text("assign_to").strip() or f"loop:{type}"
    take = "first" if conf.word("assign_part" if assigns else "emit_part") == "first" else "all"
    return type, embedded.raw("conf"), Each(conf.text("with").strip(), to if assigns else "", take)


def _named(type: str) -> str:
    if type in ("", "loop", "output"):
        raise PipeloomError("the loop holds no module that it could run")
    return type


def for_each(module: Module, convert: Callable[[Module], None]) -> None:
    """Apply a module that makes items."""
    each = module.each
    makes_one = module.type in ("itembuilder", "rssitembuilder", "createrss", "rename", "regex")
    if not each or (not each.to and (each.take == "all" or makes_one)):
        convert(module)
        return
    if makes_one and (module.shared.is_riko or each.take == "first"):
        module.each = each = each._replace(take="first")
    if module.type == "itembuilder" and each.take == "first":
        to = module.write(each.to)
        if fields := entries_of(module, lambda key: f"{to}.{key}"):
            module.add("set_fields", {"fields": fields})
        return
    if each.to and each.take == "all" and module.shared.is_riko:
        module.note("the results are stored as a list, even if there is only one")
    inner = module.inside(module.draft.inner())
    convert(inner)
    inner.add("output")
    loop(module, inner.draft.flow(), inner.draft.borrowed, inner.items)


def loop(module: Module, flow: Any, inputs: dict[str, Any], results: Items) -> None:
    assert module.each
    settings = {"flow": flow, "inputs": inputs, "take": module.each.take}
    if module.each.to:
        to = module.write(module.each.to)
        module.add("loop", settings | {"to": to})
        module.items.names.inner[to] = results.names
    else:
        module.add("loop", settings, results.names)
