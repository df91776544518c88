"""Damages a pipe at random."""

import copy

from pipeloom.importing.pipes.inputs import INPUTS
from pipeloom.importing.pipes.operators import OPERATORS
from pipeloom.importing.pipes.retired import ADVICE
from pipeloom.importing.pipes.scalars import VALUES
from pipeloom.importing.pipes.translating import MAKERS

TYPES = [*ADVICE, *INPUTS, *OPERATORS, *MAKERS, *VALUES, "loop", "output", "pipe:old", "pipe:"]
ODD = [
    None, True, 0, -1, 1.5, 10**30, "", " ", ".", "a..b", "0", "²", "\0", "\ud800", "{{", "${", "${a}$1", "(", "file:",
    "file://\0", "~nobody", "http://[", "13/13/2010", "y:published.year", "_INPUT", "a" * 300, [], {}, [[]], [None],
    {"value": {}}, {"value": [1]}, {"template": "{{"}, {"terminal": "1_URL"}, {"subkey": 'a"}}'},
    {"terminal": "URL", "subkey": "year"},
]  # fmt: skip
KEYS = ["emit", "assign", "field", "count", "embed", "rule", "url", "path", "port", "type", "start", "date", "base"]


def places(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from places(holder[key])


def mutated(data, chance):
    data = copy.deepcopy({key: part for key, part in data.items() if key != "terminaldata"})
    for _ in range(chance.randint(1, 4)):
        found = list(places(data))
        if not found:
            break
        (holder, key), (other, other_key) = chance.choice(found), chance.choice(found)
        typed = [each for each, key in found if key == "type" and "conf" in each]
        match chance.randrange(6):
            case 0:
                del holder[key]
            case 1:
                holder[key] = copy.deepcopy(other[other_key])
            case 2 | 3 if typed:
                chance.choice(typed)["type"] = chance.choice(TYPES)
            case 4 if isinstance(holder, dict):
                holder[chance.choice(KEYS)] = copy.deepcopy(chance.choice(ODD))
            case _:
                holder[key] = copy.deepcopy(chance.choice(ODD))
    return data
