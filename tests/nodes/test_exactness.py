"""The settings that leave values exactly as they are."""

import pytest

from pipeloom import PipeloomError
from pipeloom import nodes as n


def test_sub_items_can_keep_each_element_whole():
    elements = [{"a": 1}, [1, 2], "", None]
    assert [item["value"] for item in n.items([{"all": elements}]) | n.sub_items("all", whole=True)] == elements


def test_a_whole_text_is_read_and_added_without_line_breaks(write):
    text, out = write("in.txt", "a\r\n\nb"), write("out.txt", "start")
    add = n.write_file(str(out), text={"template": "{{ text }}"}, append=True, exact=True)
    list(n.read_lines(str(text), whole=True) | add)
    assert out.read_bytes() == b"starta\r\n\nb"


def test_two_nodes_in_a_row_add_to_one_file(tmp_path):
    first, second = (n.write_file(str(tmp_path / "out.txt"), text=text, append=True) for text in ("first", "second"))
    list(n.items([{}]) | first | second)
    assert (tmp_path / "out.txt").read_text() == "first\nsecond\n"


def test_links_can_stay_as_they_are_written():
    page = n.items([{"url": "https://a.example/", "html": '<a href="/b">B</a>'}])
    found = [item["value"] for keep in (False, True) for item in page | n.extract("//a/@href", keep_links=keep)]
    assert found == ["https://a.example/b", "/b"]


def test_jsonpath_gives_every_match():
    data = n.items([{"body": '{"a": [{"p": 1}, {"b": {"p": 9}}]}'}])
    assert list(data | n.extract_json(field="body", path="$..[?(@.p > 5)].p", jsonpath=True)) == [{"body": [9]}]
    with pytest.raises(PipeloomError, match="does not work as JSONPath"):
        list(data | n.extract_json(field="body", path="$[", jsonpath=True))
