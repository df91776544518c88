import random

import pytest

from pipeloom.engine import PipeloomError
from pipeloom.nodes.machinery.text.crowding import MOST, refuse_crowded_html

VALUES = ["", "=1", '=">"', "='>'", ' =\n"<p>\'>"', '=\'"><b c="d">\'', '=""', '=a"b']


@pytest.mark.parametrize("seed", range(40))
def test_a_crowded_tag_is_found_whatever_its_values_hold(seed):
    chance = random.Random(seed)
    values = chance.sample(VALUES, chance.randint(1, 3))
    around = '<p class="a">It\'s text</p>' * chance.randrange(300)

    def page(count):
        return f"{around}<div{''.join(f' a{chance.choice(values)}' for _ in range(count))}>{around}".encode()

    refuse_crowded_html(page(MOST))
    with pytest.raises(PipeloomError, match="more than 1,000 attributes"):
        refuse_crowded_html(page(MOST + 1))
