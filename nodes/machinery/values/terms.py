"""Ranks the phrases of a text by how often they recur."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from pipeloom.engine import PipeloomError
from pipeloom.nodes.machinery.text.markup import as_html, plain_text

# The library's English list also holds words that news is about, such as "fire", "research" and "world".
ENGLISH = """a about above after again against all almost also always am among an and another any are around as at back
be because been before being below between both but by can cannot could did do does doing done down during each either
even ever every few for from get gets got had has have having he her here hers him his how however i if in into is it
its just last least less like made make makes many may me might more most much must my neither never new next no nor
not now of off often on once one only onto or other others our out over own per rather really said same say says she
should since so some still such than that the their them then there these they this those though through to too two
under until up upon us use used using very via was we well were what when where whether which while who whom whose why
will with within without would yet you your"""
TOKEN = re.compile(r"\w+(?:[-'’.]\w+)*|\S")
CONTRACTION = re.compile(r"['’](?:t|re|ve|ll|d|m)$")
LONGEST = 3


def terms_in(text: str, count: int, language: str) -> list[str]:
    runs = list(_runs(plain_text(as_html(text)).lower(), _common_words(language)))
    seen = Counter(
        run[start : start + size]
        for run in runs
        for size in range(1, LONGEST + 1)
        for start in range(len(run) - size + 1)
    )
    whole = set(runs)
    # Words that stand side by side once, inside a longer run, are seldom a phrase.
    phrases = [phrase for phrase, times in seen.items() if times > 1 or len(phrase) == 1 or phrase in whole]
    phrases.sort(key=lambda phrase: -seen[phrase] * (1 + (len(phrase) - 1) * (0.8 if seen[phrase] > 1 else 0.3)))
    terms: list[str] = []
    used: set[str] = set()
    for phrase in phrases:
        if len(terms) < count and used.isdisjoint(phrase):
            terms.append(" ".join(phrase))
            used.update(phrase)
    return terms


def _runs(text: str, common: frozenset[str]) -> Iterator[tuple[str, ...]]:
    def counts(word: str) -> bool:
        return len(word) > 1 and word not in common and not word[0].isdigit() and not CONTRACTION.search(word)

    words = (word.removesuffix("'s").removesuffix("’s") for word in TOKEN.findall(text))
    return (tuple(run) for wanted, run in groupby(words, counts) if wanted)


@cache
def _common_words(language: str) -> frozenset[str]:
    code = re.split("[-_]", language.strip().lower())[0]
    if code == "en":
        return frozenset(ENGLISH.split())
    from stopwordsiso import stopwords

    if not (words := stopwords(code)):
        raise PipeloomError(f'there is no word list for "{language}". Write a code such as en, de or fr.', "language")
    return frozenset(words)
