"""What a flow says about its result, for formats that have a heading."""

from msgspec import Struct


class About(Struct, frozen=True):
    """`title`, `link` and `description` are the settings of the `output` node, and empty where it has none."""

    title: str = ""
    link: str = ""
    description: str = ""
    name: str = ""
    """The flow's name: the title of last resort."""
