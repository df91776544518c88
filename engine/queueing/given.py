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
    if isinstance(value, str) and _is_list(plan, name):
        return listed_in(value)
    return [part for part in (value if isinstance(value, list) else [value]) if isinstance(part, str)]


def located(plan: Plan, inputs: Mapping[str, Any], *roles: Role) -> dict[str, list[str]]:
    """The inputs that settings with these roles take for paths, as absolute ones. A search word stays a word."""
    found = {}
    for name, value in inputs.items():
        places = [str(locate(Given(part), plan.flow.folder)) for part in parts_of(plan, name, value)]
        paths = [place for place in places if place not in ("", "-") and "://" not in place]
        survey = Survey(plan, plan.flow.folder, {name: as_input(plan, name, places)})
        if paths and any(address.startswith(tuple(paths)) for address in _addresses(survey, roles)):
            found[name] = places
    return found


def as_input(plan: Plan, name: str, places: list[str]) -> str | list[str]:
    """A list input would take one path with a comma for two."""
    return places[0] if len(places) == 1 and not _is_list(plan, name) else places


def _is_list(plan: Plan, name: str) -> bool:
    return name in plan.inputs and plan.inputs[name].settings.get("kind") == "list"


def _addresses(survey: Survey, roles: tuple[Role, ...]) -> Iterator[str]:
    for step in survey.plan.to_run():
        yield from survey.addresses(step, *roles)
        for sub_plan in step.sub_plans.values():
            yield from _addresses(survey.inside(step, sub_plan, False), roles)
