"""Sends a message to an apprise address. This module loads apprise, so it is imported on first use."""

import logging
import re
from collections.abc import Callable
from html import escape
from urllib.parse import unquote

from apprise import Apprise, AppriseAsset, NotifyFormat, OverflowMode
from apprise.conversion import convert_between

from pipeloom.engine import HIDDEN, PipeloomError, Unreachable
from pipeloom.nodes.machinery.messages.wording import LONGEST_TITLE
from pipeloom.nodes.machinery.text.encoding import whole_characters

LOADING_OPTION = re.compile(r"[?&;]\s*(template|keyfile|subfile|pgp\w*|wkd)\s*=", re.IGNORECASE)
MENTION = re.compile(r"@(?=(?:everyone|here|channel|all|room)\b)|(?:<|&lt;)(?=[@!#])")
STATUS = re.compile(r"error=(\d{3})|Exception: \((\d{3}),")
CAUSE = re.compile(r"\w+ Exception:")
GRAVE = ("WARNING", "ERROR")
_convert: Callable[[NotifyFormat, NotifyFormat, str], str] = convert_between

# Its records quote parts of addresses, and so of secrets. The cause of a failure is only in those for debugging.
logging.getLogger("apprise").propagate = False
logging.getLogger("apprise").setLevel(logging.DEBUG)


def send_message(address: str, title: str, body: str) -> None:
    """Send plain text. A failure raises PipeloomError, with its cause and no part of the address."""
    Channel(address).send(title, body)


class Channel:
    """One address. It keeps to the service's rate limit over all that it sends."""

    def __init__(self, address: str) -> None:
        self._address = address = address.strip()
        if option := LOADING_OPTION.search(unquote(address)):
            raise PipeloomError(f'the address has the option "{option[1]}", which loads a file: remove it', "address")
        asset = AppriseAsset(app_id="Pipeloom", app_desc="Pipeloom", http_redirects=False, async_mode=False)
        # Unlike `add`, this takes exactly one service, and never a list or a configuration.
        service = Apprise.instantiate(address, asset)
        if not service:
            raise PipeloomError(
                "the address names no known service, or lacks a part. It is an apprise URL such as ntfys://my-topic",
                "address",
            )
        self._is_mail = "mail" in address.partition(":")[0].lower()
        if service.overflow_mode == OverflowMode.UPSTREAM and not self._is_mail:
            service.overflow_mode = OverflowMode.SPLIT
        self._service, self._apprise = service, Apprise(service, asset)

    def send(self, title: str, text: str, html: str = "") -> None:
        """`html` says the same as `text`, for services that show links and emphasis."""
        format_ = NotifyFormat.TEXT if self._is_mail and not html else self._format()
        html = html or escape(text, quote=False).replace("\n", "<br>")
        body = text if format_ == NotifyFormat.TEXT else _convert(NotifyFormat.HTML, format_, self._inert(html))
        title = " ".join(title.split())[:LONGEST_TITLE]
        if format_ != NotifyFormat.TEXT and self._service.title_maxlen <= 0:  # it becomes the body's first line
            title = _convert(NotifyFormat.TEXT, format_, title)
        body, title = self._inert(body), self._inert(title)
        with self._apprise.notify(
            body or title, title if body else "", body_format=format_, log_level=logging.DEBUG
        ) as result:
            if result:
                return
            said = [each.message for each in result.logs() if each.level in GRAVE or CAUSE.match(each.message)]
        status = STATUS.search(" ".join(said))
        raise Unreachable(
            f"{self._service.service_name} did not take the message: {self._without_address(said)}",
            status=int(status[1] or status[2]) if status else None,
        )

    def _format(self) -> NotifyFormat:
        taken = {self._service.resolve_format(each) for each in NotifyFormat}
        # A chat that takes only these two, as Discord does, reads Markdown in plain text too.
        if taken == {NotifyFormat.TEXT, NotifyFormat.MARKDOWN}:
            return NotifyFormat.MARKDOWN
        return self._service.resolve_format(None)

    def _inert(self, text: str) -> str:
        """A word joiner, which does not show, keeps fetched text from calling everyone in a chat."""
        return whole_characters(text if self._is_mail else MENTION.sub("\\g<0>\u2060", text))

    def _without_address(self, said: list[str]) -> str:
        cause = " ".join(" ".join(dict.fromkeys(said)).split()) or "it gave no reason"
        rest = self._address.partition("://")[2]
        parts = {form for part in re.split(r"[/:@?&#]|(?<=[?&])\w+=", rest) for form in (part, unquote(part))}
        parts |= set(re.split(r"[/:@?&=]", unquote(rest)))
        for part in sorted(parts, key=len, reverse=True):
            if len(part) > 3:
                cause = cause.replace(part, HIDDEN)
        return cause[:400]
