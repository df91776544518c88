"""Webhooks and messages, sent to real servers on loopback."""

import json
import random
import socket
from dataclasses import replace

import pytest

import pipeloom
from pipeloom import nodes as n
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.flow.model import Node
from pipeloom.exporting.exported import Terms
from pipeloom.exporting.targets import TARGETS, export, write_export
from pipeloom.nodes.machinery.messages.channel import send_message
from tests.flows import flow_of, pipeloom_command, rss, template, text_of

HOSTILE = 'A "<b>*bold*</b>" \\ & [x](y) @everyone\r\nBcc: other@b.example'


def numbered(count):
    return [{"id": id, "title": f"Item {id}"} for id in range(count)]


def bodies(web):
    return [json.loads(request.body) for request in web.requests]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return holder.getsockname()[1]


def saved(tmp_path, flow):
    (flow | n.output()).save(path := tmp_path / "a.flow.json")
    return lambda: [item["id"] for item in pipeloom.run(path, trust=True)]


def test_a_webhook_gets_each_item_in_order_and_the_items_go_on(web):
    items = numbered(30)
    assert list(n.items(items) | n.send_webhook(web.page("/hook", "")) | n.limit(2)) == items[:2]
    assert bodies(web) == items
    assert {(each.method, each.headers["Content-Type"]) for each in web.requests} == {("POST", "application/json")}


def test_the_idempotency_key_is_the_same_only_for_the_same_item(web):
    for items in (numbered(2), numbered(1), [{"id": 0, "title": "Item 0", "price": 2}]):
        list(n.items(items) | n.send_webhook(web.page("/hook", "")))
    first, second, again, changed = (each.headers["Idempotency-Key"] for each in web.requests)
    assert first == again and len({first, second, changed}) == 3


@pytest.mark.parametrize(
    "body",
    [
        template('{"text": "New: {{ title }}", "ids": [{{ id }}]}'),
        template('{% if title %}{"text": "New: {{ title }}", "ids": [{{ id | tojson }}]}{% endif %}'),
        {"text": template("New: {{ title }}"), "ids": [template("{{ id }}")]},
    ],
)
def test_text_stays_text_in_a_json_body(web, body):
    list(n.items([{"id": 7, "title": HOSTILE}]) | n.send_webhook(web.page("/hook", ""), body=body))
    assert bodies(web) == [{"text": f"New: {HOSTILE}", "ids": [7]}]


def test_a_text_body_is_sent_as_text(web):
    list(n.items(numbered(1)) | n.send_webhook(web.page("/hook", ""), body=template("[{{ id }}] {{ title }}")))
    assert (web.requests[0].body, web.requests[0].headers.get_content_type()) == (b"[0] Item 0", "text/plain")


def test_a_body_that_comes_out_empty_is_not_replaced_by_the_item(web):
    list(
        n.items([{"title": "a"}, {"private": 1}]) | n.send_webhook(web.page("/hook", ""), body=template("{{ title }}"))
    )
    assert [each.body for each in web.requests] == [b"a", b"null"]


def test_a_failed_batch_leaves_exactly_its_own_items_unseen(web, tmp_path):
    url = web.route("/hook", lambda request: request.reply("", 500 if b'"id":4' in request.body else 200))
    run = saved(tmp_path, n.items(numbered(8)) | n.only_new() | n.send_webhook(url, batch=3))
    assert run() == [0, 1, 2, 6, 7]
    web.page("/hook", "")
    assert (run(), run()) == ([3, 4, 5], [])
    assert bodies(web)[-1] == numbered(8)[3:6]


@pytest.mark.parametrize("seed", range(6))
def test_refused_items_never_block_the_rest(web, tmp_path, seed):
    dice, taken = random.Random(seed), []
    bad = set(dice.sample(range(20), 3))

    def answer(request):
        sent = json.loads(request.body)
        ids = [item["id"] for item in (sent if isinstance(sent, list) else [sent])]
        taken.extend(ids if bad.isdisjoint(ids) else ())
        request.reply("", 200 if bad.isdisjoint(ids) else 422)

    hook = n.send_webhook(web.route("/hook", answer), batch=dice.choice([1, 2, 7, 50]))
    run = saved(tmp_path, n.items(numbered(20)) | n.only_new() | hook)
    assert run() == taken == sorted(set(range(20)) - bad)
    assert run() == []
    bad.clear()
    run()
    assert sorted(taken) == list(range(20))


def test_an_item_whose_body_cannot_be_made_fails_alone(web):
    hook = n.send_webhook(web.page("/hook", ""), body=template("{{ 6 // id }}"), batch=5)
    assert [item["id"] for item in n.items(numbered(3)) | hook] == [1, 2]
    assert bodies(web) == [[6, 3]]


def test_a_receiver_that_never_answers_is_given_up_and_fails_the_run(web):
    url = web.route("/hook", lambda request: setattr(request.handler, "close_connection", True))
    with pytest.raises(pipeloom.PipeloomError, match="every item failed, 50 in all"):
        list(n.items(numbered(50)) | n.send_webhook(url))
    assert len(web.requests) == 3


def test_case_11_editing_and_previewing_do_not_send_an_item_twice(web, write):
    write("feed.xml", rss("a", "b"))
    nodes = {"news": ("fetch_feed", {"sources": ["feed.xml"]}), "new": "only_new", "out": "output"}
    path = write(
        "a.flow.json", text_of(["news new post out"], post=("send_webhook", {"url": web.page("/h", "")}), **nodes)
    )
    list(pipeloom.run(path, trust=True))
    write("feed.xml", rss("c", "a", "b"))
    list(pipeloom.Run(pipeloom.load(path), preview=True, trust=True))
    assert len(web.requests) == 2
    replace(pipeloom.load(path), id="first-save", layout={"positions": {"new": [40, 90]}}).save(path)
    list(pipeloom.run(path, trust=True))
    assert [item["title"] for item in bodies(web)] == ["a", "b", "c"]


def test_the_example_posts_every_page_once_and_needs_trust(web):
    example = pipeloom.load("api-to-webhook")
    with pytest.raises(pipeloom.TrustNeeded, match="send data to"):
        pipeloom.run(example)
    flow = replace(example, nodes={**example.nodes, "post": Node("send_webhook", {"url": web.page("/hook", "")})})
    assert [len(list(pipeloom.run(flow, trust=True))) for _ in range(2)] == [5, 0]
    assert [item["id"] for item in bodies(web)] == [105, 104, 103, 102, 101]


def chat(web, options=""):
    return web.page("/chat", "").replace("http", "json") + options


def test_messages_go_one_an_item_or_batched(web):
    items = [{"title": f"T{id}", "link": f"https://a.example/{id}", "summary": "<p>One &amp; two</p>"} for id in (1, 2)]
    assert list(n.items(items) | n.send_message(chat(web))) == items
    list(n.items(items) | n.send_message(chat(web), batch=10))
    assert [(each["title"], each["message"]) for each in bodies(web)] == [
        ("T1", "One & two\nhttps://a.example/1"),
        ("T2", "One & two\nhttps://a.example/2"),
        ("Pipeloom: 2 items", "T1\nhttps://a.example/1\n\nT2\nhttps://a.example/2"),
    ]


@pytest.mark.parametrize("format_", ["html", "markdown"])
def test_text_stays_text_in_a_message(web, format_):
    from lxml.html import fromstring
    from markdown import markdown

    list(n.items([{"title": HOSTILE}]) | n.send_message(chat(web, f"?format={format_}"), text=template("{{ title }}")))
    message = bodies(web)[0]["message"]
    page = fromstring(markdown(message.replace("\\<", "&lt;")) if format_ == "markdown" else message)
    assert not page.xpath("//b | //em | //a") and "<b>*bold*</b>" in page.text_content()
    assert "@everyone" not in message + bodies(web)[0]["title"]


@pytest.mark.parametrize(
    "address", [template("{{ link }}"), template("{{ inputs.to }}"), template("{{inputs|first}}"), None]
)
def test_data_cannot_choose_where_a_message_goes(address):
    wires = ["rows tell out", *(["to tell.address"] if address is None else [])]
    flow = flow_of(wires, to="input", rows="items", tell=("send_message", {"address": address}), out="output")
    assert [(each.node, each.setting) for each in make_plan(flow).errors][:1] == [("tell", "address")]


def test_an_address_loads_no_configuration_and_follows_no_redirect(web, write):
    config = write("config.txt", chat(web))
    moved = web.page("/moved", "", 307, {"Location": "/chat"}).replace("http", "json")
    for address in (config.as_uri(), web.page("/config", chat(web)), chat(web, f"?Template={config}"), moved):
        with pytest.raises(pipeloom.PipeloomError):
            send_message(address, "Title", "Text")
    assert [each.path for each in web.requests] == ["/moved"]


def test_secrets_show_in_no_log_preview_history_or_export(web, write, monkeypatch, home, tmp_path):
    token, closed = "tok3nvalue", f"127.0.0.1:{free_port()}"
    secrets = {"HOOK": f"{web.url}/{token}", "CHAT": f"json://me:{token}@{closed}/{token}", "MAIL": token}
    for name, value in secrets.items():
        monkeypatch.setenv(f"PIPELOOM_SECRET_{name}", value)
    mail = {"to": "a@b.example", "server": closed, "user": "me", "password": template("{{ secrets.MAIL }}")}
    nodes = {
        "rows": ("items", {"items": numbered(1)}),
        "post": ("send_webhook", {"url": template("{{ secrets.HOOK }}"), "on_error": "keep"}),
        "tell": ("send_message", {"address": template("{{ secrets.CHAT }}"), "on_error": "keep"}),
        "mail": ("send_email", mail | {"on_error": "route"}),
    }
    path = write("a.flow.json", text_of(["rows post tell mail", "mail.failed out"], out="output", **nodes))
    run = pipeloom_command("run", path, "--trust", "--log-level", "debug")
    assert run.returncode == 3 and web.requests[0].path == f"/{token}" and "did not take" in run.items[0]["error"]
    preview = pipeloom.Run(pipeloom.load(path), preview=True, trust=True)
    list(preview)
    assert len(preview.problems) == 3
    for target in TARGETS:
        write_export(export(pipeloom.load(path), target, Terms(tmp_path / target, trusted=True, schedule="@daily")))
    files = [each.read_bytes() for folder in (home, tmp_path) for each in folder.rglob("*") if each.is_file()]
    history = pipeloom_command("runs", "--json").stdout
    assert "did not take" in history
    assert token not in repr([run.stdout, run.stderr, preview.problems, history, files])


@pytest.mark.parametrize(
    ("node", "warns"),
    [
        (("send_webhook", {"url": "https://me:hunter2@a.example/"}), True),
        (("send_webhook", {"url": "https://a.example/", "http": {"password": "hunter2"}}), True),
        (("send_message", {"address": "tgram://1:hunter2/3"}), True),
        (("send_email", {"to": "a@b.example", "server": "b.example", "password": "hunter2"}), True),
        (("send_message", {"address": template("ntfys://me:{{ secrets.P }}@a.example/t")}), False),
        (("send_webhook", {"url": "https://a.example:8443/a@b"}), False),
    ],
)
def test_a_password_in_clear_gets_a_warning_that_does_not_repeat_it(node, warns, monkeypatch):
    monkeypatch.setenv("PIPELOOM_SECRET_P", "hunter2")
    run = pipeloom.Run(flow_of(["rows send"], rows="items", send=node), dry_run=True, trust=True)
    list(run)
    assert any("pipeloom secret set" in each.message for each in run.plan.problems) == warns
    assert "would run" in repr(run.problems) and "hunter2" not in repr(run.problems)


@pytest.mark.parametrize(("page", "delivered"), [('<input type="password">', False), ("Thank you", True)])
def test_a_webhook_that_redirects_to_a_login_page_has_delivered_nothing(web, page, delivered):
    url = web.page("/hook", "", 303, {"Location": web.page("/next", page)})
    run = pipeloom.Run(n.items([{"id": 1}]) | n.send_webhook(url), trust=True)
    assert (len(list(run)), run.partial) == (delivered, not delivered)


@pytest.mark.parametrize(("reply", "delivered"), [('{"ok": false}', False), ('{"ok": true, "seen": false}', True)])
def test_a_refusal_with_the_status_200_has_delivered_nothing(web, reply, delivered):
    run = pipeloom.Run(n.items([{"id": 1}]) | n.send_webhook(web.page("/hook", reply)), trust=True)
    assert (len(list(run)), run.partial) == (delivered, not delivered)


@pytest.mark.parametrize(("page", "delivered"), [("<form><input type=password></form>", False), ("<p>Thanks", True)])
def test_a_login_page_with_the_status_200_has_delivered_nothing(web, page, delivered):
    url = web.page("/hook", page, 200, {"Content-Type": "text/html"})
    run = pipeloom.Run(n.items([{"id": 1}]) | n.send_webhook(url))
    assert (len(list(run)), run.partial) == (delivered, not delivered)


def test_an_item_that_the_receiver_repeats_is_no_refusal(web):
    url = web.route("/checks", lambda request: request.reply(request.body, 201))
    assert list(n.items([{"ok": False}]) | n.send_webhook(url)) == [{"ok": False}]
