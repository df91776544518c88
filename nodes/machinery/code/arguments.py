"""Keeps data in a command from becoming its program, its script or one of its options."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PureWindowsPath

from pipeloom.engine import PipeloomError, Problem, Template, Use, shorten

INTERPRETER = re.compile(
    r"(a|ba|da|z|k|mk|c|tc|fi)?sh|py(thon|py)?w?[\d.]*|perl|ruby|node(js)?|deno|bun|php|lua|rscript|osascript"
    r"|[gmn]?awk|g?sed|su|flock"
)
WRAPPER = re.compile(r"env|sudo|doas|timeout|nice|ionice|nohup|setsid|stdbuf|time|xargs|busybox|uvx|npx")
"""Runs the program that follows."""
JOINER = re.compile(r"cmd|powershell|pwsh|ssh|watch|parallel|.*\.(bat|cmd)")
"""Hands all its arguments to a shell."""
SCRIPT_OPTION = re.compile(r"-[a-zA-Z]*[ceE]|--(command|eval|expression|print|source)")
NOT_AN_OPERAND = re.compile(r"[-+]|[\d.]+\w?$|\w+=\S*$")
ADVICE = 'Give the value as an argument after it instead: ["sh", "-c", "echo \\"$1\\"", "--", VALUE]'


def _is_written(use: Use) -> bool:
    return isinstance(use.value, str)


def _start(use: Use) -> str:
    """As much of an argument's start as the flow itself wrote."""
    if isinstance(use.value, Template):
        return re.split(r"\{[{%#]", use.value.text)[0]
    return use.value if _is_written(use) else ""


def _is_operand(text: str, previous: str) -> bool:
    if SCRIPT_OPTION.fullmatch(previous):
        return not re.fullmatch(r"[-+]+\w*", text)
    return not NOT_AN_OPERAND.match(text) and previous not in ("-o", "-O", "-F", "-W", "-X")


def code_from_data(uses: Sequence[Use]) -> Iterator[Problem]:
    """Knows the usual interpreters. What any other program makes of its arguments is for the user to trust."""
    arguments = [use for use in uses if use.path.partition(".")[0] == "command"]
    wants = "program"  # what the next argument that is no option will be taken for
    interpreted = joined = False
    previous = ""
    for place, use in enumerate(arguments):
        start = _start(use)
        if not _is_written(use):
            if wants == "program" and not (place and re.match(r"\w+=", start)):
                yield Problem("the program must be written in the flow, not come from data", setting=use.path)
            elif joined:
                yield Problem("this program would run the value as code: pass it by `stdin`", setting=use.path)
            elif (wants == "script" and previous != "-v") or (
                interpreted and (SCRIPT_OPTION.fullmatch(previous) or SCRIPT_OPTION.match(start))
            ):
                yield Problem(f"a value in the script would be run as code. {ADVICE}", setting=use.path)
        else:
            name = PureWindowsPath(start).name.lower().removesuffix(".exe")
            interpreted |= bool(INTERPRETER.fullmatch(name))
            if wants == "program" and (not place or not NOT_AN_OPERAND.match(start)):
                joined = bool(JOINER.fullmatch(name))
                wants = "script" if interpreted else "program" if WRAPPER.fullmatch(name) else ""
            elif interpreted and SCRIPT_OPTION.fullmatch(start):
                wants = "script"
            elif _is_operand(start, previous):
                wants = ""
        previous = start if _is_written(use) else ""
    for use in uses if wants == "script" else ():
        if use.path == "stdin" and use.value is not None and not _is_written(use):
            yield Problem(f"with no script given, this text would be run as code. {ADVICE}", setting="stdin")


def refuse_options(command: Sequence[str], uses: Sequence[Use]) -> None:
    arguments = (use for use in uses if use.path.startswith("command."))
    for text, use in zip(command, arguments, strict=True):
        if _is_written(use) and text == "--":
            return
        if text.startswith("-") and not _start(use):
            advice = 'Put the argument "--" before it, or start the template with "./" or "--name=".'
            raise PipeloomError(f"{shorten(text)} would be taken for an option. {advice}", use.path)
