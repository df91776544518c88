"""Nodes that send items away: to a webhook, a chat or push service, or a mailbox."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pipeloom.engine import (
    OUTPUTS,
    PLAIN_HTTP,
    Batches,
    Context,
    Endpoint,
    Http,
    Item,
    May,
    PerItem,
    Problem,
    Request,
    Setting,
    Timeout,
    is_url,
    node,
)
from pipeloom.nodes.machinery.messages.addresses import named_by_flow, service_of
from pipeloom.nodes.machinery.messages.dispatch import Dispatch, require_accepted

if TYPE_CHECKING:
    from pipeloom.nodes.machinery.messages.channel import Channel
    from pipeloom.nodes.machinery.messages.wording import Passage

SENDS = May.SEND | May.SECRETS
THE_ITEM: PerItem[Any] = PerItem.fixed(None)
ITS_OWN = PerItem.fixed("")
Title = Annotated[PerItem[str], Setting("An item's heading; by default its title")]
Text = Annotated[
    PerItem[str], Setting("What is said of an item, in plain text; by default its summary and link", multiline=True)
]
RECIPIENTS = re.compile(r'(?:(?:"[^"]*")?[^,;@]*+@[^,;@]++(?:[,;]\s*|$))+')


def _check_webhook(settings: Mapping[str, Any]) -> Iterator[Problem]:
    if "url" in settings and not settings["url"].varies and not is_url(settings["url"].get({})):
        yield Problem("must start with https:// or http://. For other services, use Send Message", setting="url")


@node.each(
    group=OUTPUTS,
    summary=lambda settings: f"{settings['method']} {service_of(settings['url'])}",
    icon="webhook",
    keywords="post http hook callback push notify alert api deliver",
    may=SENDS,
    check=_check_webhook,
)
def send_webhook(
    *,
    url: Annotated[PerItem[Endpoint], Setting("Where items go", label="URL", example="https://hooks.example/new")],
    body: Annotated[
        PerItem[Any], Setting("JSON or text to send in place of the item", multiline=True, holds="json")
    ] = THE_ITEM,
    batch: Annotated[int, Setting("Items in one request; above 1 they go as a JSON list", minimum=1)] = 1,
    method: Annotated[Literal["POST", "PUT", "PATCH"], Setting("The HTTP method", advanced=True)] = "POST",
    timeout: Timeout = 30.0,
    http: Http = PLAIN_HTTP,
    ctx: Context,
) -> Batches:
    """POST each item as JSON, in order, and pass it on.

    Each request has an `Idempotency-Key` header, which is the same when the same item is sent again. After Only New,
    an item that could not be sent comes again in the next run. A preview or a dry run sends nothing.

    >>> list(pipeloom.run(n.items([{"id": 1}]) | n.send_webhook("https://hooks.example/new"), dry_run=True))
    [{'id': 1}]
    """
    from hashlib import blake2b

    from pipeloom.nodes.machinery.text.json_writing import content_type_for, encode
    from pipeloom.nodes.machinery.values.identity import identity

    has_body = body.varies or body.get({}) not in (None, "")

    def prepare(item: Item) -> tuple[str, tuple[bytes, Any]]:
        # With the identity alone, a receiver would drop an item that is sent again because it has changed.
        return url.get(item), (identity(item).encode() + encode(item), body.get(item) if has_body else item)

    def send(address: str, parts: Sequence[tuple[bytes, Any]]) -> None:
        key = blake2b(b"".join(mark for mark, _ in parts), digest_size=16).hexdigest()
        value = [made for _, made in parts] if batch > 1 else parts[0][1]
        kind, data = "application/json", encode(value)
        if isinstance(value, str):
            kind, data = content_type_for(value), value.encode(errors="replace")
        options = replace(http, headers={"Idempotency-Key": key, **http.headers})
        require_accepted(ctx.send(address, Request(method, data, timeout, "*/*", kind, options)), data)

    return Batches(batch, Dispatch(ctx, prepare, send))


@node.each(
    group=OUTPUTS,
    summary=lambda settings: f"to {service_of(settings['address'])}",
    icon="message-square",
    keywords="notify notification alert chat push apprise slack discord telegram matrix ntfy teams sms",
    may=SENDS,
    check_uses=named_by_flow,
)
def send_message(
    *,
    address: Annotated[Endpoint, Setting("The service, as an apprise URL", example="ntfys://my-topic")],
    title: Title = ITS_OWN,
    text: Text = ITS_OWN,
    batch: Annotated[int, Setting("Items in one message", minimum=1)] = 1,
    ctx: Context,
) -> Batches:
    """Send a chat or push message for each item, or one for several, and pass the items on.

    It reaches Slack, Discord, Telegram, Matrix, ntfy and the other services of apprise. An address with a token in it
    belongs in a secret. A preview or a dry run sends nothing.

    >>> list(pipeloom.run(n.items([{"title": "High tide"}]) | n.send_message("ntfys://my-topic"), dry_run=True))
    [{'title': 'High tide'}]
    """
    from pipeloom.nodes.machinery.messages.wording import chat_message

    def send(_: str, passages: Sequence["Passage"]) -> None:
        _channel(ctx, address).send(*chat_message(passages, _heading(ctx)))

    return Batches(batch, _dispatch(ctx, title, text, send))


def _check_email(settings: Mapping[str, Any]) -> Iterator[Problem]:
    if not RECIPIENTS.fullmatch(settings.get("to", "a@b")):
        yield Problem("must be an e-mail address, or several with commas between", setting="to")
    if not re.fullmatch(r"[\w.-]+(:\d+)?", settings.get("server", "unknown")):
        yield Problem("must be a host, with its port if need be: smtp.mail.example:587", setting="server")


@node.each(
    group=OUTPUTS,
    summary="to {to}",
    icon="mail",
    title="Send E-mail",
    keywords="email digest newsletter smtp mail notify alert",
    may=SENDS,
    check=_check_email,
    check_uses=named_by_flow,
)
def send_email(
    *,
    to: Annotated[Endpoint, Setting("Who gets it; commas between several", example="desk@news.example")],
    server: Annotated[Endpoint, Setting("The SMTP server, and its port if unusual", example="smtp.mail.example")],
    user: Annotated[str, Setting("The user name at that server")] = "",
    password: Annotated[str, Setting("The password at that server", holds="secret")] = "",
    subject: Annotated[str, Setting("By default the flow's name and the number of items")] = "",
    batch: Annotated[int | None, Setting("Items in one e-mail; by default all", minimum=1)] = None,
    title: Title = ITS_OWN,
    text: Text = ITS_OWN,
    sender: Annotated[
        str, Setting("Whom it is from; by default the user, else the first recipient", advanced=True)
    ] = "",
    security: Annotated[
        Literal["starttls", "ssl", "none"],
        Setting("How the connection is encrypted", advanced=True, words={"starttls": "STARTTLS", "ssl": "SSL"}),
    ] = "starttls",
    ctx: Context,
) -> Batches:
    """Send the items as one e-mail digest, in HTML and plain text, and pass them on. With no items, nothing is sent.

    >>> mail = n.send_email("desk@news.example", "smtp.mail.example")
    >>> list(pipeloom.run(n.items([{"title": "High tide"}]) | mail, dry_run=True))
    [{'title': 'High tide'}]
    """
    from pipeloom.nodes.machinery.messages.wording import digest

    def send(_: str, passages: Sequence["Passage"]) -> None:
        from pipeloom.nodes.machinery.messages.mail import Mailer

        mailer = Mailer(to, server, security, sender, user, password)
        for refusal in mailer.send(digest(passages, _heading(ctx), subject)):
            ctx.partial(f"{refusal}. The others got it", "to")

    return Batches(batch or sys.maxsize, _dispatch(ctx, title, text, send))


def _heading(ctx: Context) -> str:
    return ctx.about.title or ctx.about.name or "Pipeloom"


def _channel(ctx: Context, address: str) -> "Channel":
    """Made on first use, as loading apprise takes longer than most runs with nothing to send."""
    from pipeloom.nodes.machinery.messages.channel import Channel

    return ctx.once(address, lambda: Channel(address))


def _dispatch(
    ctx: Context, title: PerItem[str], text: PerItem[str], send: Callable[[str, Sequence["Passage"]], None]
) -> Dispatch["Passage"]:
    from pipeloom.nodes.machinery.messages.wording import passage_of

    return Dispatch(ctx, lambda item: ("", passage_of(item, title.get(item), text.get(item))), send)
