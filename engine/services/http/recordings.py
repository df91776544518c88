"""The made-up sites that the bundled examples fetch from. Their hosts end in .example, so no real server has them."""

from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from pipeloom.engine.addresses import host_of
from pipeloom.engine.services.document import Document
from pipeloom.engine.services.http.failure import Failure

SITES = Path(__file__).parents[3] / "resources" / "examples" / "data" / "sites"


def recorded(url: str) -> Document | None:
    """The reply of a bundled site; None if the URL is on none of them."""
    host = host_of(url)
    if not (host.endswith(".example") and host in _sites()):
        return None
    if file := _sites()[host].get(urlsplit(url).path.strip("/") or "index"):
        return Document(url, file.read_bytes())
    raise Failure("the example site has no such page", status=404)


@cache
def _sites() -> dict[str, dict[str, Path]]:
    """A URL is only looked up among these, and never made into a path. A page's URL leaves out the .html."""
    return {
        site.name: {file.relative_to(site).as_posix().removesuffix(".html"): file for file in site.rglob("*.*")}
        for site in SITES.glob("*.example")
    }
