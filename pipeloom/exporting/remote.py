"""GitHub Actions and Docker, which get a copy of the flow, its files and Pipeloom."""

import json
import os
import shlex
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

from pipeloom.engine.checking.step import Step
from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.declaring.shapes import Role
from pipeloom.engine.extras import libraries_of
from pipeloom.engine.flow.file import SUFFIX, dump_flow
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.flow.schedule import secrets_in, zone_of
from pipeloom.engine.services.secrets import variable_for
from pipeloom.exporting.exported import ExportedFlow, Package, filled, refuse
from pipeloom.exporting.luggage import luggage_of
from pipeloom.exporting.timing import cron_line, times_of
from pipeloom.exporting.wheel import own_wheel

SHORTEST_GAP = timedelta(minutes=5)
LONGEST_GAP = timedelta(days=5)
"""GitHub drops a cache that was not used for a week."""
REFRESH = "23 4 */3 * *"
SYSTEM_PARTS = {
    "browser": "RUN apt-get update && apt-get install -y --no-install-recommends chromium"
    " && rm -r /var/lib/apt/lists/*\n"
}
"""What an image lacks for each extra. GitHub's machines come with it."""


def to_github(exported: ExportedFlow) -> Package:
    folder, main = exported.places(f".github/workflows/{exported.slug}.yml")
    flow = exported.scheduled
    timing = f"    - cron: {_yaml(cron_line(flow))}\n"
    if (zone := str(zone_of(flow))) not in ("UTC", "Etc/UTC"):
        timing += f"      timezone: {_yaml(zone)}\n"
    gaps = [later - earlier for earlier, later in pairwise(times_of(flow, 100))]
    if min(gaps) < SHORTEST_GAP:
        raise refuse("GitHub runs a workflow at most every 5 minutes: choose a slower schedule")
    only_when_due = ""
    if max(gaps) > LONGEST_GAP:
        timing += f'    - cron: "{REFRESH}" # only reads the state, which GitHub drops after an idle week\n'
        only_when_due = f"        if: github.event.schedule != '{REFRESH}'\n"
    path, files = _bundle(exported, exported.carried)
    command = ["pipeloom", *exported.run_arguments(f"./{path}", trust=exported.is_trusted)]
    format_ = exported.result_format
    command += ["-f", format_, "-o", f"../_site/{exported.slug}.{format_}"] if format_ else []
    text = filled(
        "workflow.yml",
        title=_yaml(exported.title.replace("${{", "$ {{")),
        slug=exported.slug,
        timing=timing,
        only_when_due=only_when_due,
        # The log of a public repository is public, so no items are printed.
        command=_yaml(f"{shlex.join(command)} >/dev/null || test $? -eq 3".replace("${{", "$''{{")),
        secrets="".join(f"          {name}: ${{{{ secrets.{name} }}}}\n" for name in exported.variables),
        publishing=filled("pages.yml") if format_ else "",
    )
    exported.notes.append("Commit these files to the default branch of a repository.")
    if format_:
        exported.notes.append(
            f"Under Settings, Pages, choose GitHub Actions as the source. The result, {exported.slug}.{format_}, "
            "is then public, and takes the place of the repository's site."
        )
    if exported.variables:
        exported.notes.append(f"Add these repository secrets: {', '.join(exported.variables)}")
    return Package({main: text.encode(), **_below(folder / exported.slug, files)}, exported.notes)


def to_docker(exported: ExportedFlow) -> Package:
    folder, main = exported.places("Dockerfile")
    flow = replace(exported.carried, schedule=exported.terms.schedule or exported.flow.schedule)
    if flow.schedule:  # a container's own zone is UTC
        next(times_of(flow, 1))
        flow = replace(flow, timezone=str(zone_of(flow)))
    path, files = _bundle(exported, flow)
    variables = exported.variables
    if exported.terms.inputs or (exported.may(May.EFFECTS) and not flow.schedule):
        if flow.schedule:
            raise refuse("a schedule runs a flow with its inputs' defaults: set those, and export without -i")
        command, options = exported.run_arguments(f"./{path}", trust=exported.is_trusted), "--rm"
        exported.notes.append("The container runs the flow once. With a schedule, it would stay and keep that.")
    else:
        command = ["serve", f"./{path}", "--host", "0.0.0.0", *["--trust"] * exported.is_trusted]
        variables = [*sorted({*variables, *map(variable_for, secrets_in(flow.notify))}), "PIPELOOM_TOKEN"]
        options = "-d -p 8765:8765"
        exported.notes.append(
            f"The container serves /{exported.slug}.rss to readers who give the token in PIPELOOM_TOKEN."
        )
    run = " ".join(
        [f"docker run {options} -v {exported.slug}-state:/state", *(f"-e {name}" for name in variables), exported.slug]
    )
    exported.notes.append(f"Build it with `docker build -t {exported.slug} .`, and start it with `{run}`.")
    system = "".join({SYSTEM_PARTS.get(step.type.extra, "") for step in exported.steps})
    text = filled("Dockerfile.txt", slug=exported.slug, run=run, system=system, command=json.dumps(command))
    return Package({main: text.encode(), **_below(folder / exported.slug, files)}, exported.notes)


def _bundle(exported: ExportedFlow, flow: Flow) -> tuple[str, dict[Path, bytes]]:
    """The flow's path among the files, and the files."""
    luggage = luggage_of(exported)
    path = "flow" / luggage.folder / f"{exported.slug}{SUFFIX}"
    if luggage.folder / path.name in luggage.files:
        raise refuse(f"the flow and a file that it uses would both be called {path.name}: rename one")
    files = {path: dump_flow(flow).encode(errors="backslashreplace"), **_below(Path("flow"), luggage.files)}
    source = " ".join(exported.terms.source.split())
    if not source or os.path.isfile(source):
        name, body = (Path(source).name, Path(source).read_bytes()) if source else own_wheel()
        source, files[Path(name)] = f"./{name}", body
    files[Path("requirements.txt")] = "".join(f"{line}\n" for line in [source, *_libraries(exported)]).encode()
    plug_ins = sorted({step.type.name for step in exported.steps if _is_of_a_plug_in(step)})
    if plug_ins:
        exported.notes.append(f"Add the plug-ins that give these nodes to requirements.txt: {', '.join(plug_ins)}.")
    if exported.lacks_trust:
        exported.notes.append("You have not trusted the flow, so the copy will not run. Trust it, and export it again.")
    if exported.may(May.REMEMBER):
        exported.notes.append(
            "What the flow has seen on this machine stays here, so its first run there is a first run."
        )
    if exported.may(May.WRITE):
        exported.notes.append("Files that the flow writes are not kept there.")
    return path.as_posix(), files


def _is_of_a_plug_in(step: Step) -> bool:
    return not step.type.function.__module__.startswith("pipeloom.")


def _libraries(exported: ExportedFlow) -> list[str]:
    """The optional ones that the flow needs. A database that only the run will name may need either driver."""
    found = {library for step in exported.steps if step.type.extra for library in libraries_of(step.type.extra)}
    for use in (use for step in exported.steps for use in step.uses if use.shape.role is Role.DATABASE):
        scheme = str(getattr(use.value, "text", use.value)).partition(":")[0]
        is_open = not isinstance(use.value, str) and not scheme.replace("+", "").isalnum()
        if is_open or scheme.startswith(("mysql", "mariadb")):
            found.update(libraries_of("mysql"))
        if is_open or scheme.startswith("postgres"):
            found.add("psycopg[binary]")
    return sorted(found)


def _below(folder: Path, files: dict[Path, bytes]) -> dict[Path, bytes]:
    return {folder / name: body for name, body in files.items()}


def _yaml(text: str) -> str:
    """A quoted scalar. JSON's would spell a rare character as two halves, which YAML refuses."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    plain = (each if each.isprintable() else f"\\U{ord(each):08x}" for each in escaped)
    return f'"{"".join(plain)}"'
