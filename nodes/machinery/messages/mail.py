"""Hands a message to an SMTP server. This module loads smtplib, so it is imported on first use."""

import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from email.header import Header
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import formataddr, formatdate, getaddresses, make_msgid

from pipeloom.engine import PipeloomError, Unreachable
from pipeloom.nodes.machinery.messages.wording import LONGEST_TITLE, Message
from pipeloom.nodes.machinery.text.encoding import whole_characters

SECONDS = 30
PORTS = {"starttls": 587, "ssl": 465, "none": 25}
NOT_TAKEN = "the mail server did not take the message"
Mailbox = tuple[str, str]
"""A name, which may be empty, and an address."""


@dataclass(frozen=True)
class Mailer:
    """The arguments are the settings of `send_email`."""

    to: str
    server: str
    security: str
    sender: str
    user: str
    password: str = field(repr=False)

    def send(self, message: Message) -> list[str]:
        """Gives the refusal of each recipient whom the server turned down for good, while others got the message."""
        recipients = _mailboxes(self.to, "to")
        sender = self._sender(recipients[0])
        with self._session() as smtp:
            status, words = smtp.mail(sender[1])
            if status >= 300:
                raise Unreachable(f"{NOT_TAKEN} from {sender[1]}: {_said(status, words)}")
            replies = {address: smtp.rcpt(address) for _, address in recipients}
            refusals = {address: reply for address, reply in replies.items() if reply[0] >= 300}
            for address, (status, words) in refusals.items():
                # Nobody gets it until all can who ever will, as it could not come again for one of them alone.
                if status < 500 or len(refusals) == len(replies):
                    raise Unreachable(f"{NOT_TAKEN} for {address}: {_said(status, words)}")
            status, words = smtp.data(_written(message, sender, recipients))
            if status >= 300:
                # Only this status can blame the items. Other refusals get none, so the server is soon given up.
                raise Unreachable(f"{NOT_TAKEN}: {_said(status, words)}", status=status)
        return [f"{NOT_TAKEN} for {address}: {_said(*reply)}" for address, reply in refusals.items()]

    def _sender(self, first_recipient: Mailbox) -> Mailbox:
        if "@" in self.sender:
            return _mailboxes(self.sender, "sender")[0]
        _, address = _mailboxes(self.user, "user")[0] if "@" in self.user else first_recipient
        return " ".join(self.sender.split()), address

    @contextmanager
    def _session(self) -> Iterator[smtplib.SMTP]:
        host, _, given = self.server.partition(":")
        port = int(given or PORTS[self.security])
        is_wrapped = self.security == "ssl" or (self.security == "starttls" and port == PORTS["ssl"])
        try:
            if is_wrapped:
                smtp: smtplib.SMTP = smtplib.SMTP_SSL(host, port, timeout=SECONDS, context=ssl.create_default_context())
            else:
                smtp = smtplib.SMTP(host, port, timeout=SECONDS)
            with closing(smtp):
                if self.security == "starttls" and not is_wrapped:
                    smtp.starttls(context=ssl.create_default_context())
                smtp.ehlo_or_helo_if_needed()
                if self.user and self.password:
                    smtp.login(self.user, self.password)
                yield smtp
                with suppress(OSError):  # the message is taken, however the server says goodbye
                    smtp.quit()
        except smtplib.SMTPAuthenticationError as error:
            raise Unreachable(f"{NOT_TAKEN}: it refused the login: {_said(*error.args)}") from None
        except smtplib.SMTPResponseException as error:
            raise Unreachable(f"{NOT_TAKEN}: {_said(*error.args)}") from None
        except (OSError, OverflowError) as error:
            raise Unreachable(f"{NOT_TAKEN}: {getattr(error, 'strerror', None) or error}") from None
        except UnicodeError:
            raise PipeloomError("the server's name is not valid, or the login has a letter beyond ASCII") from None


def _said(status: int, words: bytes | str) -> str:
    text = words.decode(errors="replace") if isinstance(words, bytes) else words
    return f"{status} " + "".join(filter(str.isprintable, " ".join(text.split())))[:300]


def _mailboxes(text: str, setting: str) -> list[Mailbox]:
    mailboxes = []
    for name, address in getaddresses([text.replace(";", ",").strip(", \n")]) or [("", "")]:
        local, _, domain = address.rpartition("@")
        try:
            address = f"{local}@{domain.encode('idna').decode()}"
        except UnicodeError:
            domain = ""
        if not (local and domain and address.isascii()):
            raise PipeloomError("must be an e-mail address, as desk@news.example or Desk <desk@news.example>", setting)
        mailboxes.append((name, address))
    return mailboxes


def _written(message: Message, sender: Mailbox, recipients: list[Mailbox]) -> str:
    subject, text, html = map(whole_characters, message)
    mail = MIMEMultipart("alternative", None, [MIMEText(text, "plain", "utf-8"), MIMEText(html, "html", "utf-8")])
    # Always encoded, so that text which itself looks like an encoded word stays text.
    mail["Subject"] = Header(" ".join(subject.split())[:LONGEST_TITLE], "utf-8", header_name="Subject").encode()
    mail["From"] = formataddr((sender[0] or "Pipeloom", sender[1]))
    mail["To"] = formataddr(recipients[0]) if len(recipients) == 1 else "undisclosed-recipients:;"
    mail["Date"] = formatdate(localtime=True)
    mail["Message-ID"] = make_msgid(domain=sender[1].rpartition("@")[2])
    return mail.as_string()
