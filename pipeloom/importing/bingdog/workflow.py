"""Follows a workflow from its start task, through each task's children and on to the next."""

from dataclasses import dataclass, field
from typing import Any

from pipeloom.engine import as_text, did_you_mean, shorten
from pipeloom.importing.bingdog.reading import Tasks, family_of, listed_in, own_class, start_of, tasks_of
from pipeloom.importing.bingdog.records import RECORD_HANDLERS, for_each_record
from pipeloom.importing.bingdog.tasks import TASKS, WorkflowTask
from pipeloom.importing.bingdog.variables import TaskVariables
from pipeloom.importing.chain import Chain, Miswritten, NotCarried
from pipeloom.importing.draft import Draft
from pipeloom.importing.original import Original
from pipeloom.importing.values import Constant, Held

HANDLERS = (*RECORD_HANDLERS, "FileWriterTaskHandler")
KEYS = {
    "class_name", "parameters", "next_task", "sub_task_list", "content", "container", "bean", "statement", "text",
    "source_file", "dist_file", "write_mode", "encoding", "data_object", "mapping", "sheet_name", "sheet_index",
    "threading_size",
}  # fmt: skip


def convert_workflow(original: Original, draft: Draft) -> None:
    tasks = tasks_of(original)
    start, chain, walk = start_of(tasks, original.start), Chain(draft), Walk(tasks)
    inputs = chain.ask(lambda rehearsal: walk.follow(start, rehearsal, TaskVariables(), (), {}))
    walk.follow(start, chain, TaskVariables(inputs, outer=tuple(inputs.values())), (), {})
    chain.finish(gives=False)
    for id in tasks:
        if id not in walk.reached:
            draft.note(f'the task "{id}" is never reached from "{start}", so it is left out.')
    if "class_path" in original.json:
        draft.note("class_path is left out: a flow imports no code.")


@dataclass
class Walk:
    tasks: Tasks
    reached: set[str] = field(default_factory=set)

    def follow(
        self, id: str, chain: Chain, variables: TaskVariables, above: tuple[str, ...], open_files: dict[str, Any]
    ) -> None:
        """Draw a task and those after it. `above` are the tasks that led here."""
        while id and id in self.tasks and id not in above:
            chain.count_step()
            self.reached.add(id)
            above = (*above, id)
            task = WorkflowTask(id, self.tasks[id], chain, variables, dict(open_files))
            _perform(task)
            try:
                self._go_down(task, above)
            except NotCarried as advice:
                self.reached.update(family := family_of(id, self.tasks))
                chain.placeholder(f"the children of {id}", str(advice), family)
            id = task.text("next_task", "")
        if id in above:
            chain.placeholder(f"the task {id}", "It comes round again, without end: use Repeat While.")
        elif id:
            chain.placeholder(f"the task {id}", f"There is no such task.{did_you_mean(id, self.tasks)}")

    def _go_down(self, task: WorkflowTask, above: tuple[str, ...]) -> None:
        unit, listed = as_text(task.children.get("unit_task") or ""), listed_in(task.written)
        written = as_text(task.children.get("handler")).strip()
        handler = own_class(written, "taskhandler", HANDLERS)
        if task.has("sub_task_list") and not (unit or listed):
            raise Miswritten('Its "sub_task_list" needs a "list" or a "unit_task"')
        if written and not handler:
            advice = "give the records with a source, then use a Loop"
            raise NotCarried(f"Its handler {written} is not one of bingdog's own: {advice}.")
        if unit and handler not in RECORD_HANDLERS:
            raise NotCarried("Nothing gives records to its unit_task. Use a source, then a Loop.")
        if handler and task.has("dist_file"):
            task.hold_open()

        def each_round(chain: Chain, variables: TaskVariables) -> None:
            self.follow(unit, chain, variables, above, task.open_files)

        if unit:
            for_each_record(task, handler, family_of(task.id, self.tasks), each_round)
        for id in listed:
            self.follow(id, task.chain, task.variables.for_child(), above, task.open_files)
        if listed:
            task.note("its children run in turn, and an error in one stops the run.")


def _perform(task: WorkflowTask) -> None:
    written = task.text("class_name", "").strip()
    name = own_class(written, "task", TASKS)
    try:
        if not isinstance(parameters := task.written.get("parameters") or {}, dict):
            raise Miswritten('Its "parameters" must be an object')
        task.variables.own.update({key: Constant(value) for key, value in parameters.items()})
        if parameters:
            listed = ", ".join(f"{key} = {shorten(value)}" for key, value in parameters.items())
            task.note(f"its parameters are written into the nodes that use them: {listed}.")
        if not name:
            raise NotCarried("This is not one of bingdog's own classes: write it in a Python node.")
        TASKS[name](task)
        for key in sorted(task.written.keys() - KEYS):
            task.note(f'"{key}" means nothing to {name}, and is left out.')
    except NotCarried as advice:
        task.chain.placeholder(f"{task.id} ({name or written or 'no class'})", str(advice), task.written)
        task.store(Held(task.new_field()))
