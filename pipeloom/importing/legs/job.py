"""Draws a whole job, and the jobs that it queues."""

from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

from pipeloom.engine import PipeloomError
from pipeloom.importing.chain import Chain, NotCarried
from pipeloom.importing.draft import Draft
from pipeloom.importing.legs import browsing, control, effects, texts
from pipeloom.importing.legs.calling import ActionCall, JobScope, LegsAction, LegsJob, Queued, Room, fixed, fixed_texts
from pipeloom.importing.legs.steps import JobStep, steps_in
from pipeloom.importing.original import Original, read_json
from pipeloom.importing.values import Constant, Held, Value, field_rows, roots


def is_job(original: Original) -> bool:
    """A list of records may have a field called "action" too."""
    return any(
        step.action in ACTIONS or (step.action.isupper() and " " not in step.action and "/" in step.written["action"])
        for step in steps_in(original.json)
    )


def convert_job(original: Original, draft: Draft) -> None:
    _draw(Chain(draft), steps_in(original.json), (original.path.stem,))


def _draw(chain: Chain, steps: list[JobStep], files: tuple[str, ...], given: Iterable[str] = ()) -> None:
    job, is_queued = LegsJob(ACTIONS, files), len(files) > 1

    def rehearse(chain: Chain) -> None:
        JobScope(job, chain, {name: chain.input(name) for name in given}, room=Room.ANY).run(steps)

    result = JobScope(job, chain, chain.ask(rehearse), room=Room.ANY, gives=not is_queued).run(steps)
    gives = result not in (None, Constant(None)) and not is_queued
    if gives:
        chain.begin("build_item", field_rows({"value": result}), name="result", label="Result")
    chain.finish(gives=gives)


def add_job(call: ActionCall, name: Value, description: Value, labels: Value, keys: Value) -> Value:
    file, given, job = fixed(name, "name", str), call.keyed(keys), call.scope.job
    settings: dict[str, Any] = {"labels": fixed_texts(labels, "list of labels")}
    queued = call.chain
    if file != job.files[-1]:
        queued = Chain(call.chain.draft.inner(call.chain.draft.id_for(file), file))
        queued.draft.description = str(description.value) if isinstance(description, Constant) else ""
        _draw(queued, _queued_steps(call, file), (*job.files, file), given)
        settings["flow"] = queued.draft.flow()
    inputs = queued.program.inputs
    settings["inputs"] = {inputs[key].field: value for key, value in given.items() if key in inputs}

    def queue(call: ActionCall) -> Value:
        to = call.chain.new_field(call.step.yields) if call.step.yields or call.step.transform else None
        call.chain.add("queue_flow", {**settings, "to": to}, name=file)
        call.chain.note("queued jobs are run by `pipeloom worker`.")
        return Held(to, "text") if to else Constant(None)

    if isinstance(id := queue(call), Held):
        call.scope.job.queued[id] = Queued(queue, roots(given.values()))
    return id


def _queued_steps(call: ActionCall, file: str) -> list[JobStep]:
    if file in call.scope.job.files:
        raise NotCarried(f"It queues {file}, which queues this job. Make one flow of the two, which can queue itself.")
    try:
        if PurePath(file).name != file or not file.isprintable():
            raise PipeloomError("is not a file's name")
        return steps_in(read_json(call.chain.draft.origin / f"{file}.json"))
    except PipeloomError as error:
        advice = "Put it beside this job and import again, or use Queue Flow."
        raise NotCarried(f"The job that it queues cannot be read ({file}.json: {error}). {advice}") from None


def queue(call: ActionCall, job_id: Value) -> None:
    if not (isinstance(job_id, Held) and job_id in call.scope.job.queued):
        raise NotCarried("The job of this id is in legs' own store. Import that job, and use Queue Flow.")
    call.scope.job.queued[job_id].again(call)


def plan(call: ActionCall, cron: Value, job_id: Value) -> None:
    draft, job = call.chain.draft, call.scope.job
    is_own = isinstance(job_id, Held) and job_id in job.queued
    if not is_own or draft.within or draft.schedule or call.chain.program.inputs:
        raise NotCarried("Import the job that it plans, and give that flow this schedule.")
    draft.schedule = fixed(cron, "schedule", str)
    call.chain.note("the schedule is this whole flow's, which queues the job each time. `pipeloom serve` keeps it.")


def queue_all(call: ActionCall) -> None:
    advice = "`pipeloom serve --queue` queues every flow that has a schedule, so no job has to."
    call.chain.add("log", {"message": advice})
    call.chain.note(advice)


ACTIONS: dict[str, LegsAction] = {
    **texts.ACTIONS,
    **control.ACTIONS,
    **effects.ACTIONS,
    **browsing.ACTIONS,
    "ADD_JOB": add_job,
    "QUEUE": queue,
    "PLAN": plan,
    "QUEUE_ALL": queue_all,
}
