import json
from base64 import b64decode

import pytest

import pipeloom
from pipeloom import nodes as n
from pipeloom.engine import PipeloomError
from pipeloom.engine.errors import InvalidFlow
from tests.flows import pipeloom_command, template, text_of


def test_case_22_a_reply_that_is_json_is_parsed_whatever_it_is_called(web):
    url = web.page("/api", '{"a":[1]}', headers={"Content-Type": "text/html", "X-Left": "9"})
    [reply] = n.http_request(f"{url}?page=1", query={"q": "a&b é", "id": [1, 2]}, headers={"X-Desk": "news"})
    assert (reply["status"], reply["json"], reply["body"]) == (200, {"a": [1]}, '{"a":[1]}')
    assert reply["headers"]["x-left"] == "9"
    assert web.requests[0].path == "/api?page=1&q=a%26b%20%C3%A9&id=1&id=2"
    assert web.requests[0].headers["X-Desk"] == "news"


@pytest.mark.parametrize(
    ("settings", "content_type", "body"),
    [
        ({"json": {"q": template("{{ q }}"), "n": [1]}}, "application/json", b'{"q":"a\\"&b","n":[1]}'),
        ({"form": {"q": template("{{ q }}")}}, "application/x-www-form-urlencoded", b"q=a%22%26b"),
        ({"body": '{"q": 1}'}, "application/json", b'{"q": 1}'),
        ({"body": "é"}, "text/plain; charset=utf-8", "é".encode()),
        ({"body": "<a/>", "headers": {"content-type": "text/xml"}}, "text/xml", b"<a/>"),
    ],
)
def test_a_body_is_sent_for_each_item(web, settings, content_type, body):
    [reply] = n.items([{"q": 'a"&b'}]) | n.http_request(web.page("/", "done", 201), method="PUT", **settings)
    [request] = web.requests
    assert (request.method, request.headers["Content-Type"], request.body) == ("PUT", content_type, body)
    assert reply["status"] == 201 and "json" not in reply


def test_an_error_status_fails_unless_it_is_allowed(web):
    with pytest.raises(PipeloomError, match="404"):
        list(n.http_request(f"{web.url}/gone"))
    assert [reply["status"] for reply in n.http_request(f"{web.url}/gone", allow_statuses=[404])] == [404]


@pytest.mark.parametrize(("status", "requests"), [(422, 1), (503, 2)])
def test_an_allowed_error_keeps_its_body_and_headers(web, status, requests):
    url = web.page("/", '{"error": "no town"}', status, {"X-Reason": "town"})
    (reply,) = n.http_request(url, allow_statuses=[status], http={"retries": 1})
    assert (reply["status"], reply["json"], reply["headers"]["x-reason"]) == (status, {"error": "no town"}, "town")
    assert len(web.requests) == requests


@pytest.mark.parametrize(("method", "requests"), [("get", 1), ("HEAD", 1), ("post", 0), ("DELETE", 0)])
def test_a_dry_run_only_fetches(web, method, requests):
    list(pipeloom.run(n.http_request(web.page("/", ""), method=method), dry_run=True))
    assert len(web.requests) == requests


def test_sending_needs_trust(web, write):
    flow = write("a.flow.json", text_of(ask=("http_request", {"url": web.page("/", ""), "method": "POST"})))
    done = pipeloom_command("run", flow)
    assert (done.returncode, web.requests) == (2, [])
    assert "send data to" in done.stderr


@pytest.mark.parametrize(
    "settings",
    [
        {"method": template("POST")},
        {"body": "a"},
        {"method": "POST", "body": "a", "form": {"a": "b"}},
        {"method": "POST", "json": {"a": {"b": template("{{ q }}")}}},
    ],
)
def test_settings_that_would_not_be_sent_as_meant_are_refused(web, settings):
    with pytest.raises(InvalidFlow):
        list(n.http_request(web.url, **settings))


def test_a_body_from_a_template_is_never_dropped(web):
    with pytest.raises(PipeloomError, match="not sent with GET"):
        list(n.items([{"q": "a"}]) | n.http_request(web.page("/", ""), body=template("{{ q }}"), on_error="stop"))


def test_a_secret_in_the_query_stays_out_of_the_item(web, monkeypatch):
    monkeypatch.setenv("PIPELOOM_SECRET_KEY", "s3 cr/3t")
    [reply] = n.http_request(web.page("/", ""), query={"key": template("{{ secrets.key }}")})
    assert "3t" in web.requests[0].path and "3t" not in json.dumps(reply)


@pytest.mark.parametrize("content_type", ["image/png", "text/plain", ""])
@pytest.mark.parametrize("body", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff", b"%PDF-1.7\n%\xe2\xe3\xcf\xd3"])
def test_a_reply_that_is_no_text_comes_whole_as_base64(web, content_type, body):
    [reply] = n.http_request(web.page("/", body, headers={"Content-Type": content_type}))
    assert b64decode(reply["base64"]) == body and "body" not in reply


@pytest.mark.parametrize(
    ("content_type", "encoding"),
    [("application/octet-stream", "utf-8"), ("text/csv", "cp1252"), ("application/json", "utf-16"), ("", "utf-8-sig")],
)
def test_text_is_text_whatever_its_type_and_encoding(web, content_type, encoding):
    text = '["Café crème", "thé à la menthe"]'
    [reply] = n.http_request(web.page("/", text.encode(encoding), headers={"Content-Type": content_type}))
    assert (reply["body"], reply["json"]) == (text, json.loads(text))


@pytest.mark.parametrize("body", ['{"q": "{{ q }}"}', '[{"q": "{{ q }}"}]', '{"index": 1}\n{"q": "{{ q }}"}\n'])
def test_text_stays_text_in_a_body_that_is_typed_as_json(web, body):
    list(n.items([{"q": 'a"\n'}]) | n.http_request(web.page("/", ""), method="POST", body=template(body)))
    assert web.requests[0].body.decode() == body.replace("{{ q }}", 'a\\"\\n')


def test_a_302_after_a_form_leads_to_its_result_unless_that_is_a_login_page(web):
    url = web.page("/form", "", 302, {"Location": web.page("/next", "Thank you")})
    flow = n.http_request(url, method="POST", form={"name": "desk"})
    assert [item["body"] for item in flow] == ["Thank you"]
    web.page("/next", '<input type="password">')
    with pytest.raises(PipeloomError, match="nothing was delivered"):
        list(flow)
