"""The actions that fetch, take apart and change texts."""

import json
import re
from typing import Any

from pipeloom.engine import PipeloomError, as_text, is_url
from pipeloom.importing.chain import NotCarried
from pipeloom.importing.legs.calling import ActionCall, LegsAction, fixed
from pipeloom.importing.legs.steps import steps_in
from pipeloom.importing.patterns import EVERYTHING, ONLY_ONCE, respelt
from pipeloom.importing.values import Constant, Held, Value, computed, expression, inert, joined

IDLE_VALIDATORS = (Constant(".*"), Constant("^.*$"), Constant(""))


def pattern(regex: Value, *, whole: bool = False) -> Any:
    """A setting that holds Java's pattern in Python's spelling."""
    if isinstance(regex, Constant):
        text = respelt(as_text(regex.value))
        regex = Constant(f"(?V1){text}" if "&&[" in text else text)  # V1 reads a set within a set
    return joined(r"\A(?:", regex, r")\Z") if whole else joined(regex)


def fetch(call: ActionCall, url: Value) -> Value:
    if isinstance(url, Constant):
        url = Constant(call.chain.draft.address(as_text(url.value)))
    return call.chain.load("fetch_page", {"source": url}, "html", call.name, keeps_item=bool(call.live()))


def fetch_raw(call: ActionCall, url: Value) -> Value:
    body = call.chain.load("http_request", {"url": url}, "body", call.name, keeps_item=bool(call.live()))
    call.chain.note("a request that fails is reported, where legs went on with an empty text.")
    return body


def _extracting(markup: str, matches: str) -> LegsAction:
    def extract(call: ActionCall, text: Value, selector: Value, validator: Value) -> Value:
        field, to = call.chain.held(text, "markup").field, call.chain.new_field(call.name)
        selectors = {to: selector}
        while matches == "first" and (following := _next_selector(call, text)):
            # The steps that follow and pick from the same text become further fields of this node.
            call.scope.names[call.step.yields] = Held(to, "text", may_lack=True)
            call.step = call.rest.popleft()
            selectors[to := call.chain.new_field(call.name)] = following
        settings: dict[str, Any] = {"selector": selector, "to": to, "matches": matches}
        label = f"Extract {call.step.yields}".strip()
        if len(selectors) > 1:
            settings, label = {"fields": [{"name": name, "selector": each} for name, each in selectors.items()]}, ""
        links = any(isinstance(each, Held) or "@" in as_text(each.value) for each in selectors.values())
        settings |= {"field": field, "optional": True, "markup": markup, "keep_links": links}
        call.chain.add("extract", settings, label=label)
        if "tbody" in str(selectors.values()):
            call.chain.note("legs tidied pages, which adds tbody. If this page has none, take it out of the selector.")
        if validator not in IDLE_VALIDATORS:
            call.chain.note("legs never applied this step's validator, and nor does the flow. A Filter would.")
        return Held(to, "list" if matches == "all" else "text", may_lack=True, elements="text")

    return extract


def _next_selector(call: ActionCall, text: Value) -> Value | None:
    """The selector of the next step, if it does the same as this one to the same text."""
    if not (call.rest and call.step.yields) or call.step.transform:
        return None
    step = call.rest[0]
    if step.action != call.step.action or len(step.arguments) != 3 or step.transform:
        return None
    if call.step.yields in step.mentions:
        return None
    its_text, selector, validator = map(call.of(step).value, step.arguments)
    return selector if its_text == text and validator in IDLE_VALIDATORS else None


def jsonpath(call: ActionCall, json_text: Value, path: Value) -> Value:
    return call.apply("extract_json", json_text, {"path": path, "jsonpath": True}, "list")


def get_map_key(call: ActionCall, map: Value, key: Value) -> Value:
    if isinstance(key, Held):
        return call.apply("extract_json", map, {"path": computed(f"{expression(key)} | string | tojson")})
    name = as_text(key.value)
    return call.apply("extract_json", map, {"path": name if name.isidentifier() else json.dumps(name)})


def extract_regex(call: ActionCall, text: Value, regex: Value) -> Value:
    if _groups(regex) not in (1, None):
        raise NotCarried("Its pattern must have exactly one group, or legs gives no result. Use Find Text.")
    return call.apply("find_text", text, {"find": pattern(regex, whole=True), "regex": True}, "text")


def _groups(regex: Value) -> int | None:
    """None if only a run or the flow's own check can tell."""
    from pipeloom.nodes.machinery.values.patterns import Pattern

    try:
        return int(Pattern(pattern(regex)).compiled.groups) if isinstance(regex, Constant) else None
    except PipeloomError:
        return None


def replace_regex(call: ActionCall, text: Value, regex: Value, replacement: Value) -> Value:
    if isinstance(replacement, Constant):
        new, groups = as_text(replacement.value), _groups(regex) or 0
        if regex == Constant("^(.*)$") and not re.search(r"\\|\$(?!1)", new) and new != "$1":
            if isinstance(text, Held) and is_url(new) and _is_only_fetched(call):
                return Held(text.field, as_url=f"{{{{ {text.field} | safe }}}}".join(map(inert, new.split("$1"))))
            pieces = [text if piece == "$1" else piece for piece in re.split(r"(\$1)", new)]
            return call.compute(joined(*pieces), "text")
        replacement = Constant(re.sub(r"(?s)\\(.)|\$(\d)(\d?)", lambda each: _reference(each, groups), new))
    rule = {"find": pattern(regex), "with": joined(replacement), "regex": True}
    replaced = call.apply("replace_text", text, {"rules": [rule]}, "text")
    if isinstance(regex, Constant) and EVERYTHING.fullmatch(as_text(regex.value)):
        call.chain.note(f"{ONLY_ONCE}.")
    return replaced


def _is_only_fetched(call: ActionCall) -> bool:
    """An address that is built in the node which fetches it shows which site the flow may reach."""
    readers = [step for step in call.rest if call.step.yields in step.mentions]
    if call.step.transform or len(readers) != 1:
        return False
    if any(call.step.yields in step.mentions for step in steps_in(readers[0].transform or [])):
        return False
    return readers[0].action in ("FETCH", "FETCH_RAW", "WD_VISIT")


def _reference(match: re.Match[str], groups: int) -> str:
    """Java takes a second digit only if there is such a group, and a backslash makes any character plain."""
    if match[1]:
        return match[0] if match[1] in "$\\" else match[1]
    return match[0] if not match[3] or int(match[0][1:]) <= groups else f"${{{match[2]}}}{match[3]}"


def split(call: ActionCall, text: Value, char: Value) -> Value:
    if isinstance(char, Constant) and len(as_text(char.value)) != 1:
        raise NotCarried("legs splits only at a single character. Use Split Text.")
    at = expression(Constant(as_text(char.value)) if isinstance(char, Constant) else char)
    return call.compute(computed(f"({expression(text)} | string).rstrip({at}).split({at})"), "list")


def trim(call: ActionCall, text: Value) -> Value:
    return call.apply("tidy_text", text, {}, "text")


def cast(call: ActionCall, value: Value, type: Value) -> Value:
    match fixed(type, "type", str):
        case "Int":
            return call.apply("convert", value, {"type": "integer"})
        case "String":
            return call.apply("convert", value, {"type": "text"}, "text")
    return value


def _comparing(sign: str) -> LegsAction:
    def compare(call: ActionCall, a: Value, b: Value) -> Value:
        return call.compute(computed(f"{expression(a)} | string {sign} {expression(b)} | string"), "flag")

    return compare


ACTIONS: dict[str, LegsAction] = {
    "FETCH": fetch,
    "FETCH_RAW": fetch_raw,
    "EXTRACT_HTML_XPATH": _extracting("html", "all"),
    "EXTRACT_HTML_XPATH_FIRST": _extracting("html", "first"),
    "EXTRACT_XML_XPATH": _extracting("xml", "all"),
    "EXTRACT_JSOUP": _extracting("html", "all"),
    "JSONPATH": jsonpath,
    "GET_MAP_KEY": get_map_key,
    "EXTRACT_REGEX": extract_regex,
    "REPLACE_REGEX": replace_regex,
    "SPLIT": split,
    "TRIM": trim,
    "CAST": cast,
    "IS_STRINGS_EQUAL": _comparing("=="),
    "IS_STRING_DIFFERENT": _comparing("!="),
}
