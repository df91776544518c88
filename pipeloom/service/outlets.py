"""Tells the flows whose new items are lost unless each run's result is read."""

from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.declaring.node_type import May


def gives_new_items_only_as_result(plan: Plan) -> bool:
    """A flow with code is given the benefit of the doubt, since the code may deliver them."""
    return plan.gives_only_new and not any(step.may & (May.EFFECTS | May.CODE) for step in plan.all_to_run())
