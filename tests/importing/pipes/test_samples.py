"""Real Yahoo! Pipes exports and riko pipelines, against what their own projects expect of them."""

import json
from itertools import pairwise

import pytest

import pipeloom
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import Field
from pipeloom.importing import import_file
from tests.corpus import CORPUS, corpus_files, needs_corpus

pytestmark = needs_corpus

OURS = {"description": "summary", "y:title": "title", "pubDate": "published", "y:id": "id"}
INCOMPLETE = {"yahoo/pipe_b3d43", "riko/pipe_b3d43", "riko/pipe_c1cfa", "riko/pipe_loop_subpipe"}
EXPLAINED = {"yahoo/pipe_06c4c", "riko/pipe_06c4c", "riko/pipe_a0813", "yahoo/pipe_9420a", "yahoo/pipe_zKJif"}
EXPLAINED |= {"riko/pipe_eb3e2"}
"""Their expectations are wrong, as a test below says."""


def expected(tool):
    return json.loads((CORPUS / tool / "expected.json").read_text()) if CORPUS.is_dir() else {}


def is_among(tool, name, starts):
    return f"{tool}/{name}".startswith(tuple(starts))


def entry(tool, start):
    return next(each for name, each in expected(tool).items() if name.startswith(start))


def imported(tool, sample, web, folder):
    """The sample, with its sources served from loopback."""
    urls = {}
    for number, (url, file) in enumerate(sorted(sample["url_map"].items(), reverse=True)):
        body = (CORPUS / tool / file).read_bytes()
        for old, new in urls.items():  # a saved page names its feed
            body = body.replace(old.encode(), new.encode())
        body = body.replace(b"http://www.sciencedaily.com", web.url.encode())
        urls[url.partition(" (")[0]] = web.page(f"/{number}/{file.rpartition('/')[2].replace('+', '')}", body)
    home = CORPUS / tool / sample["file"]
    for file in (home, *home.parent.glob("pipe_2de0e45*")):  # the sub-pipe
        text = json.dumps(json.loads(file.read_bytes()))
        for old, new in urls.items():
            text = text.replace(f'"{old}"', f'"{new}"')
        (folder / file.name).write_text(text)
    return import_file(folder / home.name, folder).flow


def value(item, path):
    """A field by the old tool's name for it."""
    found = Field(path).get(item)
    if found is None and path == "content":
        return item.get("html", item.get("text"))
    return Field(OURS.get(path, path)).get(item) if found is None else found


def agrees(found, wanted):
    """Blank fields are left out here, where riko keeps them."""
    if isinstance(wanted, dict):
        return all(agrees(value(found or {}, key), part) for key, part in wanted.items())
    if isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(agrees, found, wanted))
    return found == wanted or (wanted == "" and found is None)


def is_whole(item, wanted):
    filled = {key for key, part in item.items() if part not in (None, "", []) and key != "feed"}
    return agrees(item, wanted) and filled <= {*wanted, *(OURS.get(key) for key in wanted)}


def at(items, wanted, test):
    return all(test(value(items[int(index)], key), part) for index in wanted for key, part in wanted[index].items())


CHECKS = {
    "count": lambda items, wanted: len(items) == wanted["eq"] if "eq" in wanted else len(items) > wanted["gt"],
    "items_are": lambda items, wanted: len(items) == len(wanted) and all(map(is_whole, items, wanted)),
    "includes_items": lambda items, wanted: all(any(is_whole(item, each) for item in items) for each in wanted),
    "every_item_is": lambda items, wanted: all(is_whole(item, wanted) for item in items),
    "item_equals": lambda items, wanted: at(items, wanted, agrees),
    "item_contains": lambda items, wanted: at(items, wanted, str.__contains__),
    "item_startswith": lambda items, wanted: at(items, wanted, str.startswith),
    "item_nonempty": lambda items, wanted: all(value(items[int(i)], key) for i in wanted for key in wanted[i]),
    "every_item_contains": lambda items, wanted: all(
        part in value(item, key).lower() for item in items for key, part in wanted.items()
    ),
    "strictly_descending": lambda items, key: all(value(a, key) > value(b, key) for a, b in pairwise(items)),
    "first_later_than_last": lambda items, key: value(items[0], key) > value(items[-1], key),
}


@pytest.mark.parametrize("path", corpus_files("yahoo/pipes/*", "riko/pipelines/*", "riko/dags/*"))
def test_every_sample_imports(path, tmp_path):
    result = import_file(path, tmp_path)
    assert result.is_complete != is_among(path.parts[-3], path.stem, INCOMPLETE), result.report
    assert not make_plan(result.flow).errors or path.stem == "pipe_loop_subpipe"


@pytest.mark.parametrize(
    ("tool", "sample"),
    [
        pytest.param(tool, sample, id=f"{tool}/{name}")
        for tool in ("yahoo", "riko")
        for name, sample in expected(tool).items()
        if sample["offline"] and not is_among(tool, name, EXPLAINED) and "declared_inputs" not in sample["asserts"]
    ],
)
def test_an_offline_sample_gives_its_expected_result(tool, sample, web, tmp_path):
    items = list(pipeloom.run(imported(tool, sample, web, tmp_path), sample["inputs"], trust=True))
    counts = [("count", sample["stated_count"])] if sample.get("count_reproduced") else []
    assert items
    for check, wanted in [*sample["asserts"].items(), *sample.get("observed", {}).items(), *counts]:
        assert CHECKS[check](items, wanted), (check, wanted, len(items), items[0])


@pytest.mark.parametrize("tool", ["yahoo", "riko"])
def test_inputs_are_declared_as_the_pipe_declares_them(tool, tmp_path):
    sample = entry(tool, "pipe_5fabf")
    flow = import_file(CORPUS / tool / sample["file"], tmp_path).flow
    inputs = {name: (step.settings["kind"], step.settings["default"]) for name, step in make_plan(flow).inputs.items()}
    wanted = {each["name"]: ("text", each["default"]) for each in sample["asserts"]["declared_inputs"]}
    assert inputs == wanted | {"dateinput1": ("date", "2010-10-14"), "numberinput1": ("number", 12121)}


@pytest.mark.parametrize("file", ["yahoo/pipes/testpipe1.json", "riko/pipelines/pipe_testpipe1.json"])
def test_a_saved_source_is_found_from_the_new_folder(file, tmp_path):
    assert len(list(pipeloom.run(import_file(CORPUS / file, tmp_path).flow, trust=True))) == 4


def result(tool, start, web, folder):
    return list(pipeloom.run(imported(tool, entry(tool, start), web, folder), trust=True))


@pytest.mark.parametrize("tool", ["yahoo", "riko"])
def test_titles_are_sorted_as_in_a_dictionary(tool, web, tmp_path):
    """pipe2py and riko go by code points, which puts "AP" before "American"."""
    titles = [item["title"] for item in result(tool, "pipe_06c4c", web, tmp_path)]
    assert len(titles) == 5
    assert titles == sorted(titles, key=str.casefold, reverse=True)
    assert any("American woman is being held hostage" in title for title in titles)


def test_a_link_out_of_a_page_is_absolute(web, tmp_path):
    """riko expects "/", which leads nowhere once it is in a feed."""
    items = result("riko", "pipe_a0813", web, tmp_path)
    assert len(items) == 94
    assert agrees(items[0], entry("riko", "pipe_a0813")["asserts"]["item_equals"]["0"] | {"link": f"{web.url}/"})


def test_a_token_that_the_page_lacks_fails(web, tmp_path):
    """pipe2py gives all the fares as one lump, since the page has respelt the token."""
    with pytest.raises(PipeloomError, match=r"split: .* has no "):
        result("yahoo", "pipe_9420a", web, tmp_path)


def test_a_help_page_is_not_an_empty_feed(web, tmp_path):
    """pipe2py takes it for one, and expects no items."""
    with pytest.raises(PipeloomError, match="is a page"):
        result("yahoo", "pipe_zKJif", web, tmp_path)


def test_riko_expects_a_replacement_twice_where_its_pattern_also_matches_the_empty_end(web, tmp_path):
    """The pipe builds an address's parameter, and the second, empty `time` would undo the first."""
    sample = entry("riko", "pipe_eb3e2")
    items = list(pipeloom.run(imported("riko", sample, web, tmp_path), sample["inputs"], trust=True))
    assert len(items) == 3
    assert items[0]["ctime"] + "&time=" == sample["asserts"]["item_equals"]["0"]["ctime"]
