"""Which files are read, and writes that happen whole or not at all."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pipeloom import Run
from pipeloom import nodes as n
from pipeloom.engine.addresses import Named
from pipeloom.engine.errors import PipeloomError, TrustNeeded, Unreachable
from pipeloom.engine.services.files import Files, save
from pipeloom.engine.trust.permit import Permit

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.fixture
def files(tmp_path):
    return Files(Permit(trusted=False, folder=tmp_path / "flow"))


def add(staged, data):
    with staged.writing() as stream:
        stream.write(data)
    return staged


def test_text_from_data_is_never_opened(files, write):
    path = write("flow/a.txt", "text")
    for address in (str(path), path.as_uri(), "-"):
        with pytest.raises(PipeloomError, match="never opened as a path"):
            files.open(address)
    with files.open(Named(path)) as stream:
        assert stream.read() == b"text"


def test_reading_outside_the_flows_folder_needs_trust(files, write):
    with pytest.raises(TrustNeeded):
        files.open(Named(write("elsewhere.txt", "text")))


@pytest.mark.parametrize(
    ("typed", "ending"),
    [("news.example/feed", "write https://news.example/feed"), ("saved.xml", "no such file."), ("a/b.csv", "file.")],
)
def test_a_missing_file_that_looks_like_a_site_gets_a_hint(files, tmp_path, typed, ending):
    (tmp_path / "flow").mkdir()
    with pytest.raises(Unreachable) as raised:
        files.open(Named(tmp_path / "flow" / typed))
    assert str(raised.value).endswith(ending)


def test_standard_input_is_read_once_and_as_it_arrives(files, monkeypatch):
    reading, writing = os.pipe()
    with open(reading) as stdin, open(writing, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        pipe.write(b"piped\n")
        with files.open(Named("-")) as stream:
            assert stream.readline() == b"piped\n"
    with pytest.raises(PipeloomError, match="only once"):
        files.open(Named("-"))


def test_nothing_changes_before_the_commit(files, write, tmp_path):
    path = write("out.txt", "old")
    staged = add(files.create(str(path)), b"new")
    assert path.read_text() == "old"
    staged.commit(), staged.commit(), staged.abort()
    assert (path.read_text(), os.listdir(tmp_path)) == ("new", ["out.txt"])


def test_folders_are_made_only_on_success(files, tmp_path):
    path = tmp_path / "a" / "b" / ("long" * 63)
    staged = add(files.create(str(path)), b"new")
    staged.abort(), staged.abort(), staged.commit()
    assert not os.listdir(tmp_path)
    add(files.create(str(path)), b"new").commit()
    assert path.read_text() == "new"


@posix
def test_a_link_and_its_targets_permissions_stay(write, tmp_path):
    target, link = write("real.txt", "old"), tmp_path / "link.txt"
    target.chmod(0o640)
    link.symlink_to(target)
    save(link, b"new")
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, "new", 0o640)


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(pipe.read_bytes)
        save(pipe, b"through")
        assert (received.result(), pipe.is_fifo()) == (b"through", True)


@posix
def test_redirected_standard_output_is_written_in_its_turn(capfd):
    os.write(1, b"before ")
    save("/dev/stdout", b"ours")
    os.write(1, b" after")
    assert capfd.readouterr().out == "before ours after"


def test_one_path_is_written_twice_only_by_appending(files, write, tmp_path):
    path = write("out.txt", "old\n")
    staged = files.create(str(path), append=True)
    with pytest.raises(PipeloomError, match="written twice"):
        files.create(f"{tmp_path}/./out.txt")
    lines = [b"%d\n" % number for number in range(20)]
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda line: add(files.create(str(path), append=True), line), lines)) == {staged}
    staged.commit()
    first, *rest = path.read_bytes().splitlines(keepends=True)
    assert (first, sorted(rest)) == (b"old\n", sorted(lines))


def test_an_append_that_rewrote_the_start_does_not_join_another_runs(files, write):
    path = write("out.csv", "a\n1\n")
    staged = files.create(str(path), append=True)
    with staged.writing() as stream:
        stream.seek(0)
        stream.write(b"a,b\n1,\n2,2\n")
    path.write_text("a\n1\n3\n")
    with pytest.raises(PipeloomError, match="changed during this run"):
        staged.commit()
    assert path.read_text() == "a\n1\n3\n"


def test_two_runs_that_append_at_once_both_keep_their_part(write, tmp_path):
    path = write("log.txt", "0")
    runs = [Files(Permit(trusted=True, folder=tmp_path)).create(str(path), append=True) for _ in range(2)]
    add(runs[0], b"1").commit()
    add(runs[1], b"2").commit()
    assert path.read_text() == "012"


def test_many_runs_that_commit_an_append_together_lose_nothing_and_leave_no_lock(tmp_path):
    path, together = tmp_path / "log.txt", threading.Barrier(6)

    def append(run):
        for round in range(25):
            staged = add(
                Files(Permit(trusted=True, folder=tmp_path)).create(str(path), True), b"%d.%d\n" % (run, round)
            )
            together.wait(60)
            staged.commit()
            together.wait(60)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(append, range(6)))
    assert sorted(path.read_text().split()) == sorted(f"{run}.{round}" for run in range(6) for round in range(25))
    assert list(tmp_path.iterdir()) == [path]


def test_a_failed_block_leaves_nothing_of_its_own(files, tmp_path):
    staged = add(files.create(str(tmp_path / "out.txt")), b"whole")
    with pytest.raises(KeyError), staged.writing() as stream:
        stream.write(b"half")
        raise KeyError
    staged.commit()
    assert (tmp_path / "out.txt").read_text() == "whole"


@pytest.mark.parametrize("name", ["", "new/", "file.txt/inside.txt"])
def test_a_path_that_cannot_be_a_file_is_refused_at_once(files, write, tmp_path, name):
    write("file.txt", "")
    with pytest.raises(PipeloomError, match="Cannot write"):
        files.create(f"{tmp_path}/{name}")


@posix
def test_running_out_of_space_keeps_the_old_file(write, tmp_path):
    script = """
import resource, sys
from pipeloom.engine.services.files import save
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
save(sys.argv[1], bytes(200))
"""
    path = write("out.txt", "old")
    result = subprocess.run([sys.executable, "-B", "-c", script, path], capture_output=True, text=True)
    assert f"PipeloomError: Cannot write {path}: " in result.stderr
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", ["out.txt"])


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="permissions do not bind this user")
def test_a_read_only_folder_is_named(write):
    path = write("locked/out.txt", "old")
    path.parent.chmod(0o555)
    with pytest.raises(PipeloomError, match="Permission denied"):
        save(path, b"new")
    assert path.read_text() == "old"


def appending(path, row, **settings):
    return Run(n.items([row]) | n.write_file(str(path), append=True, **settings), trust=True)


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("a.csv", {"encoding": "utf-8"}, "a\n1\n2\n"),
        ("a.csv", {"encoding": "utf-16"}, "a\n1\n2\n"),
        ("a.txt", {"encoding": "utf-8-sig", "header": "Log", "text": {"template": "{{ a }}"}}, "Log\n1\n2\n"),
    ],
)
def test_two_runs_that_both_begin_a_file_give_it_one_header(name, settings, expected, tmp_path):
    with appending(tmp_path / name, {"a": 2}, **settings) as items:
        list(items)
        list(appending(tmp_path / name, {"a": 1}, **settings))
    assert (tmp_path / name).read_text(settings["encoding"]) == expected


def test_but_cells_never_land_under_another_runs_columns(tmp_path):
    with (
        pytest.raises(PipeloomError, match="changed during this run"),
        appending(tmp_path / "a.csv", {"b": 2}) as items,
    ):
        list(items)
        list(appending(tmp_path / "a.csv", {"a": 1}))
    assert (tmp_path / "a.csv").read_text() == "a\n1\n"


@pytest.mark.parametrize("typed", ["localhost:9/feed", "127.0.0.1:9/feed"])
def test_a_local_address_without_its_scheme_gets_a_hint(typed):
    with pytest.raises(PipeloomError, match=f"write http://{typed}"):
        list(n.read_lines(typed))
