"""What a flow is and how it runs. The names here are all that a node needs, built-in or plug-in."""

from pipeloom.engine.about import About
from pipeloom.engine.addresses import (
    Given,
    Named,
    host_of,
    is_private,
    is_same_site,
    is_url,
    listed_in,
    marked,
    shown,
    system_proxy,
)
from pipeloom.engine.checking.settings import UNKNOWN
from pipeloom.engine.checking.values import as_flag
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
    Role,
    Setting,
    Source,
    SubFlow,
    Use,
)
from pipeloom.engine.errors import (
    NothingFound,
    PipeloomError,
    Problem,
    RunFailed,
    TrustNeeded,
    Unreachable,
    did_you_mean,
    explain,
    nearest,
)
from pipeloom.engine.extras import install_advice, pip_advice
from pipeloom.engine.fields import ABSENT, Field, as_text, find, paths_in, shorten
from pipeloom.engine.items import Item, Origin, Stream, inherit, origin_of, with_origin
from pipeloom.engine.limits import MEGABYTE, Limit
from pipeloom.engine.queueing.labels import tidy_labels
from pipeloom.engine.running.context import Context
from pipeloom.engine.running.novelty import Novelty
from pipeloom.engine.services.document import Document
from pipeloom.engine.services.http.failure import status_in_words
from pipeloom.engine.services.http.request import PLAIN_HTTP, Http, HttpOptions, Request, Timeout
from pipeloom.engine.services.secrets import HIDDEN, SECRET_PREFIX
from pipeloom.engine.services.turning_away import asks_for_password
from pipeloom.engine.spool import Shelf, SpillFile, Spool
from pipeloom.engine.templates.escaping import LOOKS_LIKE_HTML
from pipeloom.engine.templates.template import Template, template_in
from pipeloom.engine.trust.permit import is_within

__all__ = [
    "ABSENT", "ARRANGE", "CHANGE", "CODE", "CONTROL", "EXTRACT", "HIDDEN", "INPUTS", "LOOKS_LIKE_HTML", "MEGABYTE",
    "NO_VALUES", "OUTPUTS", "PLAIN_HTTP", "SECRET_PREFIX", "SOURCES", "TEXT", "UNKNOWN", "VALUES", "About", "AnyField",
    "Argument", "Batches", "Code", "Context", "Database", "Destination", "Document", "Endpoint", "Field", "Given",
    "Group", "Http", "HttpOptions", "Item", "Limit", "May", "Named", "NothingFound", "Novelty", "Origin", "PerItem",
    "PipeloomError", "Problem", "Request", "Role", "Route", "RunFailed", "Setting", "Shelf", "Source", "SpillFile",
    "Spool", "Stream", "SubFlow", "Template", "Timeout", "TrustNeeded", "Unreachable", "Use", "as_flag", "as_text",
    "asks_for_password", "did_you_mean", "explain", "find", "host_of", "inherit", "install_advice", "is_private",
    "is_same_site", "is_url", "is_within", "listed_in", "marked", "nearest", "node", "origin_of", "paths_in",
    "pip_advice", "shorten", "shown", "status_in_words", "system_proxy", "template_in", "tidy_labels", "with_origin",
]  # fmt: skip
