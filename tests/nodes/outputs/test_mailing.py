"""E-mail digests, sent to a real SMTP server on loopback."""

import ssl
from email import message_from_bytes, policy

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

import pipeloom
from pipeloom import nodes as n
from tests.nodes.outputs.test_sending import HOSTILE, free_port, numbered, saved


class Mailbox:
    def __init__(self):
        self.mails, self.recipients, self.logins, self.refuses = [], [], [], lambda text: None
        self.turned_down, self.senders = {}, []

    async def handle_MAIL(self, server, session, envelope, address, options):
        self.senders.append(address)
        if address not in self.turned_down:
            envelope.mail_from = address
        return self.turned_down.get(address, "250 OK")

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.turned_down:
            envelope.rcpt_tos.append(address)
        return self.turned_down.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        mail = message_from_bytes(envelope.content, policy=policy.default)
        if refusal := self.refuses(mail.get_body(("plain",)).get_content()):
            return refusal
        self.mails.append(mail)
        self.recipients += envelope.rcpt_tos
        return "250 OK"

    def log_in(self, server, session, envelope, mechanism, data):
        self.logins.append((data.login.decode(), data.password.decode()))
        return AuthResult(success=True)


@pytest.fixture
def mailbox():
    box, port = Mailbox(), free_port()
    options = {"authenticator": box.log_in, "auth_require_tls": False, "server_hostname": "localhost"}
    controller = Controller(box, hostname="127.0.0.1", port=port, ready_timeout=60, **options)
    controller.start()
    box.settings = {"to": "desk@news.example", "server": f"127.0.0.1:{port}", "security": "none"}
    yield box
    controller.stop()


def test_a_digest_is_one_readable_mail_in_which_text_stays_text(mailbox):
    items = [
        {"title": HOSTILE, "link": 'https://a.example/1?"x', "summary": "<img src=x>Calm<script>1</script>"},
        {"name": "Fuel", "price": 1.5, "link": "javascript:alert(1)"},
    ]
    list(n.items(items) | n.send_email(**mailbox.settings, subject=HOSTILE, user="desk", password="p@ss/w+rd %41&="))
    (mail,) = mailbox.mails
    assert (mail["Subject"], mail["Bcc"], mailbox.recipients) == (
        " ".join(HOSTILE.split()),
        None,
        ["desk@news.example"],
    )
    assert mailbox.logins == [("desk", "p@ss/w+rd %41&=")]
    html, text = (mail.get_body((kind,)).get_content() for kind in ("html", "plain"))
    assert 'href="https://a.example/1?&quot;x"' in html and "&lt;b&gt;*bold*" in html
    assert not any(mark in html for mark in ("<img", "<script", "<b>", 'href="javascript'))
    assert all(part in text for part in ("<b>*bold*</b>", "Calm", "https://a.example/1", "price: 1.5"))


def test_no_items_no_mail_and_a_failed_digest_comes_again(mailbox, tmp_path):
    run = saved(tmp_path, n.items(numbered(3)) | n.only_new() | n.send_email(**mailbox.settings))
    mailbox.refuses = lambda text: "451 Try later"
    with pytest.raises(pipeloom.PipeloomError):
        run()
    mailbox.refuses = lambda text: "554 Spam" if "Item 0" in text else None
    assert run() == [1, 2]
    mailbox.refuses = lambda text: None
    assert (run(), run()) == ([0], [])
    assert [mail["Subject"] for mail in mailbox.mails] == ["a: 2 items", "Item 0"]


def to_two(mailbox, tmp_path):
    mail = n.send_email(
        **mailbox.settings | {"to": "gone@news.example; Sport <sport@news.example>"}, sender="t@a.example"
    )
    return saved(tmp_path, n.items(numbered(2)) | n.only_new() | mail)


def test_a_recipient_refused_for_good_is_named_and_the_others_get_one_mail(mailbox, tmp_path, caplog):
    run = to_two(mailbox, tmp_path)
    mailbox.turned_down = {"gone@news.example": "550 No such user"}
    assert (run(), run()) == ([0, 1], [])
    assert mailbox.recipients == ["sport@news.example"]
    assert "gone@news.example: 550 No such user" in caplog.text
    assert mailbox.mails[0]["To"] == "undisclosed-recipients:;"


@pytest.mark.parametrize(
    "refusals", [{"sport@news.example": "450 Later"}, {"gone@news.example": "554 No", "sport@news.example": "554 No"}]
)
def test_a_mail_waits_while_one_recipient_is_put_off_or_all_are_refused(mailbox, tmp_path, refusals):
    run = to_two(mailbox, tmp_path)
    mailbox.turned_down = refusals
    with pytest.raises(pipeloom.PipeloomError):
        run()
    mailbox.turned_down = {}
    assert (run(), run()) == ([0, 1], [])
    assert mailbox.recipients == ["gone@news.example", "sport@news.example"]


@pytest.mark.parametrize("subject", ["=?utf-8?q?a=0ABcc:_x@b.example?=", "Größe 😀 " * 20 + "end"])
def test_names_and_subjects_arrive_as_typed(mailbox, subject):
    settings = mailbox.settings | {"to": '"Bücher, Desk" <desk@bücher.example>', "sender": "Tides <t@a.example>"}
    list(n.items(numbered(1)) | n.send_email(**settings, subject=subject))
    (mail,) = mailbox.mails
    assert (mail["Subject"], mail["From"]) == (subject, "Tides <t@a.example>")
    assert mail["To"].addresses[0].display_name == "Bücher, Desk"
    assert mailbox.recipients == ["desk@xn--bcher-kva.example"]


def test_a_password_is_never_sent_unencrypted_unless_the_flow_says_so(mailbox):
    with pytest.raises(pipeloom.PipeloomError):
        list(n.items(numbered(1)) | n.send_email("desk@news.example", mailbox.settings["server"], "desk", "hunter2"))
    assert not mailbox.logins and not mailbox.mails


@pytest.mark.parametrize("security", ["starttls", "ssl"])
def test_encrypted_mail_goes_only_to_a_server_whose_certificate_is_trusted(security, tmp_path, monkeypatch):
    authority, context, box = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Mailbox()
    authority.issue_cert("127.0.0.1").configure_cert(context)
    options = {"tls_context" if security == "starttls" else "ssl_context": context, "server_hostname": "localhost"}
    controller = Controller(box, hostname="127.0.0.1", port=(port := free_port()), ready_timeout=60, **options)
    flow = n.items(numbered(1)) | n.send_email("a@news.example, b@news.example", f"127.0.0.1:{port}", security=security)
    controller.start()
    try:
        with pytest.raises(pipeloom.PipeloomError):
            list(flow)
        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        list(flow)
    finally:
        controller.stop()
    assert box.recipients == ["a@news.example", "b@news.example"]


def test_a_sender_may_be_only_a_name(mailbox):
    list(n.items(numbered(1)) | n.send_email(**mailbox.settings, sender="Tides"))
    assert mailbox.mails[0]["From"] == "Tides <desk@news.example>"


def test_a_server_that_refuses_the_sender_is_not_asked_again_for_each_item(mailbox):
    mailbox.turned_down = {"t@a.example": "554 Not allowed"}
    with pytest.raises(pipeloom.PipeloomError):
        list(n.items(numbered(20)) | n.send_email(**mailbox.settings, sender="t@a.example"))
    assert len(mailbox.senders) == 1
