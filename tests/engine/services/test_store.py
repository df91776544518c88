"""Trust grants, and whose state is whose."""

import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.state.database import Database
from pipeloom.engine.state.home import cache_folder, state_folder


def test_grants_last_until_replaced_or_revoked(store):
    assert store.grants("/a") is None
    store.grant("/a", {"old"}), store.grant("/a", {"x", "y"}), store.grant("/b", set())
    store.close()
    assert (store.grants("/a"), store.grants("/b")) == ({"x", "y"}, frozenset())
    store.revoke("/a")
    assert (store.grants("/a"), store.grants("/b")) == (None, frozenset())


def test_case_04_a_key_keeps_the_time_it_was_first_seen(store):
    (first,) = store.state("id", None, {}).first_seen("page", ["/a"])
    store.close()
    b, a, b_again = store.state("id", None, {}).first_seen("page", ["/b", "/a", "/b"])
    assert first == a < b == b_again
    assert a.tzinfo


def test_a_first_time_may_be_given_and_a_look_records_nothing(store):
    state, then = store.state("id", None, {}), datetime(2026, 3, 1, tzinfo=UTC)
    (looked,) = state.first_seen("page", ["/a"], record=False)
    assert state.first_seen("page", ["/a"], [then]) == state.first_seen("page", ["/a"], record=False) == [then]
    assert looked > then


def test_a_first_time_is_forgotten_once_it_was_unlisted_on_enough_days_of_use(store, monkeypatch):
    monkeypatch.setattr("pipeloom.engine.state.dates.DAYS_KEPT", 3)
    state, then = store.state("id", None, {}), datetime(2026, 3, 1, tzinfo=UTC)

    def remembered_after(day, *listed):
        monkeypatch.setattr("pipeloom.engine.state.dates.today", lambda: day)
        state.first_seen("page", listed)
        return [time == then for time in state.first_seen("page", ["/stays", "/goes"], record=False)]

    monkeypatch.setattr("pipeloom.engine.state.dates.today", lambda: 1)
    state.first_seen("page", ["/stays", "/goes"], [then, then])
    assert [remembered_after(day, "/stays") for day in (2, 2, 2, 2, 900, 901)] == [[True, True]] * 6
    assert [remembered_after(day, "/stays") for day in range(902, 910)] == [[True, False]] * 8


def test_state_belongs_to_one_flow_one_node_and_one_set_of_inputs(store):
    store.state("id", None, {"a": 1, "b": 2}).put("node", "name", {"k": [1]})
    assert store.state("id", None, {"b": 2, "a": 1}).get("node", "name") == {"k": [1]}
    assert store.state("id", None, {"a": 1, "b": 2}).get("other", "name") is None
    assert store.state("id", None, {"a": 1, "b": 3}).get("node", "name") is None
    assert store.state("other", None, {"a": 1, "b": 2}).get("node", "name") is None


def test_a_move_keeps_state_and_a_copy_starts_its_own(store, write, tmp_path):
    original = write("a.flow.json", "")
    store.state("id", original, {}).put("n", "v", "original")
    moved = original.rename(tmp_path / "b.flow.json")
    assert store.state("id", moved, {}).get("n", "v") == "original"
    assert store.state("id", write("a.flow.json", ""), {}).get("n", "v") is None
    assert store.state("id", moved, {}).get("n", "v") == "original"


def test_case_11_state_survives_the_save_that_gives_a_flow_its_id(store, write):
    path = write("a.flow.json", "")
    store.state("", path, {}).put("n", "v", 1)
    assert store.state("id", path, {}).get("n", "v") == 1
    assert store.state("another", path, {}).get("n", "v") is None


def test_a_flow_without_an_id_inherits_nothing(store, tmp_path):
    store.state("", tmp_path / "deleted.flow.json", {}).put("n", "v", 1)
    store.close()
    assert store.state("", tmp_path / "new.flow.json", {}).get("n", "v") is None


def test_threads_and_processes_agree_from_the_very_first_use(store):
    script = """
from pipeloom.engine.services.store import Store
print(Store().state("id", None, {}).first_seen("n", list("abc")))
"""

    def ask(number):
        if number < 4:
            return subprocess.check_output([sys.executable, "-c", script], text=True).strip()
        return str(store.state("id", None, {}).first_seen("n", list("abc")))

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(ask, range(20)))) == 1


def test_an_older_schema_is_upgraded_and_a_newer_one_refused(tmp_path):
    migrations = [["CREATE TABLE t (a)", "INSERT INTO t VALUES (1)"], ["ALTER TABLE t ADD b DEFAULT 2"]]

    def rows(version):
        with closing(Database(lambda: tmp_path / "s.db", migrations[:version])) as file, file.transaction() as sql:
            return sql.execute("SELECT * FROM t").fetchall()

    assert [rows(1), rows(2)] == [[(1,)], [(1, 2)]]
    with pytest.raises(PipeloomError, match=r"s\.db was written by a newer Pipeloom"):
        rows(1)
    with closing(sqlite3.connect(tmp_path / "s.db")) as sql:
        assert sql.execute("PRAGMA user_version").fetchone() == (2,)


def test_an_unusable_home_matters_only_when_something_must_be_kept(store, home):
    (home / "state").write_text("in the way")
    assert store.grants("/a") is None
    with pytest.raises(PipeloomError, match=r"Cannot keep state.*PIPELOOM_HOME"):
        store.grant("/a", {"x"})


def test_a_damaged_store_is_named(store):
    (state_folder() / "state.sqlite3").write_text("not a database " * 99)
    with pytest.raises(PipeloomError, match=r"state\.sqlite3: file is not a database"):
        store.grants("/a")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_the_folders_are_private(home):
    assert [(path.parent, path.stat().st_mode & 0o777) for path in (state_folder(), cache_folder())] == [
        (home, 0o700)
    ] * 2
