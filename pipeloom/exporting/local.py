"""Cron and systemd, which run the flow's own file on this machine, with its state and its trust."""

import os
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from pipeloom.engine.flow.model import Flow
from pipeloom.exporting.job import Export, Job, filled, refuse
from pipeloom.exporting.timing import calendar_lines, cron_line, times_of

TIMES_COMPARED = 800


def to_cron(job: Job) -> Export:
    folder, main = job.places(f"{job.slug}.cron")
    flow = job.scheduled
    line = cron_line(flow)
    if flow.timezone and not _keeps_local_time(flow):
        raise refuse(f"cron keeps this machine's time, which is not that of {flow.timezone}. Export to systemd instead")
    words = ["env", *_environment(), *_command(job, folder)] if _environment() else _command(job, folder)
    if any("\n" in word or "\r" in word for word in words):
        raise refuse("a cron line cannot hold a line break, but a path or an input has one")
    # Cron reads % and \ before the shell does. The empty quotes keep a backslash from what follows it.
    command = " ".join(shlex.quote(word).replace("\\", "\\''").replace("%", "\\%") for word in words)
    comments = [f"Pipeloom: {job.slug}"]
    if job.variables:
        command = f"set -a; . ~/{_secrets_file(job)}; {command}"
        comments.append(f"Set in ~/{_secrets_file(job)}: {', '.join(job.variables)}")
    job.notes.append("Add the line to your table with `crontab -e`.")
    text = "".join(f"# {comment}\n" for comment in comments) + f"{line} {command} >/dev/null\n"
    return Export({main: os.fsencode(text)}, job.notes)


def to_systemd(job: Job) -> Export:
    folder, main = job.places(f"{job.slug}.service")
    service, timer = main.with_suffix(".service"), main.with_suffix(".timer")
    calendar = "\n".join(f"OnCalendar={line}" for line in calendar_lines(job.scheduled))
    lines = [f"Environment={_unit_word(each)}\n" for each in _environment()]
    if job.variables:
        lines.append(f"# Set in this file: {', '.join(job.variables)}\nEnvironmentFile=%h/{_secrets_file(job)}\n")
    program, *arguments = map(_unit_word, _command(job, folder))
    command = " ".join([program, *(each.replace("$", "$$") for each in arguments)])
    title = job.title.replace("%", "%%").rstrip("\\ ")
    job.notes.append(
        f"Put {service.name} and {timer.name} in ~/.config/systemd/user/, and run "
        f"`systemctl --user enable --now {shlex.quote(timer.name)}`. `loginctl enable-linger` keeps it on after logout."
    )
    files = {
        service: filled("unit.service", title=title, environment="".join(lines), command=command),
        timer: filled("unit.timer", title=title, calendar=calendar),
    }
    return Export({path: os.fsencode(text) for path, text in files.items()}, job.notes)


def _keeps_local_time(flow: Flow) -> bool:
    here = replace(flow, timezone="")
    return list(times_of(flow, TIMES_COMPARED)) == list(times_of(here, TIMES_COMPARED))


def _command(job: Job, folder: Path) -> list[str]:
    if not job.flow.path:
        raise refuse("a schedule runs the flow's file, so save the flow first")
    # Lasting trust is asked anew at each run, whereas --trust would cover whatever the file is changed to.
    words = [sys.executable, "-P", "-m", "pipeloom", *job.run_arguments(str(job.flow.path), trust=False)]
    if job.lacks_trust:
        job.notes.append(f"It will not run until you trust it: pipeloom trust {shlex.quote(str(job.flow.path))}")
    if format_ := job.result_format:
        result = folder / f"{job.slug}.result.{format_}"
        job.notes.append(f"Each run replaces {result} with its result.")
        words += ["-f", format_, "-o", str(result)]
    return words


def _environment() -> list[str]:
    """What says where the state and the trust are. A scheduler does not read the shell's profile."""
    names = ["PIPELOOM_HOME"] if os.environ.get("PIPELOOM_HOME") else ["XDG_STATE_HOME", "XDG_CACHE_HOME"]
    return [f"{name}={Path(folder).expanduser().absolute()}" for name in names if (folder := os.environ.get(name))]


def _secrets_file(job: Job) -> str:
    """A scheduled run has no session, and so no keyring."""
    path = f".config/pipeloom/{job.slug}.env"
    note = f"Write a line NAME='value' in ~/{path}, readable only by you, for each of: {', '.join(job.variables)}"
    job.notes += [note] * (note not in job.notes)
    return path


def _unit_word(word: str) -> str:
    escaped = "".join(f"\\x{ord(each):02x}" if each in '\\"\x7f' or each < " " else each for each in word)
    return f'"{escaped.replace("%", "%%")}"'
