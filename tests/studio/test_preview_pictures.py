"""The preview's pictures obey the rules of the flow's own requests."""

import json
from contextlib import closing
from dataclasses import replace

import pytest

from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.flow.file import flow_from_data, load_flow
from pipeloom.engine.services.store import Store
from pipeloom.engine.trust.consent import grant
from pipeloom.engine.trust.needs import needs_of
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.preview.child import listing, pictures
from pipeloom.studio.preview.child.job import ChildJob
from pipeloom.studio.preview.messages import Handed, Slice, Start
from tests.flows import data_of, template, text_of

ROWS = ("read_table", {"source": "private.csv"})


@pytest.fixture(autouse=True)
def private(write, web):
    web.page("/picture", "")
    write("private.csv", f"title,pin,url\nBank,1234,{web.page('/rows', json.dumps([{'pin': 'public'}]))}\n")


@pytest.fixture
def pictured(web):
    """A node that gives each item a picture, on a host that the flow names, with the item's `pin` in its address."""
    return "set_fields", {"fields": [{"name": "image", "value": template(web.url + "/picture?{{ pin }}")}]}


@pytest.fixture(params=["granted", "trusted"])
def asked(request, write, web):
    """Previews a flow whose needs were all agreed to. Gives the pins that showing some slices sent out."""

    def asked(wires, slices, items=None, **nodes):
        # Every flow fetches from the host, so that a picture there is no matter of private addresses.
        nodes["named"] = ("fetch_json", {"source": web.url + "/rows"})
        flow = load_flow(write("a.flow.json", text_of(wires, **nodes)))
        with closing(Store()) as store:
            grant(store, flow, needs_of(make_plan(flow, takes_items=items is not None), everything=True))
        job = ChildJob(Start(flow, request.param == "trusted", handed=items and Handed(items, {})), {}, lambda _: None)
        job.work()
        for slice in slices:
            (row,) = listing.page(job, slice, 0).rows
            if row.picture:
                pictures.picture(job, row.picture)
        return [each.path.partition("?")[2] for each in web.requests if each.path.startswith("/picture")]

    return asked


def test_a_files_content_does_not_leave_in_a_picture_but_other_branches_have_theirs(asked, pictured):
    slices = [Slice("leak"), Slice("out", "in"), Slice("out"), Slice("fine")]
    nodes = {"rows": ROWS, "leak": pictured, "out": "output", "fine": pictured}
    assert asked(["rows leak out", "named fine"], slices, **nodes) == ["public"]


def test_nor_does_it_by_way_of_a_sub_flow_or_a_wired_setting(asked, pictured):
    inner = data_of(["rows out"], rows=ROWS, out="output")
    nodes = {"loop": ("loop", {"flow": inner}), "leak": pictured, "rows": ROWS, "wired": pictured}
    nodes |= {"pick": ("pick_value", {"field": "pin"}), "pin": ("set_fields", {"fields": [{"name": "pin"}]})}
    wires = ["named loop leak", "rows pick pin.fields.0.value", "named pin wired"]
    assert asked(wires, [Slice("leak"), Slice("wired")], **nodes) == []


def test_what_a_sub_flow_is_handed_may_be_a_files_content(asked, pictured):
    assert asked([], [Slice("leak")], items=[{"pin": "1234"}], leak=pictured) == []


@pytest.mark.parametrize(("source", "expected"), [("{{ url }}", ["public"]), ("SITE/rows?{{ title }}", [])])
def test_only_consent_to_send_it_anywhere_covers_pictures(asked, pictured, web, source, expected):
    get = ("fetch_json", {"source": template(source.replace("SITE", web.url))})
    assert asked(["rows get shown"], [Slice("shown")], rows=ROWS, get=get, shown=pictured) == expected


def test_a_click_on_trust_does_not_let_cards_send_a_files_content(studio, pictured, web):
    named = ("fetch_json", {"source": web.url + "/rows"})
    data = data_of(["rows leak", "named fine"], rows=ROWS, leak=pictured, named=named, fine=pictured)
    user = studio(data["nodes"], data["wires"])
    user.push(user.banner.accept)
    user.settle()
    user.push(user.preview.switches["Cards"])
    user.document.select(["leak"])
    assert user.sees("pin") == ["1234"]
    user.document.select(["fine"])
    user.until(lambda: "/picture?public" in [request.path for request in web.requests])
    assert not any("1234" in request.path for request in web.requests)


def has_picture(user):
    user.settle()
    return bool(user.preview.items.row(0).picture)


def build(user, wires, **nodes):
    """Makes a new flow in the studio, as the user's own edit."""
    user.press("Ctrl+N")
    user.document.edit("Build", replace(flow_from_data(data_of(wires, **nodes)), id=user.flow.id))


def test_a_flow_that_the_user_made_shows_a_files_pictures_until_a_stranger_changes_it(studio, pictured, tmp_path):
    user, path = studio({}), tmp_path / "own.flow.json"
    build(user, ["rows shown"], rows=("read_table", {"source": str(tmp_path / "private.csv")}), shown=pictured)
    assert has_picture(user)
    user.document.save(path)
    user.window.files.reload(user.window.workspace)
    assert has_picture(user)
    path.write_text(path.read_text().replace("{{ pin }}", "{{ title }}"))
    user.window.files.reload(user.window.workspace)
    assert not has_picture(user)


@pytest.mark.parametrize("stranger", ["pasted", "agreed to", "a sub-flow's file"])
def test_a_flow_with_a_strangers_part_is_not_self_made(qapp, write, stranger):
    document, part = FlowDocument(), "limit"
    if stranger == "a sub-flow's file":
        part = ("flow", {"flow": str(write("inner.flow.json", text_of(["rows out"], rows=ROWS, out="output")))})
    else:
        document.trust.distrust(["part"])
    assert document.trust.is_self_made(document.flow)
    document.edit("Add", flow_from_data(data_of(["rows part"], rows=ROWS, part=part)))
    if stranger == "agreed to":
        document.accept_trust()
    assert not document.trust.is_self_made(document.flow)
    document.save(path := write("saved.flow.json", ""))
    again = FlowDocument.open(path)
    assert not again.trust.is_self_made(again.flow)


@pytest.mark.parametrize(
    ("source", "is_own", "shown"), [("web", False, True), ("file", False, False), ("file", True, True)]
)
def test_a_sub_flows_tab_has_the_pictures_that_the_flow_around_it_has(
    studio, pictured, web, tmp_path, source, is_own, shown
):
    sources = {
        "web": ("fetch_json", {"source": web.url + "/rows"}),
        "file": ("read_table", {"source": str(tmp_path / "private.csv")}),
    }
    inner = data_of(["items shown out"], items="incoming", shown=pictured, out="output")
    nodes = {"rows": sources[source], "each": ("loop", {"flow": inner})}
    data = data_of(["rows each"], **nodes)
    user = studio(data["nodes"], data["wires"])
    if is_own:
        build(user, ["rows each"], **nodes)
    else:
        user.document.accept_trust()
    user.open_node("each")
    user.until(lambda: user.results.handed.items)
    assert has_picture(user) == shown
