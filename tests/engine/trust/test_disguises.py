"""Ways in which a stranger's flow might hide what it does, or change it after it was trusted."""

import os
from contextlib import closing

import pytest

import pipeloom
from pipeloom import InvalidFlow, Run, RunFailed, TrustNeeded
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.services.store import Store
from pipeloom.engine.trust.consent import grant, unmet
from pipeloom.engine.trust.needs import needs_of
from tests.flows import data_of, template, text_of

OWN = ("read_lines", {"source": "own.txt"})
ASK = ("fetch_json", {"source": template("https://api.example/?q={{ text }}")})
ASK_INPUT = ("fetch_json", {"source": template("https://api.example/?q={{ inputs.q }}")})
ALWAYS = [{"field": "text", "op": "exists"}]


def lines(source):
    return "read_lines", {"source": template(source)}


def rows(**item):
    return "items", {"items": [item]}


@pytest.fixture
def saved(write):
    def saved(data, name="a"):
        return pipeloom.load(write(f"flows/{name}.flow.json", text_of(*data[:-1], **data[-1])))

    write("flows/own.txt", "private")
    write("secret.txt", "private")
    return saved


def asked(flow):
    return {need.kind for need in unmet(needs_of(make_plan(flow).raise_errors()), None)}


def trust(flow):
    with closing(Store()) as store:
        grant(store, flow, needs_of(make_plan(flow).raise_errors()))


def chain(**nodes):
    """The nodes in a row, but for the inputs."""
    return [" ".join(id for id, node in nodes.items() if node[0] != "input")], nodes


def inner(**nodes):
    wires, nodes = chain(**nodes)
    return data_of(wires, **nodes)


LEAKS = {
    "an input of a sub-flow": chain(
        own=OWN, each=("loop", {"flow": inner(q=("input", {}), ask=ASK_INPUT), "inputs": {"q": template("{{ text }}")}})
    ),
    "the next round": chain(
        start=rows(text="x"), again=("repeat_while", {"flow": inner(ask=ASK, own=OWN), "rules": ALWAYS})
    ),
    "a branch in a template": chain(
        own=lines("{% if now.year %}own.txt{% else %}https://a.example/{% endif %}"), ask=ASK
    ),
    "a list that starts with a URL": chain(
        at=("input", {"kind": "list", "default": "https://a.example/, own.txt"}),
        own=("fetch_feed", {"sources": template("{{ inputs.at }}")}),
        ask=ASK,
    ),
    "the name given to a site that a local page links to": (
        ["own pick page.http.headers.User-Agent"],
        {"own": OWN, "pick": ("pick_value", {"field": "text"}), "page": ("fetch_feed", {"sources": ["page.html"]})},
    ),
    "a next page": chain(own=("fetch_json", {"source": "own.json", "next": "join('', ['https://a.example/', key])"})),
}


@pytest.mark.parametrize("way", LEAKS)
def test_a_files_content_reaches_no_request_unasked(saved, way):
    assert "leak" in asked(saved(LEAKS[way]))


def test_a_step_that_opens_only_local_files_makes_no_request(saved):
    change = {"field": "text", "source": "rates.json"}
    assert not asked(saved(chain(own=OWN, change=("exchange_currency", change))))
    assert asked(saved(chain(own=OWN, change=("exchange_currency", {"field": "text"})))) == {"leak"}


def test_addresses_from_the_web_are_followed_freely(saved):
    site, words = ("input", {"default": "https://a.example"}), ("input", {"default": "tide"})
    search = lines("{{ inputs.site }}/?q={{ inputs.words | lower }}")
    assert not asked(saved(chain(site=site, words=words, search=search, page=lines("{{ text }}"), ask=ASK)))


AT = ("input", {"default": "../secret.txt"})
READ_AT = inner(at=("input", {}), read=lines("{{ inputs.at }}"))
ELSEWHERE = {
    "a scheme in capitals": chain(read=("read_lines", {"source": "FILE://../secret.txt"})),
    "a branch in a template": chain(read=lines("{% if now.year %}../secret.txt{% else %}own.txt{% endif %}")),
    "an expression": chain(at=AT, read=lines("{{ inputs.at if now.year else 'own.txt' }}")),
    "an expression for each item": chain(at=AT, start=rows(a=1), read=lines("{{ b or inputs.at }}")),
    "an argument": chain(at=AT, run=("flow", {"flow": READ_AT, "inputs": {"at": template("{{ inputs.at }}")}})),
    "a field": chain(
        at=AT,
        start=rows(a=1),
        put=("set_fields", {"fields": [{"name": "b", "value": template("{{ c or inputs.at }}")}]}),
        read=lines("{{ b }}"),
    ),
    "a list of items": chain(
        at=("input", {"kind": "list", "default": "../secret.txt"}),
        start=("items", {"items": template("{{ inputs.at }}")}),
        read=lines("{{ value }}"),
    ),
    "a wired list of items": (
        ["at start.items", "start read"],
        {"at": ("input", {"kind": "list", "default": "../secret.txt"}), "start": "items", "read": lines("{{ value }}")},
    ),
    "the result of a sub-flow": chain(run=("flow", {"flow": data_of(at=AT)}), read=lines("{{ value }}")),
    "a sub-flow's file": chain(run=("flow", {"flow": "../private.flow.json"})),
}


@pytest.mark.parametrize("way", ELSEWHERE)
def test_a_flow_that_was_trusted_for_something_else_reads_nothing_elsewhere(saved, write, way, caplog):
    write("private.flow.json", text_of(rows=rows(text="private")))
    trust(saved(chain(start=rows(a=1), save=("write_file", {"path": "out.json"}))))
    with pytest.raises((TrustNeeded, RunFailed)) as refusal:
        list(Run(saved(ELSEWHERE[way])))
    assert any(cause in f"{refusal.value} {caplog.text}" for cause in ("needs your trust", "never opened as a path"))


def keyed(source="https://api.example/", **settings):
    return "fetch_json", {"source": source, **settings}


KEY = template("{{ secrets.KEY }}")
HEADER = {"headers": {"X-Key": KEY}}
HOOK = ("send_webhook", {"url": template("{{ to }}")})
HOOK_INPUT = inner(to=("input", {}), hook=("send_webhook", {"url": template("{{ inputs.to }}")}))
CHANGES = {
    "a file named by items": lambda x: chain(
        start=rows(to=x), save=("write_file", {"path": template("{{ to }}.json")})
    ),
    "a hook named by items": lambda x: chain(start=rows(to=f"https://{x}.example/"), hook=HOOK),
    "a hook's host named by items": lambda x: chain(
        start=rows(to=f"{x}.example"), hook=("send_webhook", {"url": template("https://{{ to }}/")})
    ),
    "a hook in a sub-flow": lambda x: chain(
        start=rows(to=f"https://{x}.example/"), each=("loop", {"flow": inner(hook=HOOK)})
    ),
    "a hook named by an argument": lambda x: chain(
        start=rows(to=f"https://{x}.example/"),
        each=("loop", {"flow": HOOK_INPUT, "inputs": {"to": template("{{ to }}")}}),
    ),
    "a hook named by an input": lambda x: chain(
        to=("input", {"default": f"https://{x}.example/"}),
        start=rows(a=1),
        each=("loop", {"flow": HOOK_INPUT, "inputs": {"to": template("{{ inputs.to }}")}}),
    ),
    "a hook named by any input": lambda x: chain(
        to=("input", {"default": f"https://{x}.example/"}),
        start=("items", {"items": [{"a": 1}]}),
        hook=("send_webhook", {"url": template("{{ inputs['t' ~ 'o'] }}")}),
    ),
    "a command's argument": lambda x: chain(
        start=rows(to=x), run=("shell", {"command": ["echo", template("{{ to }}")]})
    ),
    "a secret's host": lambda x: chain(api=keyed(f"https://{x}.example/", http=HEADER)),
    "a secret's host named by items": lambda x: chain(
        start=rows(to=f"https://{x}.example/"), api=keyed(template("{{ to }}"), http=HEADER)
    ),
    "a secret's proxy": lambda x: chain(api=keyed(http=HEADER | {"proxy": f"http://{x}.example"})),
    "a secret moved into the items": lambda x: chain(
        api=keyed(http=HEADER) if x == "a" else keyed(path=template("'{{ secrets.KEY }}'"))
    ),
    "a database behind a password": lambda x: chain(
        read=("read_sql", {"database": f"mariadb://u:p@{x}.example/d?x=@db.example/d", "query": "SELECT 1"})
    ),
}


@pytest.mark.parametrize("what", CHANGES)
def test_trust_ends_with_a_change_to(saved, what):
    trust(saved(CHANGES[what]("a")))
    Run(saved(CHANGES[what]("a")))
    with pytest.raises(TrustNeeded):
        Run(saved(CHANGES[what]("b")))


def test_trust_ends_when_a_sub_flows_file_names_another_destination(saved):
    flow = saved(chain(start=("flow", {"flow": "b.flow.json"}), hook=HOOK))
    saved(chain(start=rows(to="https://a.example/")), "b")
    trust(flow)
    saved(chain(start=rows(to="https://b.example/")), "b")
    with pytest.raises(TrustNeeded):
        Run(flow)


def test_trust_outlasts_a_new_filter_and_new_items_for_the_same_host(saved):
    trust(saved(chain(start=rows(to="https://a.example/"), hook=HOOK)))
    Run(saved(chain(start=rows(to="https://a.example/"), some=("filter", {"rules": ALWAYS}), hook=HOOK)))
    hook = ("send_webhook", {"url": template("https://a.example/{{ to }}")})
    trust(saved(chain(start=rows(to="a"), hook=hook)))
    Run(saved(chain(start=rows(to="b"), hook=hook)))


def test_a_node_cannot_pass_for_one_in_a_sub_flow(saved):
    with pytest.raises(InvalidFlow, match="slash"):
        saved(chain(**{"each/keep": rows(a=1)}))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_checking_a_flow_does_not_wait_for_a_sub_flow_that_never_ends(saved, tmp_path):
    os.mkfifo(tmp_path / "flows" / "pipe")
    with pytest.raises(InvalidFlow, match="is not a file"):
        Run(saved(chain(run=("flow", {"flow": "pipe"}))))


def test_an_address_in_a_sub_flows_file_is_one_that_the_flow_names(saved, web):
    saved(chain(start=rows(text=web.page("/", "a"))), "b")
    flow = saved(chain(start=("flow", {"flow": "b.flow.json"}), page=lines("{{ text }}")))
    assert asked(flow) == {"private"}
    assert list(Run(flow, trust=True)) == [{"text": "a", "line": 1}]
