"""Requests as they are sent: headers, logins, redirects, proxies, certificates and private addresses."""

import select
import socket
import ssl
import subprocess
import sys
from base64 import b64encode

import pytest
import trustme

from pipeloom.engine.errors import PipeloomError, TrustNeeded, Unreachable
from pipeloom.engine.services.http.hops import first_hop
from pipeloom.engine.services.http.request import HttpOptions, Request
from tests.loopback import Handler, Site


def having(**options):
    return Request(options=HttpOptions(**options))


def basic(login):
    return "Basic " + b64encode(login.encode()).decode()


def redirect(site, path, target, status=302):
    return site.page(path, "", status, {"Location": target})


def test_a_reply_has_its_final_address_headers_and_body(web, http):
    web.page("/new/caf%C3%A9", "hello", headers={"Content-Type": "text/plain", "X-Page": "2"})
    document = http.send(redirect(web, "/old", "new/café".encode().decode("latin-1")))
    assert (document.address, document.body) == (web.url + "/new/caf%C3%A9", b"hello")
    assert (document.content_type, document.headers["x-page"], document.status) == ("text/plain", "2", 200)


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("text/html", '<meta charset="utf-8">Café'.encode()),
        ("text/html; charset=iso-8859-1", "Café".encode("latin-1")),
        ("application/json", '"Café"'.encode()),
        ("", "Café".encode("utf-16")),
    ],
)
def test_case_15_text_follows_the_charset_wherever_it_is_given(web, http, content_type, body):
    assert "Café" in http.send(web.page("/", body, headers={"Content-Type": content_type})).text()


def test_case_21_accept_always_allows_anything(web, http):
    url = web.route("/", lambda r: r.reply("ok", 200 if "*/*" in r.headers["Accept"] else 406))
    assert http.send(url, Request(accept="application/rss+xml")).body == b"ok"


def test_a_connection_is_used_again(web, http):
    url = web.page("/", "ok")
    http.send(url), http.send(url)
    assert len({request.handler.client_address for request in web.requests}) == 1


def test_a_login_comes_from_the_options_or_the_url(web, http):
    url = web.page("/", "ok")
    http.send(url, having(user="désk", password="p:w"))
    assert http.send(url.replace("//", "//desk:p%40ss@")).address == url
    assert [request.headers["Authorization"] for request in web.requests] == [basic("désk:p:w"), basic("desk:p@ss")]


@pytest.mark.parametrize("password", ["hunter2", "hun@ter2", "hun/ter2", "hun#ter2"])
def test_a_password_in_the_url_is_never_shown(web, http, password):
    with pytest.raises(Unreachable) as raised:
        http.send(web.url.replace("//", f"//desk:{password}@") + "/gone")
    assert str(raised.value).startswith(web.url + "/gone: ")
    assert "ter2" not in str(raised.value)


def test_a_long_url_is_shortened_without_showing_part_of_a_token(web, http):
    with pytest.raises(Unreachable) as raised:
        http.send(f"{web.url}/feed?token={'t' * 600}")
    assert str(raised.value) == f"{web.url}…: the server answered 404 Not Found"


@pytest.mark.parametrize("headers", [{"X-A": "1\r\nX-B: 2"}, {"X-A": "1\n"}, {"X-A\nX-B": "1"}, {"X-A: 1": "2"}])
def test_a_header_cannot_add_a_line(web, http, headers):
    with pytest.raises(PipeloomError, match="header"):
        http.send(web.page("/", "ok"), having(headers=headers))
    assert not web.requests


def test_the_flows_headers_replace_ours_in_any_case(web, http):
    http.send(web.page("/", "ok"), having(headers={"user-agent": "Desk €", "accept-encoding": "br"}))
    headers = web.requests[0].headers
    assert [value.encode("latin-1").decode() for value in headers.get_all("User-Agent")] == ["Desk €"]
    assert headers["Accept-Encoding"] == "gzip"


def test_credentials_follow_a_redirect_only_on_the_same_site(web, other, http):
    redirect(web, "/b", other.page("/c", "ok").replace("127.0.0.1", "localhost"))
    url = web.page("/a", "", 302, {"Location": "/b", "Set-Cookie": "session=1"})
    http.send(url, having(user="desk", password="pw", headers={"X-Key": "k"}), {"X-More": "m"})
    names = ("Authorization", "X-Key", "X-More", "Cookie")
    assert [web.requests[1].headers[name] for name in names] == [basic("desk:pw"), "k", "m", "session=1"]
    assert [other.requests[0].headers[name] for name in names] == [None] * 4


def test_a_cookie_lasts_for_one_requests_redirects(web, http):
    wall = {"Location": "/", "Set-Cookie": "seen=1"}
    url = web.route("/", lambda r: r.reply("in") if r.headers["Cookie"] else r.reply("", 302, wall))
    assert [http.send(url).body, http.send(url).body] == [b"in", b"in"]
    assert [request.headers["Cookie"] for request in web.requests] == [None, "seen=1"] * 2


def test_endless_redirects_are_named(web, http):
    redirect(web, "/b", "/a")
    with pytest.raises(Unreachable, match="/a: it redirects in a loop"):
        http.send(redirect(web, "/a", "/b"))
    with pytest.raises(Unreachable, match="more than 20 times"):
        http.send(web.route("/c", lambda r: r.reply("", 302, {"Location": f"/c?{len(web.requests)}"})))


def test_a_redirect_never_leads_to_a_file(web, http, write):
    with pytest.raises(Unreachable, match="not a web address"):
        http.send(redirect(web, "/", write("notes.txt", "private").as_uri()))


@pytest.mark.parametrize(("status", "arrives"), [(303, b""), (307, b"data"), (308, b"data")])
def test_a_post_to_a_moved_address_is_still_delivered(web, http, status, arrives):
    http.send(redirect(web, "/old", web.page("/new", "ok"), status), Request("POST", b"data"))
    assert (web.requests[1].method, web.requests[1].body) == ("POST" if arrives else "GET", arrives)


@pytest.mark.parametrize("status", [301, 302, 303])
def test_a_post_is_sent_again_to_another_spelling_of_its_address(web, http, status):
    http.send(redirect(web, "/hook", web.page("/hook/", "ok"), status), Request("POST", b"data"))
    assert [request.body for request in web.requests] == [b"data", b"data"]


@pytest.mark.parametrize("status", [301, 302])
def test_a_post_that_is_pointed_elsewhere_is_not_known_to_be_taken(web, http, status):
    url = redirect(web, "/hook", web.page("/home", "Welcome"), status)
    with pytest.raises(PipeloomError, match=f"answered {status} and points to .*/home, so the data may not"):
        http.send(url, Request("POST", b"data"))
    assert http.send(url, Request("POST", b"data", allow_statuses=frozenset({status}))).body == b"Welcome"
    assert [request.method for request in web.requests] == ["POST", "POST", "GET"]


def test_the_302_of_google_apps_script_means_done():
    hop = first_hop("https://script.google.com/macros/s/a/exec", Request("POST", b"data"), {})
    result = hop.redirected(302, "https://script.googleusercontent.com/macros/echo?user_content_key=b", ())
    assert (result.method, result.body) == ("GET", None)
    with pytest.raises(PipeloomError, match="may not have been taken"):
        hop.redirected(302, "https://accounts.google.com/ServiceLogin", ())


def test_a_post_is_not_sent_on_to_another_site(web, other, http):
    with pytest.raises(Unreachable, match="another site"):
        http.send(redirect(web, "/", other.page("/", "ok"), 307), Request("POST", b"data"))
    assert not other.requests


@pytest.mark.parametrize("url", ["http://", "http://[", "http://a b/", "http://127.0.0.1:port/", "feed.xml", ""])
def test_a_mistyped_url_gets_a_message(http, url):
    with pytest.raises(Unreachable, match=r"not a valid URL|not a web address"):
        http.send(url)


@pytest.mark.parametrize("spelling", ["127.0.0.1", "localhost", "127.1", "[::ffff:127.0.0.1]"])
def test_an_untrusted_flow_does_not_even_connect_to_a_private_address(make_http, spelling):
    with socket.create_server(("127.0.0.1", 0)) as server:
        with pytest.raises(TrustNeeded, match="private address"):
            make_http(trusted=False).send(f"http://{spelling}:{server.getsockname()[1]}/", Request(timeout=5))
        assert not select.select([server], [], [], 0)[0]


def test_a_public_name_for_a_private_address_is_refused(web, make_http, monkeypatch):
    real = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **more: real("127.0.0.1", *rest, **more))
    url = web.page("/", "ok").replace("127.0.0.1", "news.example")
    with pytest.raises(PipeloomError, match=r"news\.example is a private address"):
        make_http().send(url)
    assert not web.requests
    assert make_http("news.example").send(url).private_hosts == {"news.example"}


def test_a_redirect_reaches_only_private_hosts_that_the_flow_names(web, other, make_http):
    url = redirect(web, "/", other.page("/", "ok").replace("127.0.0.1", "localhost"))
    with pytest.raises(PipeloomError, match="localhost is a private address"):
        make_http("127.0.0.1").send(url)
    assert not other.requests


def test_the_proxy_option_is_used_with_its_login(web, other, http):
    other.page(web.url + "/feed", "by proxy")
    assert http.send(web.url + "/feed", having(proxy=other.url.replace("//", "//desk:pw@"))).body == b"by proxy"
    assert other.requests[0].headers["Proxy-Authorization"] == basic("desk:pw")


def test_the_systems_proxy_needs_no_trust_and_no_proxy_is_honoured(web, other, make_http, monkeypatch):
    url = web.page("/feed", "direct")
    other.page(url, "by proxy")
    monkeypatch.setenv("http_proxy", f"localhost:{other.server_port}")
    assert make_http("127.0.0.1").send(url).body == b"by proxy"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert make_http("127.0.0.1").send(url).body == b"direct"


@pytest.mark.parametrize("named", ["localhost", "127.0.0.1"])
def test_both_a_flows_proxy_and_the_target_behind_it_must_be_allowed(web, other, make_http, named):
    with pytest.raises(PipeloomError, match="private address"):
        make_http(named).send(web.url, having(proxy=f"http://localhost:{other.server_port}"))
    assert not other.requests


@pytest.fixture
def secure(tmp_path):
    """An HTTPS server for 127.0.0.1, whose authority is in `bundle`."""
    authority, context, site = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Site()
    authority.issue_cert("127.0.0.1").configure_cert(context)
    site.bundle = str(tmp_path / "ca.pem")
    authority.cert_pem.write_to_path(site.bundle)
    site.socket = context.wrap_socket(site.socket, server_side=True)
    site.url = site.url.replace("http", "https")
    with site:
        yield site


def test_a_certificate_must_be_from_a_known_authority_and_for_the_host(secure, make_http, monkeypatch):
    url = secure.page("/", "ok")
    with pytest.raises(Unreachable, match="certificate is not valid"):
        make_http("127.0.0.1").send(url)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", secure.bundle)
    http = make_http("127.0.0.1", "localhost")
    assert [http.send(url).body, http.send(url).body] == [b"ok", b"ok"]
    with pytest.raises(Unreachable, match=r"certificate is not valid.*localhost"):
        http.send(url.replace("127.0.0.1", "localhost"))


def test_https_goes_through_a_proxys_tunnel(secure, other, http, monkeypatch):
    def tunnel(request):
        with socket.create_connection(secure.server_address) as far:
            request.reply()
            peer = {far: request.handler.connection, request.handler.connection: far}
            while data := (ready := select.select(peer, [], [])[0][0]).recv(65536):
                peer[ready].sendall(data)

    monkeypatch.setattr(Handler, "do_CONNECT", Handler.answer, raising=False)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", secure.bundle)
    url = secure.page("/", "ok")
    with pytest.raises(Unreachable, match="tunnel was refused with status 404"):
        http.send(url, having(proxy=other.url))
    other.route(secure.url.removeprefix("https://"), tunnel)
    assert http.send(url, having(proxy=other.url)).body == b"ok"
    assert [request.method for request in other.requests] == ["CONNECT"] * 2


def test_a_local_file_is_read_without_loading_heavy_libraries():
    script = """
import pathlib, sys, threading
from pipeloom.engine.addresses import Named
from pipeloom.engine.services import files, secrets, sources, store
from pipeloom.engine.services.http import client as http
from pipeloom.engine.trust.permit import Permit
permit = Permit(trusted=True, folder=pathlib.Path())
sources.Sources(http.HttpClient(permit, threading.Event()), files.Files(permit), store.Store()).load(Named("-"), repr)
print(*{"requests", "urllib3", "sqlite3", "keyring", "w3lib", "ssl"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], input="data", text=True).strip() == ""


def test_an_empty_body_is_sent_with_its_length_and_not_in_chunks(web, http):
    http.send(web.page("/", "ok"), Request("POST", b""))
    (request,) = web.requests
    assert (request.headers["Content-Length"], request.headers["Transfer-Encoding"]) == ("0", None)
