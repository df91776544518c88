"""What the arriving items have to say about a setting: suggestions, fixes and matches."""

from dataclasses import replace
from datetime import datetime
from functools import partial

from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.declaring.shapes import Shape
from pipeloom.engine.errors import Problem
from pipeloom.engine.fields import as_text, shorten
from pipeloom.engine.running.typos import correction_in
from pipeloom.engine.templates.template import PLACEHOLDER, now_variable, template_in
from pipeloom.studio.document.settings import Address, dotted, labelled, setting_at, values_of
from pipeloom.studio.inspector.binding import Binding
from pipeloom.studio.inspector.boxes.completing import Suggestion, in_template
from pipeloom.studio.inspector.matches import lit_samples
from pipeloom.studio.inspector.remarks import Fix
from pipeloom.studio.look.problems import role_of
from pipeloom.studio.look.widgets import restyle


def field_suggestions(binding: Binding) -> list[Suggestion]:
    return [Suggestion(name, name, next(filter(None, samples), "")) for name, samples in binding.arriving.items()]


def template_suggestions(binding: Binding, shape: Shape) -> list[Suggestion]:
    step, given = binding.step, binding.results.inputs
    reads_items = shape.per_item or (step and step.type.is_called_per_item)
    fields = [each._replace(text=in_template(each.name)) for each in field_suggestions(binding) if reads_items]
    inputs = binding.document.plan.inputs
    values = {f"inputs.{name}": given.get(name, each.settings.get("default")) for name, each in inputs.items()}
    values |= {f"now.{name}": value for name, value in now_variable(datetime.now().replace(microsecond=0)).items()}
    return fields + [Suggestion(name, name, as_text(value)) for name, value in values.items()]


def takes_template(shape: Shape) -> bool:
    return not shape.about.fixed and shape.kind != "flow"


def takes_secret(binding: Binding, shape: Shape) -> bool:
    step = binding.step
    return bool(step and step.type.abilities(step.node.settings) & May.SECRETS) and shape.kind in ("text", "any")


def advise(binding: Binding, problems: list[Problem]) -> list[Problem]:
    """Fill the remarks of a form. Gives back the problems that belong to no setting in sight."""
    found: dict[str, list[Problem]] = {path: [] for path in ("", *binding.remarks)}
    fixes: dict[str, Fix] = {}
    matches: dict[str, str] = {}

    def remark_for(path: str) -> str:
        while path not in found:
            path = path.rpartition(".")[0]
        return path

    own = [problem for problem in problems if problem.node == binding.id]
    for problem in problems:
        path = remark_for(problem.setting if problem in own else "")
        if not path and problem not in binding.document.plan.problems:
            path = remark_for(binding.typed_address)  # above the form, it would push away the box that is typed in
        worded = labelled(binding.document.flow, problem)
        found[path].append(replace(worded, setting="") if path == problem.setting else worded)
    for address, shape in binding.shapes.items():
        path, box = dotted(address), binding.boxes[dotted(address)]
        here = [problem for problem in own if problem.setting == path]
        is_wrong = any(role_of(problem) == "error" for problem in here)
        if bool(box.property("invalid")) != is_wrong:
            restyle(box, "invalid", is_wrong)
        if path in binding.wires:
            continue
        if fix := _template_fix(binding, address, shape) or _field_fix(binding, address, here):
            fixes.setdefault(remark_for(path), fix)
        if shape.about.as_pattern:
            matches[remark_for(path)] = _matches(binding, address, shape)
    for path, remark in binding.remarks.items():
        remark.tell(found[path], fixes.get(path), matches.get(path, ""))
    return found[""]


def make_template(binding: Binding, address: Address) -> None:
    """Have the text of a plain box filled in from now on."""
    value = setting_at(binding.document.flow, binding.id, address)
    if isinstance(value, str):
        binding.put("Use a template", address, {"template": value})


def _template_fix(binding: Binding, address: Address, shape: Shape) -> Fix | None:
    value = setting_at(binding.document.flow, binding.id, address)
    if isinstance(value, str) and "{{" in value and takes_template(shape):
        return Fix("Fill in {{ … }} as a template", partial(make_template, binding, address))
    return None


def _field_fix(binding: Binding, address: Address, problems: list[Problem]) -> Fix | None:
    """Puts in the field that the setting's problem suggests."""
    value = setting_at(binding.document.flow, binding.id, address)
    template = template_in(value)
    for wrong, right in filter(None, map(correction_in, problems)):
        if template is not None and (respelt := _respelt(template, wrong, right)) != template:
            mended: object = {"template": respelt}
        elif value == wrong:
            mended = right
        else:
            continue
        return Fix(f"Use {shorten(right, 40)}", partial(binding.put, "Correct field", address, mended))
    return None


def _respelt(template: str, wrong: str, right: str) -> str:
    spellings = (wrong, f'this["{wrong}"]', f"this['{wrong}']")
    return PLACEHOLDER.sub(
        lambda at: f"{{{{ {in_template(right)} }}}}" if at[1].strip() in spellings else at[0], template
    )


def _matches(binding: Binding, address: Address, shape: Shape) -> str:
    step, flow = binding.step, binding.document.flow
    if not (step and shape.about.as_pattern):
        return ""
    holder = step.type.shape.at(dotted(address[:-1])) or step.type.shape
    beside = values_of(holder, setting_at(flow, binding.id, address[:-1]))
    value = beside[str(address[-1])]
    if template_in(value) is not None or isinstance(value, list) or not as_text(value):
        return ""
    own = values_of(step.type.shape, dict(step.node.settings))
    samples = binding.arriving.get(as_text(beside.get("field") or own.get("field")), [])
    if not samples and isinstance(subject := own.get(step.type.subject or ""), str):
        samples = [subject]
    pattern = shape.about.as_pattern(beside)
    return lit_samples(pattern, samples) if pattern and samples else ""
