from pipeloom import nodes as n
from pipeloom.engine import Context, node


def test_what_is_made_once_lasts_for_one_run_of_one_node():
    @node.value()
    def so_far(value: int, *, ctx: Context) -> int:
        seen = ctx.once("seen", list)
        seen.append(value)
        return len(seen)

    flow = n.items([{"a": 7}, {"a": 7}]) | so_far(field="a") | so_far(field="a", to="b")
    assert list(flow) == list(flow) == [{"a": 1, "b": 1}, {"a": 2, "b": 2}]
