"""Showing and forgetting what a flow remembers, for the command line and the studio."""

from contextlib import ExitStack

from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.state.locks import holding
from pipeloom.engine.state.state import Memory
from pipeloom.engine.state.tables import Tables

WORDS = {"seen": "seen items", "dates": "first-seen dates", "kept": "kept items"}


def shared_sets(plan: Plan, prefix: str = "") -> dict[str, str]:
    found = {prefix + id: name for id, step in plan.steps.items() if (name := step.settings.get("shared_as"))}
    for id, step in plan.steps.items():
        for sub_plan in step.sub_plans.values():
            found |= shared_sets(sub_plan, f"{prefix}{id}/")
    return found


def forget(tables: Tables, memories: list[Memory]) -> None:
    with ExitStack() as stack:
        for turn in {each.turn for each in memories}:
            if not stack.enter_context(holding(tables, turn)):
                raise PipeloomError("a flow that uses it is running, so nothing was forgotten. Try again later.")
        for each in memories:
            tables.drop(each.table)
