"""Follows a workflow from its start task, through each task's children and on to the next."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from pipeloom.engine.errors import PipeloomError, did_you_mean
from pipeloom.engine.fields import as_text, shorten
from pipeloom.importing.bingdog.tasks import TASKS, WorkflowTask
from pipeloom.importing.bingdog.variables import TaskVariables, values_of
from pipeloom.importing.chain import Chain, Constant, Held, NotCarried, Value, computed, joined
from pipeloom.importing.draft import Draft
from pipeloom.importing.original import Original, SeveralStarts

TABLES = ("CsvReaderTaskHandler", "XlsReaderTaskHandler")
HANDLERS = (*TABLES, "JsonListTaskHandler", "FileWriterTaskHandler")
KEYS = {
    "class_name", "parameters", "next_task", "sub_task_list", "content", "container", "bean", "statement", "text",
    "source_file", "dist_file", "write_mode", "encoding", "data_object", "mapping", "sheet_name", "sheet_index",
    "threading_size",
}  # fmt: skip


def is_workflow(original: Original) -> bool:
    tasks = original.json.values() if isinstance(original.json, dict) else ()
    return any(isinstance(task, dict) and "|" in as_text(task.get("class_name")) for task in tasks)


def convert_workflow(original: Original, draft: Draft) -> None:
    tasks = {id: task for id, task in original.json.items() if id != "class_path"}
    for id, task in tasks.items():
        if not isinstance(task, dict):
            raise PipeloomError(f"the task {shorten(id)} must be an object")
    start, chain, walk = _start(tasks, original.start), Chain(draft), Walk(tasks)
    walk.follow(start, chain.rehearsal(), TaskVariables())
    walk.follow(start, chain, TaskVariables(chain.ask(walk.wanted)))
    chain.finish(gives=False)
    for id in (id for id in tasks if id not in walk.reached):
        draft.changed("", f'the task "{id}" is never reached from "{start}", so it is left out.')
    if "class_path" in original.json:
        draft.changed("", "class_path is left out: a flow imports no code.")


def _children(task: dict[str, Any]) -> dict[str, Any]:
    return children if isinstance(children := task.get("sub_task_list"), dict) else {}


def _listed(task: dict[str, Any]) -> list[str]:
    ids = _children(task).get("list") or []
    return list(map(as_text, ids if isinstance(ids, list) else [ids]))


def _start(tasks: dict[str, dict[str, Any]], chosen: str | None) -> str:
    if chosen:
        if chosen not in tasks:
            raise PipeloomError(f'has no task "{chosen}".{did_you_mean(chosen, tasks)}')
        return chosen
    named = {
        as_text(id)
        for task in tasks.values()
        for id in (task.get("next_task"), _children(task).get("unit_task"), *_listed(task))
    }
    firsts = [id for id in tasks if id not in named]
    if len(firsts) != 1:
        raise SeveralStarts(firsts or list(tasks))
    return firsts[0]


def _built_in(written: Any, module: str) -> str:
    """The class's name if it is bingdog's own, else all that was written."""
    match = re.fullmatch(rf"bingdog\.{module}\|(?:\w+\.)*(\w+)", as_text(written).strip())
    return match[1] if match else as_text(written).strip() + " " * (as_text(written).strip() in (*TASKS, *HANDLERS))


@dataclass
class Walk:
    tasks: dict[str, dict[str, Any]]
    wanted: dict[str, str] = field(default_factory=dict)
    reached: set[str] = field(default_factory=set)

    def follow(
        self,
        id: str,
        chain: Chain,
        variables: TaskVariables,
        above: tuple[str, ...] = (),
        shared: dict[str, Any] | None = None,
    ) -> None:
        while id:
            chain.program.grow()
            if id not in self.tasks or id in above:
                cause = (
                    "It comes round again, without end: use Repeat While." if id in above else "There is no such task."
                )
                chain.placeholder(f"the task {id}", cause + ("" if id in above else did_you_mean(id, self.tasks)), None)
                return
            self.reached.add(id)
            above = (*above, id)
            task = WorkflowTask(id, self.tasks[id], chain, variables, self.wanted, dict(shared or {}))
            self._perform(task)
            try:
                self._go_down(task, above)
            except NotCarried as advice:
                chain.placeholder(f"the children of {id}", str(advice), self._with_children(task))
            id = task.text("next_task", "")

    def _stores(self, task: WorkflowTask) -> bool:
        return any(each.get("container") for each in self._with_children(task).values())

    def _may_read_what_it_writes(self, loop: WorkflowTask) -> bool:
        """A command may read any file, and a name that holds a variable may be any name."""
        tasks = [each for id, each in self._with_children(loop).items() if id != loop.id]
        read, written = (
            {as_text(each[key]).rpartition("/")[2] for each in tasks if each.get(key)}
            for key in ("source_file", "dist_file")
        )
        may_meet = any(one == other or "$" in one + other for one in read for other in written)
        return may_meet or (bool(written) and any(each.get("statement") for each in tasks))

    def _with_children(self, task: WorkflowTask) -> dict[str, Any]:
        kept, waiting = (
            {task.id: task.written},
            [as_text(_children(task.written).get("unit_task")), *_listed(task.written)],
        )
        while waiting:
            if (id := waiting.pop()) in self.tasks and id not in kept:
                kept[id] = each = self.tasks[id]
                waiting += [as_text(each.get("next_task")), as_text(_children(each).get("unit_task")), *_listed(each)]
        self.reached.update(kept)
        return kept

    def _perform(self, task: WorkflowTask) -> None:
        name, draft = _built_in(task.written.get("class_name"), "task"), task.chain.draft
        try:
            if not isinstance(parameters := task.written.get("parameters") or {}, dict):
                raise NotCarried('Its "parameters" must be an object. Mend it, and import the workflow again.')
            task.variables.own.update({key: Constant(value) for key, value in parameters.items()})
            if parameters:
                listed = ", ".join(f"{key} = {shorten(value)}" for key, value in parameters.items())
                draft.changed("", f"{task.id}: its parameters are written into the nodes that use them: {listed}.")
            if name not in TASKS:
                raise NotCarried("This is not one of bingdog's own classes: write it in a Python node.")
            TASKS[name](task)
            for key in sorted(task.written.keys() - KEYS):
                draft.changed("", f'{task.id}: "{key}" means nothing to {name}, and is left out.')
        except NotCarried as advice:
            task.chain.placeholder(f"{task.id} ({name.strip() or 'no class'})", str(advice), task.written)
            task.store(Held(task.new_field()))

    def _go_down(self, task: WorkflowTask, above: tuple[str, ...]) -> None:
        children = _children(task.written)
        if task.has("sub_task_list") and not (children.get("list") or children.get("unit_task")):
            raise NotCarried(
                'Its "sub_task_list" needs a "list" or a "unit_task". Mend it, and import the workflow again.'
            )
        handler = _built_in(children.get("handler"), "taskhandler")
        if handler and handler not in HANDLERS:
            raise NotCarried(
                f"Its handler {handler} is not one of bingdog's own: give the records with a source, then use a Loop."
            )
        if children.get("unit_task") and handler not in HANDLERS[:3]:
            raise NotCarried("Nothing gives records to its unit_task. Use a source, then a Loop.")
        if handler and task.has("dist_file"):
            settings = task.writing()
            if not settings["append"]:
                task.write(settings, "")
            task.shared[repr(settings["path"])] = {**settings, "append": True}
        if children.get("unit_task"):
            self._for_each(task, handler, above)
        for id in _listed(task.written):
            self.follow(id, task.chain, task.variables.for_child(), above, task.shared)
        if _listed(task.written):
            task.chain.draft.changed("", f"{task.id}: its children run in turn, and an error in one stops the run.")

    def _for_each(self, task: WorkflowTask, handler: str, above: tuple[str, ...]) -> None:
        children, variables, chain = _children(task.written), task.variables, task.chain
        name = as_text(children.get("unit_param_key")) or "record"
        record = Held(chain.new_field(name), "row" if handler in TABLES else "any")
        table = self._table(task, handler) if handler in TABLES else None
        records = None if table else chain.held(task.variable("content", "list"), "records")
        live = variables.live()
        # A round works on copies, so that what it sets is seen to be its own.
        inner = replace(variables.for_child(), container=dict(variables.container), outer=())
        inner.maps = {map: dict(entries) for map, entries in variables.maps.items()}
        inner.own[name] = record

        def rows(chain: Chain) -> str:
            assert table
            chain.begin("read_table", table)
            chain.add("skip", {"count": 1}, label="Skip the header")
            chain.add(
                "build_item",
                {"fields": [{"name": record.field, "value": computed("this")}]},
                name=name,
                label=f"Row as {name}",
            )
            return record.field

        def each_round(body: Chain) -> bool:
            self.follow(as_text(children["unit_task"]), body, inner, above, task.shared)
            if body.has_written and self._may_read_what_it_writes(task):
                chain.draft.changed(
                    "",
                    f"{task.id}: a record may not see what an earlier one wrote to a file, which takes effect when "
                    "the Loop ends. If it must, run the flow once for each record.",
                )
            return inner.container != variables.container

        def rounds(chain: Chain) -> str | None:
            if source := records or (Held(chain.gather("rows", rows)) if live else None):
                chain.spread(source, record.field, live)
            else:
                rows(chain)
            threads = as_text(children.get("threading_size") or task.written.get("threading_size"))
            flow = chain.sub_flow(task.id, each_round, f"For each {name}")
            settings = {"flow": flow, "one_at_a_time": threads in ("", "0", "1"), "on_error": "skip"}
            task.add("loop", settings, chain.add)
            return None

        task.outside(reads_item=not table)
        results = None
        if live or not table or chain.draft.within or self._stores(task):
            results = chain.gather(task.id, rounds)
        else:
            rounds(chain)
        chain.wrote(ends_item=not results)
        self._hand_back(task, inner, results)

    def _hand_back(self, task: WorkflowTask, inner: TaskVariables, results: str | None) -> None:
        """What the last round left in the container."""
        variables = task.variables
        changed: dict[str, Value] = {
            key: value for key, value in inner.container.items() if variables.container.get(key) != value
        }
        if any(key in variables.container for key in changed) or any(
            inner.maps[map] != entries for map, entries in variables.maps.items()
        ):
            task.chain.draft.lost(
                "", f"{task.id}: a round does not see what earlier rounds put in the container or a map. Use Group."
            )
        for key, value in changed.items():
            if isinstance(value, Held):
                last = computed(f"({results} | last).{value.field}")
                task.chain.put({(to := task.chain.new_field(key)): last})
                value = Held(to, value.kind)
            variables.container[key] = value

    def _table(self, task: WorkflowTask, handler: str) -> dict[str, Any]:
        settings = {"source": task.path("source_file"), "header_row": 0}
        if handler == "CsvReaderTaskHandler":
            return {**settings, "separator": ","}
        if task.has("sheet_name"):
            return {**settings, "sheet": joined(values_of(task.pieces("sheet_name")))}
        if not re.fullmatch(r"[0-9]{1,9}", index := task.text("sheet_index", "0")):
            raise NotCarried('Its "sheet_index" must be a number. Mend it, and import the workflow again.')
        return {**settings, "sheet": str(int(index) + 1)}
