import pytest

from pipeloom import nodes as n
from pipeloom.engine import PipeloomError
from tests.flows import pipeloom_command, template, text_of


@pytest.fixture
def folder(write):
    for name in ("b.csv", "a.csv", "deep/c.csv", ".hidden.csv", "note.txt"):
        write(f"sales [new]/{name}", f"file\n{name}\n")
    return write("outside.csv", "file\nprivate\n").parent / "sales [new]"


def run(folder, pattern, *flags):
    (folder / "a.flow.json").write_text(text_of(files=("list_files", {"pattern": pattern})))
    return pipeloom_command("run", folder / "a.flow.json", *flags)


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("*.csv", "a.csv b.csv"),
        ("**/*.csv", "a.csv b.csv c.csv"),
        ("**", "a.csv b.csv c.csv note.txt"),
        ("deep", "c.csv"),
        ("a.csv", "a.csv"),
        (".*", ".hidden.csv"),
    ],
)
def test_files_are_listed_in_order(folder, pattern, names):
    assert [file["name"] for file in n.list_files(str(folder / pattern))] == names.split()


def test_a_following_source_opens_each_path(folder):
    rows = n.list_files(str(folder / "*.csv")) | n.read_table(template("{{ path }}"))
    assert list(rows) == [{"file": "a.csv"}, {"file": "b.csv"}]


def test_no_match_is_an_error_unless_optional(folder):
    with pytest.raises(PipeloomError, match="no file matches"):
        list(n.list_files(str(folder / "*.xml")))
    assert list(n.list_files(str(folder / "*.xml"), optional=True)) == []


def test_an_untrusted_flow_lists_its_own_files_and_no_link_out(folder):
    (folder / "link.csv").symlink_to(folder.parent / "outside.csv")
    done = run(folder, "*.csv")
    assert (done.returncode, [file["path"] for file in done.items]) == (
        3,
        [str(folder / "a.csv"), str(folder / "b.csv")],
    )


def test_looking_outside_the_folder_needs_trust(folder):
    done = run(folder, "../*.csv")
    assert done.returncode == 2 and f"read {folder.parent}" in done.stderr
    assert [file["name"] for file in run(folder, "../*.csv", "--trust").items] == ["outside.csv"]


def test_text_from_data_is_never_a_pattern(folder):
    with pytest.raises(PipeloomError, match="that the flow or its user names"):
        list(n.items([{"where": str(folder)}]) | n.list_files(template("{{ where }}")))


@pytest.mark.parametrize("listed", ["sales [new]", "elsewhere"])
def test_trust_does_not_let_a_link_lead_out_of_the_listed_folder(folder, write, listed):
    own = write(f"{listed}/own.txt", "own")
    (own.parent / "own too.txt").symlink_to(own)
    (own.parent / "own not.txt").symlink_to(folder.parent / "outside.csv")
    done = run(folder, f"../{listed}/own*.txt", "--trust")
    assert (done.returncode, [file["name"] for file in done.items]) == (3, ["own too.txt", "own.txt"])
    assert "own not.txt is left out" in done.stderr


def test_consent_to_a_linked_folder_names_where_it_leads(folder, write):
    (folder / "data").symlink_to(write("private/a.csv", "a").parent)
    done = run(folder, "data/*.csv")
    assert done.returncode == 2 and f"read {folder.parent / 'private' / '*.csv'}" in done.stderr


def test_an_extension_matches_in_any_case_and_excels_lock_file_is_left_out(tmp_path):
    for name in ("a.xlsx", "b.XLSX", "~$a.xlsx"):
        (tmp_path / name).touch()
    assert [file["name"] for file in n.list_files(str(tmp_path / "*.xlsx"))] == ["a.xlsx", "b.XLSX"]
