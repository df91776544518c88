"""Finds the real feeds, pages and tables that are kept outside the repository, since their publishers own them."""

import os
from pathlib import Path

import pytest

CORPUS = Path(os.environ.get("PIPELOOM_CORPUS") or Path(__file__).resolve().parents[2] / "shared" / "corpus")

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="no corpus of real files: set PIPELOOM_CORPUS")


def corpus_files(*patterns):
    """Parameters for one test per matching file, or for one skipped test without the corpus."""
    if not CORPUS.is_dir():
        return [pytest.param(None, marks=needs_corpus)]
    paths = sorted(path for pattern in patterns for path in CORPUS.glob(pattern) if path.is_file())
    assert paths, f"the corpus has nothing like {patterns}"
    return [pytest.param(path, id=path.relative_to(CORPUS).as_posix()) for path in paths]
