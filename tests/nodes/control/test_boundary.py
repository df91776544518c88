import pytest

import pipeloom
from pipeloom import nodes as n


@pytest.mark.parametrize(("kind", "text"), [("number", "1,200"), ("date", "04/03/26")])
def test_an_ambiguous_input_says_how_to_write_it(kind, text):
    with pytest.raises(pipeloom.PipeloomError, match="can be read two ways: write"):
        list(pipeloom.run(n.input("x", kind=kind), inputs={"x": text}))
