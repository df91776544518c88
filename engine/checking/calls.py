"""Checks that a node and its sub-flows fit: the inputs and items that one gives are those that the other takes."""

from collections.abc import Iterator

from pipeloom.engine.checking.step import NO_INPUT, Step
from pipeloom.engine.declaring.shapes import Role
from pipeloom.engine.errors import Problem, did_you_mean
from pipeloom.engine.flow.model import MAIN


def check_calls(step: Step) -> Iterator[Problem]:
    known = [name for plan in step.sub_plans.values() for name in plan.inputs]
    given = {use.path.partition(".")[2]: use.path for use in step.uses if use.shape.role is Role.ARGUMENT}
    whole = any(use.shape.element and use.shape.element.role is Role.ARGUMENT for use in step.uses)
    for name, path in given.items():
        if name not in known:
            yield Problem(f'the flow has no input "{name}".{did_you_mean(name, known)}', setting=path)
    for path, plan in step.sub_plans.items():
        for name, each in plan.inputs.items():
            if each.id in plan.needed and each.settings.get("default") is None and not (whole or name in given):
                yield Problem(f'its input "{name}" has no default: give it a value in `inputs`', setting=path)
        if plan.has_several_outputs:
            yield Problem("has several outputs, but a flow that is run by another may have only one", setting=path)
        takers = [each.type for each in plan.to_run() if each.takes_outer_items]
        if step.type.stands_alone and not plan.errors:
            if MAIN in step.feeds and not takers:
                yield Problem("takes no items, so those wired in would be lost: add an Incoming node", setting=path)
            if not step.gets_items and any(each.role != "incoming" and not each.stands_alone for each in takers):
                yield Problem(f"{NO_INPUT}, but its flow works on items", unfinished=True)
