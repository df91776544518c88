"""What users install holds the whole program, and works away from the checkout."""

import json
import os
import subprocess
import sys
import sysconfig
import tarfile
import zipfile

import pytest


def build(kind, tree):
    code = f"from setuptools import build_meta; build_meta.build_{kind}('dist')"
    done = subprocess.run([sys.executable, "-c", code], cwd=tree, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    [archive] = (tree / "dist").iterdir()
    return archive


def shipped_files(tree, pyproject):
    return {
        f"{package.replace('.', '/')}/{path.relative_to(tree / folder).as_posix()}"
        for package, folder in pyproject["tool"]["setuptools"]["package-dir"].items()
        for parent, _, names in os.walk(tree / folder)
        for path in (tree / parent / name for name in names)
    }


@pytest.fixture(scope="module", params=["checkout", "checkout without links", "sdist"])
def wheel(request, copy_checkout):
    tree = copy_checkout(links=request.param != "checkout without links")
    if request.param == "sdist":
        with tarfile.open(build("sdist", tree)) as sdist:
            sdist.extraction_filter = getattr(tarfile, "data_filter", None)  # new in 3.11.4
            sdist.extractall(tree / "unpacked")
        [tree] = (tree / "unpacked").iterdir()
    with zipfile.ZipFile(build("wheel", tree)) as archive:
        yield archive


def test_the_wheel_holds_every_tracked_file_and_nothing_else(wheel, copy_checkout, pyproject):
    expected = shipped_files(copy_checkout(), pyproject)
    assert {"pipeloom/py.typed", "pipeloom/engine/flow/model.py"} <= expected
    assert sorted(name for name in wheel.namelist() if ".dist-info/" not in name) == sorted(expected)


def test_the_wheel_runs_a_flow_beside_a_users_own_nodes_module(wheel, tmp_path, write):
    wheel.extractall(tmp_path / "installed")
    write("nodes.py", "raise SystemExit('the wrong nodes')")
    nodes = {"rows": {"type": "items", "settings": {"items": [{"n": 1}]}}, "out": {"type": "output"}}
    write("one.flow.json", json.dumps({"pipeloom": 1, "nodes": nodes, "wires": [["rows", "out"]]}))
    # -S leaves out the hook of the editable install, through which the checkout would stand in for a missing file.
    path = os.pathsep.join([str(tmp_path / "installed"), sysconfig.get_path("purelib")])
    done = subprocess.run(
        [sys.executable, "-S", "-m", "pipeloom", "run", "one.flow.json"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {"n": 1}
