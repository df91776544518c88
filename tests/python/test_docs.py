import doctest
import json
import re
from pathlib import Path

import pytest

from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.flow.file import flow_from_data

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(block, id=f"{page.name}-{number}")
        for page in PAGES
        for number, block in enumerate(re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    ]


@pytest.mark.parametrize("page", [p for p in PAGES if ">>>" in p.read_text("utf-8") and p.name != "nodes.md"], ids=str)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed


@pytest.mark.parametrize("text", [block for block in blocks("json") if '"pipeloom"' in block.values[0]])
def test_flows_pass_their_checks(text):
    assert make_plan(flow_from_data(json.loads(text))).problems == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_to_a_section_name_one_that_is_there(page):
    for target, section in re.findall(r"\]\(([\w./-]*)#([^)]+)\)", page.read_text("utf-8")):
        headings = re.findall(r"^#+ (.*)", (page.parent / (target or page.name)).read_text("utf-8"), re.MULTILINE)
        assert section in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_limits_page_has_each_variable_of_the_source_once():
    files = (file for folder in ("engine", "nodes", "pipeloom", "studio") for file in (ROOT / folder).rglob("*.py"))
    declared = {name for file in files for name in re.findall(r'\bLimit\("(\w+)"', file.read_text("utf-8"))}
    listed = re.findall(r"`PIPELOOM_(\w+)`", (ROOT / "docs" / "limits.md").read_text("utf-8"))
    assert sorted(listed) == sorted(declared)
