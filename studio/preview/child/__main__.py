"""The child process: runs the flows that the studio sends, and answers for their items."""

import gc
import os
import pickle
import sys
from collections.abc import Callable, Hashable
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock, Thread

import pipeloom.nodes  # noqa: F401  (fills the library)
from pipeloom.engine.errors import Cancelled, explain
from pipeloom.studio.preview.child.job import ChildJob
from pipeloom.studio.preview.child.sources import SourceReading
from pipeloom.studio.preview.messages import LENGTH, Answer, Question, Start, framed

SECONDS_TO_CLEAN_UP = 2
OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""A recording keeps nearly all that a run makes, so at Python's usual rate most of the time goes to looking at it."""


def _answer(job: ChildJob | None, question: Question, send: Callable[[object], None]) -> None:
    try:
        if not (job and job.start.revision == question.revision):
            raise Cancelled
        send(Answer(question.serial, question.function(job, *question.arguments)))
    except Cancelled:
        send(Answer(question.serial, error="The flow has changed meanwhile."))
    except Exception as error:
        send(Answer(question.serial, error=explain(error)))


def collect_seldom() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS, 3, 3)


def serve() -> None:
    """Until the studio closes our input."""
    # The pipes move aside, so that a node that prints or reads "-" cannot touch the messages.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    lock = Lock()
    collect_seldom()

    def send(message: object) -> None:
        with lock, suppress(OSError):  # the studio has gone, which the loop below is about to see
            replies.write(framed(message))
            replies.flush()

    jobs: SimpleQueue[ChildJob | None] = SimpleQueue()

    def work() -> None:
        while waiting := jobs.get():
            waiting.work()

    worker = Thread(target=work, daemon=True)
    worker.start()
    readings: dict[Hashable, SourceReading] = {}
    job: ChildJob | None = None
    while header := requests.read(LENGTH.size):
        message = pickle.loads(requests.read(*LENGTH.unpack(header)))
        if isinstance(message, Question):
            Thread(target=_answer, args=(job, message, send), daemon=True).start()
            continue
        if job:
            job.stop()
        if isinstance(message, Start):
            if message.refetch or (job and job.start.trusted != message.trusted):
                readings = {}
            jobs.put(job := ChildJob(message, readings, send))
    if job:
        job.stop()
    jobs.put(None)
    worker.join(SECONDS_TO_CLEAN_UP)
    sys.stderr.flush()
    os._exit(0)  # a stuck pool thread must not keep the process alive


if __name__ == "__main__":
    serve()
