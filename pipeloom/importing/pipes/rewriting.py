"""The modules that rename fields and rewrite text by patterns."""

import re
from typing import Any

from pipeloom.importing.patterns import EVERYTHING, ONLY_ONCE, respelt
from pipeloom.importing.pipes.conf import Conf
from pipeloom.importing.pipes.module import Module, switched_on, template_of
from pipeloom.importing.pipes.names import FEED

FIELD_REFERENCE = re.compile(r"\$\{(?!\d+\})([^{}]+)\}")
GROUP_REFERENCE = re.compile(r"[$\\]")
ESCAPE_OR_DOLLAR = re.compile(r"(\\[\w$\\])|\\(.)|\$(?=\$)")


def rename(module: Module) -> None:
    """Their rules work in turn and ours all at once, so one that depends on an earlier one starts a new node."""
    batch: list[dict[str, Any]] = []

    def flush() -> None:
        if batch and "to" in batch[0]:
            module.add("rename", {"rules": batch[:]})
        elif batch:
            module.add("select_fields", {"fields": [rule["field"] for rule in batch], "mode": "drop"})
        batch.clear()

    for row in module.conf.rows("rule"):
        old, new = row.text("field").strip(), row.text("newval").strip()
        copies = any([row.word("op") == "copy", row.flag("copy")])
        if not old or (copies and not new):
            continue
        changed = [rule.get("to", "") for rule in batch] + [rule["field"] for rule in batch if not rule.get("copy")]
        head = module.items.names.read(old).partition(".")[0]
        if batch and (bool(new) != ("to" in batch[0]) or any(each.partition(".")[0] == head for each in changed)):
            flush()
        field, names = module.read(old), module.items.names
        # Yahoo's y: fields repeat others, which stay when they go.
        copies |= old.startswith("y:") and field != old
        if not (new or copies):
            batch.append({"field": field})
        elif new and (to := module.write(new)) != field:
            if "content:encoded" in names.ours and {field, to} <= {*FEED.values()} and not (batch and to in changed):
                # A feed item has these even if its entry does not, and an empty one must not wipe out the other.
                batch.append({"field": to, "to": to})
            batch.append({"field": field, "to": to} | switched_on(copy=copies))
            if field in names.inner:
                names.inner[to] = names.inner[field]
            if field in names.dates:
                names.dates[to] = names.dates[field]
    flush()


def regex(module: Module) -> None:
    rules: list[dict[str, Any]] = []
    saved: list[str] = []
    for row in module.conf.rows("rule"):
        path, rule = row.text("field").strip(), pattern_rule(module, row)
        if not (path and rule):
            continue
        field = module.read_text(path, in_place=True)
        if template := _as_template(module, rule):
            rules.append({"field": field, **rule, "with": template})
            continue
        new_rules = marked_and_filled(module, rule)
        if len(new_rules) > 1 and (own := module.reference(path)) in (each["with"] for each in new_rules):
            # By the time that its own mark is filled in, the field has changed, so a copy is read.
            _replace(module, rules)
            saved.append(copy := f"old_{field}".replace(".", "_"))
            module.add("rename", {"rules": [{"field": field, "to": copy, "copy": True}]})
            new_rules = [each | {"with": module.reference(copy)} if each["with"] == own else each for each in new_rules]
        rules += ({"field": field, **each} for each in new_rules)
    module.conf.ignore("convert", "multi")
    _replace(module, rules)
    if saved:
        module.add("select_fields", {"fields": list(dict.fromkeys(saved)), "mode": "drop"})


def _parts(rule: dict[str, Any]) -> list[str]:
    """A replacement's texts and the fields that it names as `${title}`, by turns; none if it names no field."""
    parts = FIELD_REFERENCE.split(rule["with"]) if isinstance(rule["with"], str) else []
    names_groups = any(f"<{path}>" in str(rule["find"]) for path in parts[1::2])
    return parts if len(parts) > 1 and not names_groups else []


def _as_template(module: Module, rule: dict[str, Any]) -> Any:
    """None if the replacement names a group, which a template cannot."""
    if not (parts := _parts(rule)) or GROUP_REFERENCE.search("".join(parts[::2])):
        return None
    return template_of([module.reference(part) if index % 2 else part for index, part in enumerate(parts)])


def marked_and_filled(module: Module, rule: dict[str, Any]) -> list[dict[str, Any]]:
    """The rule, leaving a mark for each field that it names, and further rules that fill those in."""
    if not (paths := _parts(rule)[1::2]):
        return [rule]
    filling = [{"find": f"‹{each}›", "with": module.reference(each)} for each in dict.fromkeys(paths)]
    return [rule | {"with": FIELD_REFERENCE.sub(r"‹\1›", rule["with"])}, *filling]


def _replace(module: Module, rules: list[dict[str, Any]]) -> None:
    if rules:
        module.add("replace", {"rules": rules[:]})
    rules.clear()


def pattern_rule(module: Module, row: Conf) -> dict[str, Any] | None:
    """A rule for Replace or Replace Text, less its field; None for a blank row."""
    find, new = module.setting(row.leaf("match")), module.markup(row.leaf("replace"))
    if module.shared.is_riko:
        row.ignore("seriesmatch")
        dot_all = multiline = not row.flag("singlelinematch")
        once, ignore_case = row.flag("singlematch") or not multiline, not row.flag("casematch")
    else:
        dot_all, multiline = row.flag("singlelinematch"), row.flag("multilinematch")
        once, ignore_case = not row.flag("globalmatch"), row.flag("casematch")
    if find == "":
        return None
    if isinstance(new, str):  # \/ is a slash, and $$1 is a dollar sign and a group
        new = ESCAPE_OR_DOLLAR.sub(lambda match: match[1] or match[2] or "$$", new)
        if re.search(r"(?<!\\)\\[LUlu]", new):
            module.lost("a replacement cannot change the case of letters: use Tidy Text")
    if isinstance(find, str):  # a flag that would change nothing is left out
        if not once and EVERYTHING.fullmatch(find):
            module.note(ONLY_ONCE)
        find = respelt(find)
        dot_all, multiline = dot_all and "." in find, multiline and bool(re.search(r"(?<!\[)\^|\$", find))
    if flags := "".join(switched_on(s=dot_all, m=multiline)):
        parts = [f"(?{flags})", find]
        find = "".join(parts) if isinstance(find, str) else module.valued("build_text", {"parts": parts})
    return {"find": find, "with": new} | switched_on(regex=True, ignore_case=ignore_case, first_only=once)
