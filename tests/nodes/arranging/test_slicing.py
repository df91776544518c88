import pytest

from pipeloom import InvalidFlow
from pipeloom import nodes as n


def numbers(flow):
    return [item["number"] for item in flow]


@pytest.mark.parametrize("size", [0, 1, 999, 1000, 2000, 35_001])
def test_reverse_turns_round_a_stream_of_any_length(size):
    assert numbers(n.number_range(end=size) | n.reverse()) == list(range(size, 0, -1))


@pytest.mark.parametrize("count", [0, 2, 9])
def test_skip_and_tail_are_slices(count):
    five = [1, 2, 3, 4, 5]
    assert numbers(n.number_range(end=5) | n.skip(count)) == five[count:]
    assert numbers(n.number_range(end=5) | n.tail(count)) == five[max(0, 5 - count) :]


def test_endless_sources_can_be_stopped():
    assert numbers(n.number_range(end=None) | n.skip(2) | n.limit(2)) == [3, 4]
    assert numbers(n.ticks(seconds=0) | n.limit(5)) == [1, 2, 3, 4, 5]
    seen = numbers(n.ticks(seconds=0.01) | n.stop_after(0.05))
    assert seen == list(range(1, len(seen) + 1))
    assert numbers(n.ticks(seconds=3600, count=1) | n.stop_after(3600)) == [1]


def test_a_count_beyond_any_stream_is_refused_in_words():
    with pytest.raises(InvalidFlow, match="count: is too large"):
        list(n.items([{}]) | n.limit(count=10**30))
