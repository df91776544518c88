"""What the arriving items have to say about a setting: suggestions, fixes and matches."""

from dataclasses import replace
from datetime import datetime
from functools import partial

from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.declaring.shapes import Role, Shape
from pipeloom.engine.errors import Problem, nearest
from pipeloom.engine.fields import as_text, shorten
from pipeloom.engine.templates.template import PLACEHOLDER, Template, now_variable, template_in
from pipeloom.studio.document.settings import Address, dotted, labelled, setting_at, values_of
from pipeloom.studio.inspector.binding import Binding
from pipeloom.studio.inspector.completing import Suggestion, in_template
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
        worded = labelled(binding.document.flow, problem)
        found[path].append(replace(worded, setting="") if path == problem.setting else worded)
    for address, shape in binding.shapes.items():
        path, box = dotted(address), binding.boxes[dotted(address)]
        roles = {role_of(problem) for problem in own if problem.setting == path}
        if box.property("in_error") != ("error" in roles):
            box.setProperty("in_error", "error" in roles)
            restyle(box, "invalid", "error" in roles)
        if path in binding.wires:
            continue
        if fix := _template_fix(binding, address, shape) or (_field_fix(binding, address) if roles else None):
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


def _field_fix(binding: Binding, address: Address) -> Fix | None:
    step, known = binding.step, binding.arriving
    use = next((use for use in step.uses if use.path == dotted(address)), None) if step else None
    if use is None:
        return None
    template = use.value if isinstance(use.value, Template) else None
    named = template.fields if template else [use.value] if use.shape.role is Role.FIELD else []
    for wrong in named:
        if isinstance(wrong, str) and wrong not in known and (right := nearest(wrong, known)):
            value = {"template": _respelt(template.text, wrong, right)} if template else right
            return Fix(f"Use {shorten(right, 40)}", partial(binding.put, "Correct field", address, value))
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
