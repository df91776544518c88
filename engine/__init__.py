"""What a flow is and how it runs. The names here are all that a node needs, built-in or plug-in."""

from pipeloom.engine.declaring import node
from pipeloom.engine.declaring.node_type import (
    ARRANGE,
    CHANGE,
    CODE,
    CONTROL,
    EXTRACT,
    INPUTS,
    OUTPUTS,
    SOURCES,
    TEXT,
    VALUES,
    Batches,
    Group,
    May,
    Route,
)
from pipeloom.engine.declaring.shapes import (
    NO_VALUES,
    AnyField,
    Argument,
    Code,
    Database,
    Destination,
    Endpoint,
    PerItem,
    Setting,
    Source,
    SubFlow,
)
from pipeloom.engine.errors import PipeloomError, Problem, Unreachable
from pipeloom.engine.fields import Field, as_text
from pipeloom.engine.items import Item, Stream, inherit
from pipeloom.engine.running.context import Context
from pipeloom.engine.running.novelty import Novelty
from pipeloom.engine.services.document import Document
from pipeloom.engine.services.request import PLAIN_HTTP, Http, HttpOptions, Request, Timeout

__all__ = [
    "ARRANGE",
    "CHANGE",
    "CODE",
    "CONTROL",
    "EXTRACT",
    "INPUTS",
    "NO_VALUES",
    "OUTPUTS",
    "PLAIN_HTTP",
    "SOURCES",
    "TEXT",
    "VALUES",
    "AnyField",
    "Argument",
    "Batches",
    "Code",
    "Context",
    "Database",
    "Destination",
    "Document",
    "Endpoint",
    "Field",
    "Group",
    "Http",
    "HttpOptions",
    "Item",
    "May",
    "Novelty",
    "PerItem",
    "PipeloomError",
    "Problem",
    "Request",
    "Route",
    "Setting",
    "Source",
    "Stream",
    "SubFlow",
    "Timeout",
    "Unreachable",
    "as_text",
    "inherit",
    "node",
]  # fmt: skip
