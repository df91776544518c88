"""Draws a document as cards and wires. The only package that uses NodeGraphQt."""

import sys
from types import ModuleType

# NodeGraphQt imports distutils only to compare Qt's version. Python 3.12 has none, and the copy in setuptools takes a
# quarter of the studio's start, so a stand-in serves while the library loads.
_stand_in = ModuleType("distutils.version")
vars(_stand_in)["LooseVersion"] = lambda version: tuple(map(int, version.split(".")))
if sys.modules.setdefault(_stand_in.__name__, _stand_in) is _stand_in:
    try:
        import NodeGraphQt  # noqa: F401
    finally:
        del sys.modules[_stand_in.__name__]
