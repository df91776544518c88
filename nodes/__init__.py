"""The node library. Each type is an attribute: `from pipeloom import nodes as n`, then `n.limit(count=5)`.

Nodes are declared in the modules of the folders here, which must stay light: a flow imports those that it uses.
`machinery` holds the rest.
"""

import sys

from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.engine.errors import did_you_mean

library.add_package(sys.modules[__name__])


def __getattr__(name: str) -> NodeType:
    from importlib.util import find_spec

    # `from pipeloom.nodes import feeds` asks here first, perhaps while the library itself is being imported.
    if name.startswith("_") or find_spec(f"{__name__}.{name}"):
        raise AttributeError(name)
    if found := library.get(name.removesuffix("_")):
        return found
    raise AttributeError(f'there is no node "{name}".{did_you_mean(name, __dir__())}')


def __dir__() -> list[str]:
    return [each.name for each in library]
