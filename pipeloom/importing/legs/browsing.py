"""Gathers the actions on one open page into the steps of one Browser node."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from pipeloom.engine import as_text
from pipeloom.importing.chain import Chain, NotCarried
from pipeloom.importing.legs.calling import ActionCall, LegsAction, inner_steps
from pipeloom.importing.legs.steps import JobStep
from pipeloom.importing.values import Constant, Held, HeldKind, Value, computed, field_rows, joined

SAME = "="
"""An action of our own, which hands on what the browser found."""
DOING = {
    "WD_CLICK": ("click", "selector"),
    "WD_SELECT_DROPDOWN": ("choose", "selector", "value"),
    "WD_WAIT_UNTIL_SELECTOR": ("wait_for", "selector"),
    "WD_IFRAME_SWITCH_NEXT": ("enter_frame",),
}
OTHERS = ("WD_IFRAME_SWITCH_BYNAMEORID", "WD_CLOSE", "WD_XPATH_CHECK", "WD_GET_HTML")
ADVICE = "A Browser node takes all its steps at once, before other nodes see the page. Add this one to its steps."


@dataclass
class OpenPage:
    call: ActionCall
    rows: list[dict[str, Any]] = field(default_factory=list)
    found: dict[str, tuple[str, HeldKind]] = field(default_factory=dict)
    """The browser's field for each name that the remaining steps read it by."""
    checked: dict[str, Value] = field(default_factory=dict)
    """The selector of each check that nothing has been done since."""
    set_later: set[str] = field(default_factory=set)

    def take(self, steps: Iterable[JobStep], depth: int = 0) -> list[JobStep]:
        """Give the steps that are left to take afterwards."""
        left = []
        for step in steps:
            self.call.chain.count_step()
            before = len(self.rows)
            try:
                left += self._take(step, depth) if self.call.step.yields in step.mentions else [step]
            except NotCarried:
                if depth:
                    raise
                del self.rows[before:]
                left.append(step)
            self.set_later.add(step.yields)
            if step.action != "WD_XPATH_CHECK":
                self.checked.pop(step.yields, None)
        return left

    def _values(self, step: JobStep, first: int = 1) -> list[Value]:
        if not self.set_later.isdisjoint(each for each in step.arguments[first:] if isinstance(each, str)):
            raise NotCarried
        return list(map(self.call.of(step).value, step.arguments[first:]))

    def _take(self, step: JobStep, depth: int) -> list[JobStep]:
        if step.action in ("IF", "LOOP_WHILE"):
            return self._control(step, depth)
        if step.arguments[:1] != (self.call.step.yields,) or not step.action.startswith("WD_"):
            raise NotCarried
        match step.action, self._values(step):
            case action, values if action in DOING and len(values) == len(DOING[action]) - 1:
                doing, *names = DOING[action]
                self._do({"action": doing, **{name: joined(each) for name, each in zip(names, values, strict=True)}})
            case "WD_IFRAME_SWITCH_BYNAMEORID", [name]:
                if isinstance(name, Constant):
                    name = Constant(json.dumps(as_text(name.value), ensure_ascii=False)[1:-1])
                self._do({"action": "enter_frame", "selector": joined('[name="', name, '"], [id="', name, '"]')})
            case "WD_XPATH_CHECK", [selector]:
                self.checked[step.yields] = selector
                if depth:
                    return [step]
                return [self._keep(step, {"action": "check", "selector": selector}, "flag")]
            case "WD_GET_HTML", []:
                return [self._keep(step, {"action": "read"}, "list" if depth else "text")]
            case "WD_CLOSE", []:
                pass
            case _:
                raise NotCarried
        return []

    def _do(self, row: dict[str, Any]) -> None:
        self.rows.append(row)
        self.checked.clear()

    def _keep(self, step: JobStep, row: dict[str, Any], kind: HeldKind) -> JobStep:
        to = self.call.chain.new_field("pages" if kind == "list" else step.yields)
        self.rows.append({**row, "value": to})
        self.found[name := f"/{to}"] = (f"{to}.0" if kind == "text" else to, kind)
        return replace(step, action=SAME, arguments=(name,))

    def _control(self, step: JobStep, depth: int) -> list[JobStep]:
        blocks = list(map(inner_steps, self._values(step, 1 if step.action == "IF" else 0)))
        if len(blocks) != 2 or step.transform or (step.yields and step.action == "IF"):
            raise NotCarried
        if step.action == "IF":
            if not isinstance(name := step.arguments[0], str) or name not in self.checked:
                raise NotCarried
            self.rows.append({"action": "if", "selector": self.checked[name]})
            left = self._block(blocks[0], depth + 1)
            if blocks[1]:
                self.rows.append({"action": "else"})
            left += self._block(blocks[1], depth + 1)
        else:
            if len(blocks[0]) != 1 or blocks[0][0].action != "WD_XPATH_CHECK":
                raise NotCarried
            self._take(blocks[0][0], depth + 1)
            self._do({"action": "while", "selector": self.checked[blocks[0][0].yields]})
            left = self._block(blocks[1], depth + 1)
        self._do({"action": "end"})
        return left

    def _block(self, steps: list[JobStep], depth: int) -> list[JobStep]:
        """What else a round does is done afterwards, once for each page that the rounds kept."""
        left = self.take(steps, depth)
        checks = {step.yields for step in left if step.action == "WD_XPATH_CHECK"}
        reads = [step for step in left if step.action == SAME]
        others = [step for step in left if step.action not in ("WD_XPATH_CHECK", SAME)]
        if not others:
            return []
        if depth > 1 or len(reads) > 1 or any(checks & step.mentions for step in others):
            raise NotCarried
        read = reads[0] if reads else self._keep(JobStep(""), {"action": "read"}, "list")
        body = [replace(read, arguments=(read.yields,)), *others] if read.transform else others
        return [JobStep("MAP_PAR", (*read.arguments, Constant(read.yields or "page"), Constant(body)))]


def visit(call: ActionCall, url: Value) -> Value:
    page, handle = OpenPage(call), call.step.yields
    first = next((place for place, step in enumerate(call.rest) if handle in step.mentions), 0)
    if first and not any(call.rest[place].yields in call.step.mentions for place in range(first)):
        # The steps before the first action on the page may work out its arguments, so they go first.
        call.rest.insert(first, call.step)
        return Constant(None)
    left = page.take(call.rest)
    call.rest.clear()
    call.rest.extend(left)
    if page.rows and page.rows[-1]["action"] == "read":
        page.found[f"/{page.rows.pop()['value']}"] = ("html", "text")
    settings = {"source": url, "steps": page.rows}

    def draw(inner: Chain) -> str:
        inner.add("browser", settings)
        inner.begin("build_item", field_rows({"page": computed("this")}))
        return "page"

    prefix = f"{call.chain.gather(call.name, draw, 'first')}." if call.live() else ""
    if not prefix:
        call.chain.begin("browser", settings)
        call.chain.program.fields.add("html")
    if any(row["action"] == "while" for row in page.rows):
        call.chain.note("the browser goes through all its pages first, and the other steps of each round follow.")
    call.scope.names.update({name: Held(prefix + field, kind) for name, (field, kind) in page.found.items()})
    return Constant(None)


def _stray(call: ActionCall, *_: Value) -> None:
    raise NotCarried(ADVICE)


ACTIONS: dict[str, LegsAction] = {
    "WD_VISIT": visit,
    SAME: lambda call, value: value,
    **dict.fromkeys([*DOING, *OTHERS], _stray),
}
