from contextlib import closing

import pytest

import pipeloom
from pipeloom import Run, RunFailed, TrustNeeded
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.services.store import Store
from pipeloom.engine.trust.consent import grant, unmet
from pipeloom.engine.trust.needs import needs_of
from tests.flows import rss, template, text_of
from tests.loopback import Site

ROWS = ("items", {"items": [{"title": "a"}]})


@pytest.fixture
def saved(write):
    return lambda wires=(), **nodes: pipeloom.load(write("flows/a.flow.json", text_of(wires, **nodes)))


def asked(flow):
    return [str(need) for need in unmet(needs_of(make_plan(flow).raise_errors()), None)]


def trust(flow):
    with closing(Store()) as store:
        grant(store, flow, needs_of(make_plan(flow)))


def test_public_addresses_and_the_own_folder_are_free(saved, write):
    write("flows/data/a.xml", rss("a"))
    assert asked(saved(feed=("fetch_feed", {"sources": ["https://blog.example/feed", "data/a.xml"]}))) == []
    assert len(list(saved(feed=("fetch_feed", {"sources": ["data/a.xml"]})))) == 1


def test_what_the_user_gives_as_an_input_is_free(saved, write, web):
    flow = saved(["at feed.sources"], at="input", feed="fetch_feed")
    for address in (write("elsewhere.xml", rss("a")), web.page("/", rss("a"))):
        assert len(list(pipeloom.run(flow, {"at": str(address)}))) == 1


def test_a_visitors_input_opens_no_file_and_no_private_host(saved, write, web):
    flow = saved(["at feed.sources"], at="input", feed="fetch_feed")
    for address in (write("flows/own.xml", rss("a")), web.page("/", rss("a"))):
        with pytest.raises(RunFailed):
            list(Run(flow, inputs={"at": str(address)}, visitor=True, trust=True))
    assert not web.requests


def test_each_kind_of_need_is_listed_and_nothing_runs(saved, tmp_path, web):
    flow = saved(
        ["table api save"],
        table=("read_table", {"source": "../private.csv"}),
        api=("fetch_json", {"source": template(web.url + "/?q={{ cell }}&key={{ secrets.KEY }}")}),
        save=("write_file", {"path": "out.json"}),
    )
    target = web.url + "/?q={{ cell }}&key={{ secrets.KEY }}"
    assert asked(flow) == [
        f"table: read {tmp_path / 'private.csv'}",
        "api: reach the private address 127.0.0.1",
        f"api: put a file's content into requests to {target}",
        f"api: use the secret KEY for {target}",
        f"save: write {tmp_path / 'flows' / 'out.json'}",
    ]
    with pytest.raises(TrustNeeded, match="--trust"):
        pipeloom.run(flow)


@pytest.mark.parametrize(
    "nodes",
    [
        {
            "at": ("input", {"default": "../secret.csv"}),
            "table": ("read_table", {"source": template("{{ inputs.at }}")}),
        },
        {"table": ("read_table", {"source": template("{{ '../secret.csv' }}")})},
        {"table": ("read_table", {"source": "link.csv"})},
    ],
)
def test_reading_elsewhere_cannot_be_disguised(nodes, saved, write, tmp_path):
    secret = write("secret.csv", "a\n1\n")
    flow = saved(**nodes)
    (tmp_path / "flows" / "link.csv").symlink_to(secret)
    with pytest.raises(TrustNeeded, match="read "):
        pipeloom.run(flow)


def test_a_files_content_cannot_reach_a_request_by_a_wired_setting(saved):
    flow = saved(
        ["table pick api.http.headers.X"],
        table=("read_table", {"source": "own.csv"}),
        pick=("pick_value", {"field": "a"}),
        api=("fetch_json", {"source": "https://api.example/"}),
    )
    assert asked(flow) == ["api: put a file's content into requests to https://api.example/"]


def test_a_files_content_cannot_reach_a_request_by_paging(saved, write, web):
    write("flows/own.json", '{"items": [1], "key": "private"}')
    paging = {"source": "own.json", "path": "items", "next": f"join('', ['{web.url}/?', key])"}
    with pytest.raises(TrustNeeded, match="put a file's content into requests"):
        list(saved(api=("fetch_json", paging)))
    assert not web.requests


def test_trust_outlasts_a_new_filter_but_not_a_new_destination(saved, tmp_path):
    trust(saved(["rows save"], rows=ROWS, save=("write_file", {"path": "a.json"})))
    list(saved(["rows top save"], rows=ROWS, top="limit", save=("write_file", {"path": "a.json"})))
    assert (tmp_path / "flows" / "a.json").exists()
    with pytest.raises(TrustNeeded):
        list(saved(["rows save"], rows=ROWS, save=("write_file", {"path": "b.json"})))


def test_trust_covers_what_decides_a_wired_destination(saved):
    def with_default(path):
        return saved(["rows save", "to save.path"], rows=ROWS, to=("input", {"default": path}), save="write_file")

    trust(with_default("a.json"))
    list(with_default("a.json"))
    with pytest.raises(TrustNeeded):
        list(with_default("../b.json"))


def test_trust_stays_with_the_path(saved, write):
    flow = saved(["rows save"], rows=ROWS, save=("write_file", {"path": "a.json"}))
    trust(flow)
    with pytest.raises(TrustNeeded):
        pipeloom.run(write("flows/copy.flow.json", flow.path.read_bytes()))


def test_fetched_text_opens_no_file_and_reaches_only_named_private_hosts(saved, write, web):
    with Site("127.0.0.2") as other:
        links = [write("flows/own.json", "[1]").as_posix(), other.page("/", "[2]"), web.page("/ok", "[3]")]
        listing = web.page("/", str([{"url": link} for link in links]).replace("'", '"'))
        flow = saved(
            ["a b"], a=("fetch_json", {"source": listing}), b=("fetch_json", {"source": template("{{ url }}")})
        )
        run = Run(flow, trust=True)
        assert list(run) == [{"value": 3}]
        assert (len(run.problems), other.requests) == (2, [])


def test_a_secret_is_sent_but_never_shown(saved, web, monkeypatch):
    monkeypatch.setenv("PIPELOOM_SECRET_KEY", "s3cr3t/+")
    flow = saved(api=("fetch_json", {"source": template(web.url + "/gone?key={{ secrets.KEY }}")}))
    with pytest.raises(RunFailed, match="404") as caught:
        list(Run(flow, trust=True))
    assert web.requests[0].path == "/gone?key=s3cr3t%2F%2B"
    assert "s3cr3t" not in str(caught.value)


LISTED = {"files": ("list_files", {"pattern": "*.csv"}), "table": ("read_table", {"source": template("{{ path }}")})}


def test_reading_the_listed_files_of_the_own_folder_is_free(saved, write):
    write("flows/a.csv", "town\nRye\n")
    flow = saved(["files few table"], few="limit", **LISTED)
    assert asked(flow) == []
    assert [item["town"] for item in pipeloom.run(flow)] == ["Rye"]


def test_neither_the_names_nor_the_content_of_listed_files_reach_a_request(saved):
    address = template("https://api.example/{{ name }}")
    api, change = ("fetch_json", {"source": address}), ("set_fields", {"fields": [{"name": "path", "value": address}]})
    for wires, other, leaking in [
        ("files table other", api, "other"),
        ("files other table", change, "table"),
        ("files table other", LISTED["table"], "other"),
    ]:
        (need,) = asked(saved([wires], other=other, **LISTED))
        assert need.startswith(f"{leaking}: put a file's content into requests")


@pytest.mark.parametrize("maker", ["set_fields", "build_item", "build_url"])
def test_a_private_address_that_the_flow_builds_is_one_that_it_names(saved, web, maker):
    web.page("/a", "[1]")
    url = template(web.url + "/{{ title }}")
    settings = {"base": url, "to": "url"} if maker == "build_url" else {"fields": [{"name": "url", "value": url}]}
    flow = saved(
        ["rows make api"], rows=ROWS, make=(maker, settings), api=("fetch_json", {"source": template("{{ url }}")})
    )
    assert asked(flow) == ["make: reach the private address 127.0.0.1"]
    assert list(Run(flow, trust=True)) == [{"value": 1}]


def test_a_private_address_that_no_request_can_get_is_not_named(saved):
    flow = saved(
        ["rows api mark"],
        rows=ROWS,
        api=("fetch_json", {"source": template("https://api.example/{{ title }}")}),
        mark=("set_fields", {"fields": [{"name": "home", "value": "http://localhost/"}]}),
    )
    assert asked(flow) == []
