"""Cleaning HTML and text."""

import random
from urllib.parse import urljoin

import pytest

from pipeloom.nodes.machinery.text.markup import absolute, as_html, plain_text, sanitise, xml_safe


def test_scripts_go_and_content_stays():
    html = '<p onclick="x()">a<script>x()</script><a href="javascript:x()">b</a><q cite="javascript:x()">c</q></p>'
    assert sanitise(html) == "<p>a<a>b</a><q>c</q></p>"


def test_case_16_links_are_made_absolute():
    assert sanitise('<img src="./p.png">', "http://b.example/post/7/") == '<img src="http://b.example/post/7/p.png">'
    assert sanitise('<a href="#n">a</a>') == '<a href="#n">a</a>'
    assert absolute(" java\tscript:x()") is absolute("//[", "http://b.example/") is None


@pytest.mark.parametrize("padding", ["", "line\n" * 100])
@pytest.mark.parametrize("forbidden", ["\x00", "\x03", "\ud800", "\uffff"])
def test_case_14_characters_that_xml_forbids_are_removed(forbidden, padding):
    assert xml_safe(f"a{forbidden}b\té{padding}") == f"ab\té{padding}"


def test_plain_text_is_not_taken_for_markup():
    assert sanitise("x]]>y & <z") == "x]]&gt;y &amp; &lt;z"
    assert as_html("List<T> & co") == "List&lt;T&gt; &amp; co"


def test_text_has_spaces_where_a_reader_sees_them():
    html = '<style>p{}</style><p>Caf&eacute; <b title="a>b">o</b>pens</p><p>1 &lt; 2<br>today</p>'
    assert plain_text(html) == "Café opens 1 < 2 today"


def test_absurd_nesting_is_flattened_and_keeps_its_text():
    clean = sanitise("<div>" * 5000 + "deep" + "<br>" * 600)
    assert "deep" in clean and (clean.count("<div>"), clean.count("<br>")) == (512, 600)


def test_links_resolve_as_the_standard_library_has_it():
    chance = random.Random(4)
    for _ in range(2000):
        link = "/" + "".join(chance.choices(["/", "a", ".", "..", "%20", "?q", "#f", "é"], k=chance.randrange(5)))
        base = chance.choice(["http://b.example", "https://b.example:8/x/y?z", "http://b.example/x/"])
        assert absolute(link, base) == urljoin(base, link)


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('srcset="/a.png 1x, /b.png 2x"', '<img src="https://a.example/a.png">'),
        (
            "src='data:image/gif;base64,R0' data-src='a.png?w=1&amp;h=2'",
            '<img src="https://a.example/a.png?w=1&amp;h=2">',
        ),
        ('srcset="/b.png 2x" src="/a.png"', '<img src="https://a.example/a.png">'),
        ('srcset="javascript:go()"', "<img>"),
    ],
)
def test_a_picture_with_no_source_of_its_own_is_kept(attributes, expected):
    assert sanitise(f"<img {attributes}>", "https://a.example/") == expected
