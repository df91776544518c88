"""Who may read what, and who may start a flow."""

import hmac
import secrets
from ipaddress import ip_address
from urllib.parse import urlsplit

from pipeloom.engine.errors import InvalidFlow, Problem
from pipeloom.engine.state.tables import Tables

TOKEN_PARAMETER = "access_token"
POST_TOKENS = "post tokens"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


class Access:
    def __init__(self, address: str, token: str = "") -> None:
        """`address` is the one that the server is about to listen on."""
        if not token and not is_loopback(address):
            advice = "Set PIPELOOM_TOKEN to a long random text, or give --token."
            raise InvalidFlow(Problem(f"other machines can reach {address}, so serving there needs a token. {advice}"))
        self.token = token

    def accepts_host(self, header: str) -> bool:
        """A web page can point a name of its own at this machine, and would then be let in without a token."""
        try:
            return bool(self.token) or ("@" not in header and is_loopback(urlsplit(f"//{header}").hostname or ""))
        except ValueError:
            return False

    def reading_token(self, name: str) -> str:
        """Opens one flow alone, as a feed's address is handed to readers and their services."""
        return self.token and hmac.new(_encoded(self.token), _encoded(name), "sha256").hexdigest()[:32]

    def may_read(self, given: str, name: str | None) -> bool:
        if not self.token or is_same(given, self.token):
            return True
        return name is not None and is_same(given, self.reading_token(name))


def post_token(tables: Tables, flow_key: str, renew: bool = False) -> str:
    """The token with which a POST runs the flow. It is made on first use."""
    key, new = flow_key.encode(), secrets.token_urlsafe(24).encode()
    if renew:
        tables.put(POST_TOKENS, {key: new})
    return (tables.get(POST_TOKENS, [key]) or tables.add(POST_TOKENS, {key: new}))[key].decode()


def is_same(given: str, token: str) -> bool:
    return hmac.compare_digest(_encoded(given), _encoded(token))


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
