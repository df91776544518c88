"""What to ask of a web server, and the settings through which a flow says it."""

from dataclasses import dataclass, field, replace
from typing import Annotated

from pipeloom.engine.addresses import is_same_site
from pipeloom.engine.declaring.shapes import Setting, Source

Timeout = Annotated[
    float,
    Setting("Seconds that one request may take in all, with its redirects and retries", minimum=0.001, advanced=True),
]


@dataclass(frozen=True)
class HttpOptions:
    headers: Annotated[dict[str, str], Setting("Extra request headers, by name")] = field(
        default_factory=dict, repr=False
    )
    user: Annotated[str, Setting("The user name, if the site asks for a login")] = ""
    password: Annotated[str, Setting("The password of that login (basic authentication)", holds="secret")] = field(
        default="", repr=False
    )
    proxy: Annotated[
        Source, Setting("Proxy to use in place of the system's", example="http://proxy.example:3128", advanced=True)
    ] = field(default="", repr=False)
    retries: Annotated[
        int, Setting("How often to try again when the server is busy or the connection breaks", minimum=0, maximum=10)
    ] = 2
    max_megabytes: Annotated[
        float, Setting("The largest reply to accept, after decompression", minimum=0.001, advanced=True)
    ] = 100.0


Http = Annotated[HttpOptions, Setting("Headers, login, proxy and limits for a URL", label="HTTP", advanced=True)]
PLAIN_HTTP = HttpOptions()


@dataclass(frozen=True)
class Request:
    method: str = "GET"
    body: bytes | None = field(default=None, repr=False)
    timeout: float = 30.0
    accept: str = "*/*"
    content_type: str = ""
    options: HttpOptions = field(default_factory=HttpOptions)
    allow_statuses: frozenset[int] = frozenset()
    """Error statuses whose reply is given like any other, once the retries are spent; and the statuses of
    redirects that mean that the data was taken."""
    gap: float = 0
    """Seconds that the host gets before the next request that keeps a gap. A stored copy costs no wait."""

    def onward(self, source: str, address: str) -> "Request":
        """The request for an address that a source's content led to: login and headers stay with the source's site."""
        if address == source or is_same_site(source, address):
            return self
        public = {name: value for name, value in self.options.headers.items() if name.lower() == "user-agent"}
        return replace(self, options=replace(self.options, headers=public, user="", password=""))


PLAIN_GET = Request()
