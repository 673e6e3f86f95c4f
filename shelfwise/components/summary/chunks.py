"""Cut a title into chunks, each of which stays whole or goes whole, and group those into phrases."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import lru_cache

from shelfwise.components.amounts.grammar import SYMBOLS
from shelfwise.text.vocabulary import words

# A short aside in brackets, or else a word. A comma or a colon before a digit is within one.
WORD = re.compile(r"\([^()]{1,28}\)|\[[^\[\]]{1,28}\]|(?:[^\s,:;|()\[\]{}•、，。【】]++|(?<=\S)[,:](?=\d)|:(?=\S))+")
SEPARATORS = words("- -- – — / ~ * ·")
PREPOSITIONS = words("+ for with w/ by from fits includes including without pour avec sans für mit con com para")
LINKS = words("and & or of x in to on de du à et en und y e em do da del")
LOOSE_ENDS = PREPOSITIONS | LINKS | words("the a an el la los las le les o w fit")
# These words go with the next, and those with the one before.
LEANS_FORWARD = LOOSE_ENDS | words(
    "non anti no not extra high low ultra super heavy hot all multi long short semi "
    "faux vegan simulated imitation artificial synthetic vitamin"
)
LEANS_BACK = LINKS | words("free proof resistant plated powered safe friendly style shaped fit up")
# A number goes with the word before it where that is one of these, or is in capitals, as in SPF 30.
TAKES_A_NUMBER = words("spf size no no. # model type series gen cat stage step pack set vol vol. age ages")
COMPOUNDS = {("free", "range"), ("stainless", "steel"), ("rose", "gold"), ("ice", "cream"), ("t", "shirt")}


@dataclass(slots=True)
class Chunk:
    start: int
    end: int
    stems: tuple[str, ...]
    phrase: int
    opens_clause: bool  # punctuation sets it off from the chunk before
    is_qualifier: bool  # its phrase opens with a word such as `for`


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """Enough to match `Batteries` with `battery`."""
    return re.sub(r"(?<=[a-z]{3})(?:ies|es|s|e|y)$", "", word.lower().strip(".!*\"'()[]"))


@lru_cache(maxsize=100_000)
def _stems(word: str) -> tuple[str, ...]:
    """`Anti-Aging` has two."""
    return tuple(map(stem, re.split(r"\b[ /-]\b", word)))


def chunks_of(title: str, whole: Iterable[tuple[int, int]] = (), pairs: Container[tuple[str, str]] = ()) -> list[Chunk]:
    """No chunk ends within one of the `whole` stretches, or between a pair of stems."""
    inside = {offset for start, end in whole for offset in range(start + 1, end)}
    chunks: list[Chunk] = []
    previous = ""
    for match in WORD.finditer(title):
        word, (start, end) = match[0], match.span()
        if word in SEPARATORS and start not in inside:
            continue
        stems = _stems(word)
        if not chunks:
            chunks.append(Chunk(start, end, stems, 0, False, False))
        else:
            last = chunks[-1]
            gap = title[last.end : start]
            opens_clause = bool(gap.strip()) or word[0] in "([" or previous[0] in "(["
            is_preposition = word.lower() in PREPOSITIONS
            is_paired = (last.stems[-1], stems[0]) in pairs and not is_preposition
            is_within_whole = start in inside and "(" not in gap and ")" not in gap
            if is_within_whole or (not opens_clause and (is_paired or _is_bound(previous, word))):
                last.end = end
                last.stems += stems
            elif opens_clause or is_preposition:
                chunks.append(Chunk(start, end, stems, last.phrase + 1, opens_clause, is_preposition))
            else:
                chunks.append(Chunk(start, end, stems, last.phrase, False, last.is_qualifier))
        previous = word
    return chunks


def _is_bound(left: str, right: str) -> bool:
    before, after = left.lower(), right.lower()
    if before in LEANS_FORWARD and (before in PREPOSITIONS or after not in PREPOSITIONS):
        return True
    if after in LEANS_BACK or (before, after) in COMPOUNDS:
        return True
    if left[-1].isdigit():
        return after.rstrip(".") in SYMBOLS or after == "fl" or "/" in after or left.isdigit()
    if right[0].isdigit():
        return before in TAKES_A_NUMBER or (right.rstrip("+").isdigit() and (left.isupper() or len(right) < 3))
    return before.rstrip(".") in ("fl", "fluid", "sq", "cu")
