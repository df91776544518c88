"""The actions that make lists, go through them, branch and repeat."""

from collections import deque
from dataclasses import replace
from typing import Any

from pipeloom.engine import as_text
from pipeloom.engine.flow.model import Flow
from pipeloom.importing.chain import Chain
from pipeloom.importing.legs.calling import ActionCall, LegsAction, Room, fixed, inner_steps, plain
from pipeloom.importing.legs.steps import JobStep
from pipeloom.importing.legs.texts import pattern
from pipeloom.importing.values import Constant, Held, Value, computed

MOST_ROUNDS = 100_000
FOR_EVER = 36_500


def _is_true(condition: Held) -> dict[str, Any]:
    return {"field": condition.field, "op": "is", "value": True if condition.kind == "flag" else ["true", "1"]}


def _last_is(call: ActionCall, action: str) -> ActionCall | None:
    """The only step that follows, if it is this action on this step's result."""
    if len(call.rest) != 1 or call.step.transform:
        return None
    step = call.rest[0]
    fits = (step.action, step.arguments[:1], len(step.arguments)) == (action, (call.step.yields,), 3)
    return call.of(step) if fits and not step.transform else None


def generate(call: ActionCall, start: Value, end: Value) -> Value | None:
    settings = {"start": start, "end": end, "include_end": False}
    if call.scope.room is Room.ANY and (last := _last_is(call, "MAP_PAR")) and not call.live():
        name, steps = map(last.value, last.step.arguments[1:])
        element, body = fixed(name, "name", str), inner_steps(steps)
        if not any(call.step.yields in step.mentions for step in body):
            call.rest.clear()
            call.chain.begin("number_range", settings)
            call.chain.program.fields.add("number")
            return call.within(call.chain, Room.ANY, call.scope.gives, (), {element: Held("number")}).run(body)
    return Held(call.chain.gather_from("number_range", settings, "number", call.name), "list")


def filter_list(call: ActionCall, list: Value, regex: Value) -> Value:
    elements, element = call.listed(list), call.chain.new_field("element")
    rule = {"field": element, "op": "matches", "value": pattern(regex, whole=True), "match_case": True}

    def draw(inner: Chain) -> str:
        inner.spread(elements, element, [regex.root] if isinstance(regex, Held) else [])
        inner.add("filter", {"rules": [rule]})
        return element

    return Held(call.chain.gather(call.name, draw), "list")


def map_par(call: ActionCall, list: Value, name: Value, steps: Value) -> Value | None:
    called, body = fixed(name, "name", str), inner_steps(steps)
    elements, element, gives = call.listed(list), call.chain.new_field(called), call.gives
    keep = ActionCall(replace(call.scope, kept=frozenset()), JobStep(""), deque()).live(*body)
    result: Value | None = None

    def draw(chain: Chain, room: Room) -> Value | None:
        chain.spread(elements, element, keep)
        return call.within(chain, room, gives, (), {called: Held(element, elements.elements)}).run(body)

    def draw_inside(inner: Chain) -> str | None:
        nonlocal result
        result = draw(inner, Room.ONE_OR_NONE if gives else Room.ANY)
        return plain(inner, result, "value") if gives and result else None

    if call.room is Room.ANY:
        return draw(call.chain, Room.ANY)
    gathered = call.chain.gather(call.step.yields or "results", draw_inside, title=f"For each {called}")
    return Held(gathered, "list") if result else Constant([])


def if_(call: ActionCall, value: Value, true_steps: Value, false_steps: Value) -> Value | None:
    yes, no, gives = inner_steps(true_steps), inner_steps(false_steps), call.gives
    if isinstance(value, Constant):
        taken, other = (yes, no) if as_text(value.value).lower() in ("true", "1") else (no, yes)
        if other:
            call.chain.note("an IF always takes the same branch, so the other is left out.")
        return call.within(call.chain, call.room, gives, call.live()).run(taken)
    if call.room is not Room.ONE and not (yes and no):
        call.chain.add("filter", {"rules": [_is_true(value)], "mode": "keep" if yes else "drop"})
        return call.within(call.chain, call.room, gives, ()).run(yes or no)
    to, results = call.chain.new_field(call.name), []

    def branch(steps: list[JobStep]) -> Flow | None:
        def draw(inner: Chain) -> bool:
            if (result := call.within(inner, call.room, gives, call.live()).run(steps)) and gives:
                results.append(result)
                inner.put({to: result})
            return bool(result and gives)

        return call.chain.sub_flow("if", draw) if steps else None

    call.chain.add("if", {"rules": [_is_true(value)], "then": branch(yes), "else": branch(no)})
    return Held(to) if results else None


def loop_while(call: ActionCall, check_steps: Value, body_steps: Value) -> None:
    check, body, again = inner_steps(check_steps), inner_steps(body_steps), call.chain.new_field("again")
    kept = call.live(*check, *body)

    def test(chain: Chain) -> bool:
        chain.put({again: call.within(chain, Room.ONE, True, kept).run(check) or Constant(False)})
        return True

    def draw(inner: Chain) -> bool:
        call.within(inner, Room.ONE, False, kept).run(body)
        return test(inner)

    test(call.chain)
    flow = call.chain.sub_flow("repeat_while", draw)
    call.chain.add("repeat_while", {"flow": flow, "rules": [_is_true(Held(again, "flag"))], "max_rounds": MOST_ROUNDS})


def check_exist_create(call: ActionCall, namespace: Value, value: Value) -> Value:
    key = call.chain.held(value, "key").field
    settings: dict[str, Any] = {"fields": [key], "remember_days": FOR_EVER}
    if isinstance(namespace, Held):
        settings |= {"fields": [namespace.field, key], "shared_as": "legs"}
    else:
        settings["shared_as"] = as_text(namespace.value)
    call.chain.draft.note("what legs had recorded in Redis is not carried over, so at first every value is new.")
    last = _last_is(call, "IF")
    if call.scope.room is not Room.ONE and last and last.value(last.step.arguments[1]) == Constant([]):
        call.chain.add("only_new", settings)
        return Constant(False)
    new = call.chain.gather_from("only_new", settings, key, "new")
    return call.compute(computed(f"not {new}"), "flag")


ACTIONS: dict[str, LegsAction] = {
    "GENERATE": generate,
    "FILTER": filter_list,
    "MAP_PAR": map_par,
    "IF": if_,
    "LOOP_WHILE": loop_while,
    "CHECK_EXIST_CREATE": check_exist_create,
}
