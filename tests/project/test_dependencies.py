"""pyproject.toml names what the code imports, and constraints.txt pins what pyproject.toml names."""

import sys
from importlib.metadata import packages_distributions

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

REPIN = "run the command at the top of constraints.txt"
SYSTEMS = {"linux": ("Linux", "posix"), "darwin": ("Darwin", "posix"), "win32": ("Windows", "nt")}


@pytest.fixture(scope="module")
def pins(root):
    lines = (root / "constraints.txt").read_text(encoding="utf-8").splitlines()
    return [Requirement(line) for line in lines if not line.startswith("#")]


def requirements(pyproject, without=()):
    project = pyproject["project"]
    extras = [lines for extra, lines in project["optional-dependencies"].items() if extra not in without]
    return [Requirement(line) for lines in [project["dependencies"], *extras] for line in lines]


def test_a_pin_is_a_name_and_one_version(pins):
    assert pins
    assert [str(pin) for pin in pins if pin.url or [part.operator for part in pin.specifier] != ["=="]] == []


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13"])
def test_the_pins_satisfy_pyproject(pins, pyproject, python, system):
    machine = {"python_version": python, "python_full_version": f"{python}.0", "sys_platform": system}
    machine["platform_system"], machine["os_name"] = SYSTEMS[system]

    def applying(candidates):
        return [(canonicalize_name(r.name), r) for r in candidates if not r.marker or r.marker.evaluate(machine)]

    pinned = {name: next(iter(pin.specifier)).version for name, pin in applying(pins)}
    wanted = applying(requirements(pyproject))
    assert [str(r) for name, r in wanted if name not in pinned or pinned[name] not in r.specifier] == [], REPIN


def test_every_imported_library_is_a_dependency(pyproject):
    graph = grimp.build_graph("pipeloom", include_external_packages=True, cache_dir=None)
    libraries = {module.partition(".")[0] for module in graph.modules} - sys.stdlib_module_names - {"pipeloom"}
    declared = {canonicalize_name(r.name) for r in requirements(pyproject, without=["dev"])}
    providers = packages_distributions()
    assert "msgspec" in libraries
    assert {name for name in libraries if declared.isdisjoint(map(canonicalize_name, providers.get(name, [])))} == set()
