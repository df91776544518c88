"""The paths among a user's inputs, which have to name the same files where and when the flow is run."""

from collections.abc import Iterator, Mapping
from typing import Any

from pipeloom.engine.addresses import Given, listed_in, locate
from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.declaring.shapes import Role
from pipeloom.engine.trust.needs import Survey

CHANGING = (Role.DESTINATION, Role.DATABASE)


def parts_of(plan: Plan, name: str, value: Any) -> list[str]:
    """The texts of one input."""
    if isinstance(value, str) and plan.inputs[name].settings.get("kind") == "list":
        return listed_in(value)
    return [part for part in (value if isinstance(value, list) else [value]) if isinstance(part, str)]


def located(plan: Plan, inputs: Mapping[str, Any], *roles: Role) -> dict[str, list[str]]:
    """The inputs that settings with these roles take for paths, as absolute ones. A search word stays a word."""
    found = {}
    for name, value in inputs.items():
        places = [str(locate(Given(part), plan.flow.folder)) for part in parts_of(plan, name, value)]
        paths = [place for place in places if place not in ("", "-") and "://" not in place]
        used = _addresses(Survey(plan, plan.flow.folder, {name: as_input(places)}), roles) if paths else ()
        if any(address.startswith(path) for address in used for path in paths):
            found[name] = places
    return found


def as_input(places: list[str]) -> str | list[str]:
    return places[0] if len(places) == 1 else places


def _addresses(survey: Survey, roles: tuple[Role, ...]) -> Iterator[str]:
    for step in survey.plan.to_run():
        yield from survey.addresses(step, *roles)
        for sub_plan in step.sub_plans.values():
            yield from _addresses(survey.inside(step, sub_plan, False), roles)
