"""Cron and systemd, which run the flow's own file on this machine, with its state and its trust."""

import os
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from pipeloom.engine.flow.model import Flow
from pipeloom.exporting.exported import ExportedFlow, Package, filled, refuse
from pipeloom.exporting.timing import calendar_lines, cron_line, times_of

TIMES_COMPARED = 800


def to_cron(exported: ExportedFlow) -> Package:
    folder, main = exported.places(f"{exported.slug}.cron")
    flow = exported.scheduled
    line = cron_line(flow)
    if flow.timezone and not _keeps_local_time(flow):
        raise refuse(f"cron keeps this machine's time, which is not that of {flow.timezone}. Export to systemd instead")
    words = _command(exported, folder)
    if variables := _environment():
        words = ["env", *variables, *words]
    start = ["cd", os.getcwd()] if exported.typed_here else []
    if any("\n" in word or "\r" in word for word in start + words):
        raise refuse("a cron line cannot hold a line break, but a path or an input has one")
    command = " && ".join(" ".join(map(_cron_word, each)) for each in (start, words) if each)
    comments = [f"Pipeloom: {exported.slug}"]
    if exported.variables:
        secrets = _secrets_file(exported)
        command = f"set -a; . ~/{secrets}; {command}"
        comments.append(f"Set in ~/{secrets}: {', '.join(exported.variables)}")
    exported.notes.append("Add the line to your table with `crontab -e`.")
    text = "".join(f"# {comment}\n" for comment in comments) + f"{line} {command} >/dev/null\n"
    return Package({main: os.fsencode(text)}, exported.notes)


def to_systemd(exported: ExportedFlow) -> Package:
    folder, main = exported.places(f"{exported.slug}.service")
    service, timer = main.with_suffix(".service"), main.with_suffix(".timer")
    calendar = "\n".join(f"OnCalendar={line}" for line in calendar_lines(exported.scheduled))
    lines = [f"Environment={_unit_word(each)}\n" for each in _environment()]
    if exported.variables:
        lines.append(f"# Set in this file: {', '.join(exported.variables)}\n")
        lines.append(f"EnvironmentFile=%h/{_secrets_file(exported)}\n")
    if exported.typed_here:
        if not os.getcwd().isprintable():
            raise refuse("a unit cannot name the current folder, which has a line break: give the input's full path")
        # This setting takes no quotes. The slash keeps a last space or backslash from counting as syntax.
        lines.append(f"WorkingDirectory={os.getcwd().replace('%', '%%')}/\n")
    program, *arguments = map(_unit_word, _command(exported, folder))
    command = " ".join([program, *(each.replace("$", "$$") for each in arguments)])
    title = exported.title.replace("%", "%%").rstrip("\\ ")
    exported.notes.append(
        f"Put {service.name} and {timer.name} in ~/.config/systemd/user/, and run "
        f"`systemctl --user enable --now {shlex.quote(timer.name)}`. `loginctl enable-linger` keeps it on after logout."
    )
    files = {
        service: filled("unit.service", title=title, environment="".join(lines), command=command),
        timer: filled("unit.timer", title=title, calendar=calendar),
    }
    return Package({path: os.fsencode(text) for path, text in files.items()}, exported.notes)


def _keeps_local_time(flow: Flow) -> bool:
    here = replace(flow, timezone="")
    return list(times_of(flow, TIMES_COMPARED)) == list(times_of(here, TIMES_COMPARED))


def _command(exported: ExportedFlow, folder: Path) -> list[str]:
    if not exported.flow.path:
        raise refuse("a schedule runs the flow's file, so save the flow first")
    # Lasting trust is asked anew at each run, whereas --trust would cover whatever the file is changed to.
    words = [sys.executable, "-P", "-m", "pipeloom", *exported.run_arguments(str(exported.flow.path), trust=False)]
    if exported.lacks_trust:
        exported.notes.append(
            f"It will not run until you trust it: pipeloom trust {shlex.quote(str(exported.flow.path))}"
        )
    if format_ := exported.result_format:
        result = folder / f"{exported.slug}.result.{format_}"
        exported.notes.append(f"Each run replaces {result} with its result.")
        words += ["-f", format_, "-o", str(result)]
    return words


def _environment() -> list[str]:
    """What says where the state and the trust are. A scheduler does not read the shell's profile."""
    names = ["PIPELOOM_HOME"] if os.environ.get("PIPELOOM_HOME") else ["XDG_STATE_HOME", "XDG_CACHE_HOME"]
    return [f"{name}={Path(folder).expanduser().absolute()}" for name in names if (folder := os.environ.get(name))]


def _secrets_file(exported: ExportedFlow) -> str:
    """A scheduled run has no session, and so no keyring."""
    path = f".config/pipeloom/{exported.slug}.env"
    names = ", ".join(exported.variables)
    exported.notes.append(f"Write a line NAME='value' in ~/{path}, readable only by you, for each of: {names}")
    return path


def _cron_word(word: str) -> str:
    # Cron reads % and \ before the shell does. The empty quotes keep a backslash from what follows it.
    return shlex.quote(word).replace("\\", "\\''").replace("%", "\\%")


def _unit_word(word: str) -> str:
    escaped = "".join(f"\\x{ord(each):02x}" if each in '\\"\x7f' or each < " " else each for each in word)
    return f'"{escaped.replace("%", "%%")}"'
