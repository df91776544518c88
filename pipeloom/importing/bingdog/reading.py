"""Finds the tasks of a workflow, and which of them lead to which."""

import re
from collections.abc import Container
from typing import Any

from pipeloom.engine import PipeloomError, as_text, did_you_mean, shorten
from pipeloom.importing.original import Original, SeveralStarts

Tasks = dict[str, dict[str, Any]]
"""As they are written, by their id."""


def is_workflow(original: Original) -> bool:
    tasks = original.json.values() if isinstance(original.json, dict) else ()
    return any(isinstance(task, dict) and "|" in as_text(task.get("class_name")) for task in tasks)


def tasks_of(original: Original) -> Tasks:
    tasks = {id: task for id, task in original.json.items() if id != "class_path"}
    for id, task in tasks.items():
        if not isinstance(task, dict):
            raise PipeloomError(f"the task {shorten(id)} must be an object")
    return tasks


def start_of(tasks: Tasks, chosen: str | None) -> str:
    if chosen:
        if chosen not in tasks:
            raise PipeloomError(f'has no task "{chosen}".{did_you_mean(chosen, tasks)}')
        return chosen
    named = {id for task in tasks.values() for id in _named_by(task)}
    firsts = [id for id in tasks if id not in named]
    if len(firsts) != 1:
        raise SeveralStarts(firsts or list(tasks))
    return firsts[0]


def children_of(task: dict[str, Any]) -> dict[str, Any]:
    return children if isinstance(children := task.get("sub_task_list"), dict) else {}


def listed_in(task: dict[str, Any]) -> list[str]:
    ids = children_of(task).get("list") or []
    return list(map(as_text, ids if isinstance(ids, list) else [ids]))


def _named_by(task: dict[str, Any]) -> list[str]:
    """The next task, then the children."""
    return [as_text(task.get("next_task")), as_text(children_of(task).get("unit_task")), *listed_in(task)]


def family_of(head: str, tasks: Tasks) -> Tasks:
    """A task, its children and all that follow from them."""
    family, (_, *waiting) = {head: tasks[head]}, _named_by(tasks[head])
    while waiting:
        if (id := waiting.pop()) in tasks and id not in family:
            family[id] = tasks[id]
            waiting += _named_by(tasks[id])
    return family


def own_class(written: str, module: str, known: Container[str]) -> str:
    """The short name of a class if it is one of bingdog's own, and otherwise empty."""
    match = re.fullmatch(rf"bingdog\.{module}\|(?:\w+\.)*(\w+)", written)
    return match[1] if match and match[1] in known else ""
