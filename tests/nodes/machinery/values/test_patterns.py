"""Users' regular expressions."""

import pytest

from pipeloom.engine import PipeloomError
from pipeloom.nodes.machinery.values.patterns import Pattern


@pytest.mark.parametrize("text", ["a{999999999}", "(a{999}){999}", "(?:[)]{500,}b){500,600}", "(?x) (a{999}) {999}"])
def test_a_pattern_that_would_swell_as_it_is_compiled_is_refused(text):
    with pytest.raises(PipeloomError, match="100,000 repeats"):
        Pattern(text)


@pytest.mark.parametrize(
    ("text", "sample"),
    [(r"\d{1,999999}", "12"), ("a{999}b{999}", "a" * 999 + "b" * 999), (r"\{999999}", "{999999}"), ("[{999999}]", "9")],
)
def test_large_numbers_that_cost_nothing_are_allowed(text, sample):
    assert Pattern(text).search(sample)[0] == sample


@pytest.mark.parametrize("text", ["(?R)", "(|){40}(?!)"])
def test_a_pattern_that_runs_away_on_any_text_is_refused(text):
    with pytest.raises(PipeloomError, match="runs away"):
        Pattern(text)
