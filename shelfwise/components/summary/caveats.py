"""Words without which a short title would offer another thing: the phone for its box, or the grill for its cover."""

import re

from shelfwise.components.summary.chunks import Chunk, stem
from shelfwise.text.vocabulary import holds_any

CAVEAT = re.compile(
    r"(?i)\b(?:for parts|not working|spares? (?:or|&|and) repairs?|faulty|empty box(?: only)?|(?:box|case|cover) only"
    r"|replica|non[ -]?alcoholic|alcohol[ -]free|decaf(?:feinated)?)\b"
)
CAVEAT_HINTS = ("parts", "working", "repair", "faulty", "empty", "only", "replica", "alcohol", "decaf")
ACCESSORIES = {stem(word) for word in ("cover", "case", "protector", "holder", "mount", "refill", "kit", "charger")}
MAX_NAME_TAIL = 3


def essentials(title: str, chunks: list[Chunk], product: int, attributes: set[int]) -> list[range]:
    """Runs of chunks, the most needed first."""
    runs = []
    for caveat in CAVEAT.finditer(title) if holds_any(title, CAVEAT_HINTS) else ():
        held = [at for at, chunk in enumerate(chunks) if chunk.start < caveat.end() and chunk.end > caveat.start()]
        runs += [range(held[0], held[-1] + 1)] if held else []
    own_phrase = [at for at, chunk in enumerate(chunks) if chunk.phrase == chunks[product].phrase]
    accessories = [at for at in own_phrase if not ACCESSORIES.isdisjoint(chunks[at].stems)]
    if accessories and product not in accessories:
        last = accessories[0]
        runs.append(range(product + 1 if 0 < last - product <= MAX_NAME_TAIL else max(last - 1, 0), last + 1))
    # In `Plug-On Circuit Breaker 120 V`, the name goes on to the number.
    tail = range(product + 1, product + 1)
    while tail.stop in own_phrase and tail.stop not in attributes and chunks[tail.stop].stems[0].isalpha():
        tail = range(tail.start, tail.stop + 1)
    return [*runs, tail] if 0 < len(tail) <= MAX_NAME_TAIL else runs
