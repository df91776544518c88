"""Turns a shell statement into a script that reads its variables as arguments."""

import re

from pipeloom.importing.bingdog.variables import TextPart
from pipeloom.importing.chain import NotCarried
from pipeloom.importing.values import Value

PLACE = "\0"
TOKEN = re.compile(r"""\$\(\(|\$\(|(?<!<)<<-?[ \t]*(?P<quote>["'\\]?)(?P<word>[\w.-]+)["']?|.""", re.DOTALL)
CLOSERS = {"$((": "))", "$(": ")", "(": ")", "`": "`"}
PLAIN = ("", ")", "`")
"""Within these a value needs quotes of its own. Each context is named for what ends it."""
QUOTED = dict.fromkeys(PLAIN, '"%s"') | {"'": "'\"%s\"'"}
ADVICE = 'Use a Shell node, with the values after "--" and "$1", "$2" in the script.'


def script_of(pieces: list[TextPart]) -> tuple[str, list[Value]]:
    """The script, and the values of $1, $2 and so on. Each value stays one word, however it was quoted."""
    if any(PLACE in piece for piece in pieces if isinstance(piece, str)):
        raise NotCarried(f"Its statement holds a null character. {ADVICE}")
    filled = [piece for piece in pieces if not isinstance(piece, str)]
    values = [value for place, value in enumerate(filled) if value not in filled[:place]]
    text = "".join(piece if isinstance(piece, str) else PLACE for piece in pieces)
    # A backslash before a variable went before its value, where it changed nothing for a letter or digit.
    text = re.sub(r"(?<!\\)((?:\\\\)*)\\\0", r"\1" + PLACE, text)
    script, *others = text.split(PLACE)
    for value, context, other in zip(filled, _contexts(text), others, strict=True):
        number = f"${{{values.index(value) + 1}}}"
        if context in ("))", "<<'"):
            where = "arithmetic" if context == "))" else "a quoted here-document"
            raise NotCarried(f"It has a variable in {where}, where a value cannot be passed safely. {ADVICE}")
        script += QUOTED.get(context, "%s") % number + other
    return script, values


def _contexts(text: str) -> list[str]:
    """How each place is quoted."""
    found, stack, documents = [], [""], list[tuple[str, str]]()
    position = 0
    while match := TOKEN.match(text, position):
        token, inside, position = match[0], stack[-1], match.end()
        if match["word"] and inside not in PLAIN:
            token, position = "<", match.start() + 1
        if token == PLACE:
            found.append("))" if "))" in stack else inside)
        elif token == "\n" and inside in ("#", "<<", "<<'", *PLAIN):
            if inside == "#":
                stack.pop()
            elif inside.startswith("<<") and text[: match.start()].rpartition("\n")[2].lstrip("\t") == documents[0][1]:
                stack.pop()
                documents.pop(0)
            if documents and not any(each.startswith("<<") for each in stack):
                stack.append(documents[0][0])
        elif token == inside or (inside == "))" and text.startswith("))", match.start())):
            stack.pop()
            position = match.start() + len(inside)
        elif inside in ("'", "#", "<<'"):
            continue
        elif token == "\\":
            position += 0 if text.startswith(PLACE, position) else 1
        elif token in CLOSERS and (token != "(" or inside in (*PLAIN, "))")):
            stack.append(CLOSERS[token])
        elif inside in PLAIN and match["word"]:
            documents.append(("<<'" if match["quote"] else "<<", match["word"]))
        elif inside in PLAIN and (
            token in "\"'" or (token == "#" and text[match.start() - 1 : match.start()] in " \t\n;")
        ):
            stack.append(token)
    return found
