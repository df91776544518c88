"""What can go wrong, and how it is told to the user."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pipeloom.engine.addresses import without_passwords

Severity = Literal["error", "partial", "warning", "note"]


@dataclass(frozen=True)
class Problem:
    """One thing to tell the user. An error stops the run; `partial` marks a source or item that was lost."""

    message: str
    node: str = ""
    setting: str = ""
    item: str = ""
    severity: Severity = "error"
    unfinished: bool = False
    """Whether the `setting` is only still empty or, with none, an input still has no wire."""
    routine: bool = False
    """Whether it is a note that every dry run of such a node gives, and so calls for no attention."""

    def __post_init__(self) -> None:
        for name in ("message", "item"):
            object.__setattr__(self, name, without_passwords(getattr(self, name)))

    def __str__(self) -> str:
        place = ".".join(filter(None, (self.node, self.setting)))
        return ": ".join(filter(None, (place, self.item, self.message)))


class PipeloomError(Exception):
    """The root of every error meant for users: its text is shown as it stands, with no traceback."""

    def __init__(self, message: str, setting: str = "") -> None:
        super().__init__(message)
        self.setting = setting


class InvalidFlow(PipeloomError):
    """The flow cannot run as it stands. Nothing ran."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


class TrustNeeded(PipeloomError):
    """The flow would do something that the user has not agreed to."""


class Unreachable(PipeloomError):
    """A source could not be had. The run goes on, as a partial one, if another source of the same stream answers."""

    def __init__(self, message: str, setting: str = "", status: int | None = None) -> None:
        super().__init__(message, setting)
        self.status = status
        """What the server answered, if it did."""


class NothingFound(PipeloomError):
    """A source answered, but without what was sought. If no other item of the node succeeds, the run stops."""


class RunFailed(PipeloomError):
    """A node failed and the run stopped."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(str(problem))
        self.problem = problem


class NoAnswer(RunFailed):
    """A stream whose every source was unreachable. Where it meets a stream that has an answer, the run goes on."""


class Cancelled(BaseException):
    """The run was told to stop. Like KeyboardInterrupt, it passes every `except Exception`."""


def explain(error: BaseException) -> str:
    """The cause of any exception, in one line."""
    if isinstance(error, PipeloomError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"{type(error).__name__}: {error}"


def problem_of(error: BaseException) -> Problem:
    return error.problem if isinstance(error, RunFailed) else Problem(explain(error))


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` was most likely meant to be."""
    from difflib import get_close_matches

    spellings = {name.casefold(): name for name in known}
    close = get_close_matches(word.casefold(), spellings, n=1, cutoff=0.6)
    return spellings[close[0]] if close else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about an unknown name: the nearest name, else the few there are."""
    names = list(known)
    if match := nearest(word, names):
        return f' Did you mean "{match}"?'
    return f" There are: {', '.join(names)}." if 0 < len(names) <= 16 else ""
