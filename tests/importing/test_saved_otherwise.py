"""Another tool's file gives the same flow however an editor saved it."""

import re

import pytest

from pipeloom.engine import PipeloomError
from pipeloom.importing import import_file
from tests.corpus import corpus_files

FILES = ("yahoo/pipes/*", "riko/pipelines/*", "riko/dags/*", "legs/jobs/*.json", "bingdog/*.json", "pluck/*.toml")


@pytest.mark.parametrize("path", corpus_files(*FILES, "feeds/**/*.opml"))
def test_a_real_file_saved_another_way_gives_the_same_flow(path, write, tmp_path):
    def imported(end, encoding):
        declared = re.sub(
            r'(?i)(?<=encoding=")utf-8', encoding.removesuffix("-sig"), path.read_text("utf-8-sig"), count=1
        )
        try:
            flow = import_file(write(path.name, declared.replace("\n", end).encode(encoding)), tmp_path).flow
        except PipeloomError as error:  # a few are refused as they are, such as for having several starts
            return str(error)
        return flow.nodes, flow.wires

    assert imported("\n", "utf-8") == imported("\r\n", "utf-8-sig") == imported("\r\n", "utf-16")
