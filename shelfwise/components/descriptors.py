"""What a title says in everyday words: colour, material, size, gender, condition and connectivity.

Most such words have other uses, as in `Black Diamond` and `Used for Cleaning`. So each counts only in a place that
leaves little doubt.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from shelfwise.components.amounts.context import CLAUSE_BREAK, CLOTHES, Listing
from shelfwise.text import vocabulary
from shelfwise.text.phrases import PhraseFinder
from shelfwise.text.vocabulary import MATERIALS, SHADES, holds_any, words

WORD = re.compile(r"[^\W_]+(?:['’]s\b)?")
JOINER = re.compile(r"(?i) ?[/&+] ?|-| and ")
NUMBERED_SIZE = re.compile(
    r"(?i)\b(?:size|sz|taille|größe|talla)[.:]? ?((?:(?:uk|us|eu) ?)?\d\d?(?:\.5)?)"
    r"(?![\w\"'./-]| ?(?:x|oz|fl|ml|g|lbs?|in|inch|cm|mm|pack|count|ct)\b)"
)

# Here a colour or a material names a kind of thing, or a range: green tea, silk shampoo, heavy metal.
CONSUMABLES = words(
    "tea coffee wine beer whisky whiskey juice drink drinks beverages food foods grocery snacks rice beans pepper "
    "sauce chocolate candy cereal fruit fruits vegetables oil soap shampoo conditioner lotion cream serum perfume "
    "parfum toilette cologne vitamin supplement supplements detergent book books dvd music movies"
)
COLOURED_THINGS = words(
    "case cover shirt t tee top dress skirt jacket coat hoodie sweater jumper pants trousers jeans shorts socks hat "
    "cap scarf shoes boots sneakers trainers sandals bag backpack handbag wallet belt mug cup cushion pillow blanket "
    "towel rug curtains chair sofa lamp ink toner frame strap cable headphones color colour"
)
RANGE_NAMES = words("gold silver bronze orange tan")  # as in `Nescafe Gold`
TREATMENTS = words(
    "cleaner polish glue cutter detector saw drill stain paint conditioner care repair filler screw screws look effect "
    "finish tone color colour free like style grain plated candy swabs gear"
)
FOR_ANOTHER = words("for fits fit compatible replaces pour für para")
NOT_TRULY = FOR_ANOTHER | words("faux imitation no non heavy sheet")
NEGATIONS = words("no not non without sans ohne sin")
SIZE_WORDS = words("size sz taille größe talla")


class Descriptor(NamedTuple):
    kind: str
    start: int
    end: int
    values: tuple[str, ...]  # plain ones, such as Grey for `gry`


class Place(NamedTuple):
    """A descriptor's words in lower case, and those of its clause on each side."""

    text: str
    before: list[str]
    after: list[str]
    listing: Listing

    @property
    def previous(self) -> str:
        return self.before[-1] if self.before else ""

    @property
    def next(self) -> str:
        return self.after[0] if self.after else ""

    @property
    def is_whole_clause(self) -> bool:
        return not self.before and not self.after


def _is_colour(place: Place) -> bool:
    if place.previous in ("color", "colour", "couleur", "farbe"):
        return True
    if place.listing.is_about(CONSUMABLES) or place.previous in ("of", "the", "solid", "sterling"):
        return False
    if place.is_whole_clause:
        return True
    if place.text in RANGE_NAMES:
        return False
    ends_clause = all(word in SIZE_WORDS or word in vocabulary.SIZES or word[0].isdigit() for word in place.after[:1])
    is_of_a_thing = place.next in COLOURED_THINGS or place.next in MATERIALS or place.previous in vocabulary.GENDERS
    return is_of_a_thing or (ends_clause and bool(place.before))


def _is_material(place: Place) -> bool:
    is_of_another = not NOT_TRULY.isdisjoint(place.before[-2:]) or "with" in place.before
    if is_of_another or place.next in TREATMENTS or place.listing.is_about(CONSUMABLES):
        return False
    return place.text != "glass" or not place.before  # a wine glass, or a magnifying one


def _is_size(place: Place) -> bool:
    if place.previous in SIZE_WORDS or (place.is_whole_clause and len(place.text) > 1):
        return True
    is_a_letter = len(place.text) == 1
    if is_a_letter and (not place.is_whole_clause and not place.previous.isalpha()):
        return False
    return place.listing.is_about(CLOTHES) and (not place.after or "x" in place.text[:2])


def _is_gender(place: Place) -> bool:
    if place.next.startswith("finger"):  # okra, or a biscuit
        return False
    is_bare = place.text in ("men", "women", "boys", "girls")  # as in `X-Men` and `Spice Girls`
    stands_apart = place.previous == "for" or not place.before or place.listing.is_about(CLOTHES)
    return not is_bare or (stands_apart and place.previous != "x")


def _is_condition(place: Place) -> bool:
    if place.text not in ("new", "used", "renewed", "second hand", "like new"):
        return True
    opens_title = place.listing.title.lower().startswith(place.text)
    if place.text == "used" and opens_title:
        return place.next not in words("for in to with as on by oil car")
    return not place.after and place.previous not in words("not never be is as all")


def _is_connectivity(place: Place) -> bool:
    return FOR_ANOTHER.isdisjoint(place.before)


KINDS: dict[str, tuple[dict[str, str], Callable[[Place], bool]]] = {
    "colour": (vocabulary.PLAIN_COLOURS, _is_colour),
    "material": (vocabulary.MATERIALS, _is_material),
    "size": (vocabulary.SIZES, _is_size),
    "gender": (vocabulary.GENDERS, _is_gender),
    "condition": (vocabulary.CONDITIONS, _is_condition),
    "connectivity": (vocabulary.CONNECTIONS, _is_connectivity),
}
MEANINGS = {
    tuple(spelling.split()): (kind, value) for kind, (values, _) in KINDS.items() for spelling, value in values.items()
}
FINDER = PhraseFinder(MEANINGS)


def mentions(title: str) -> list[Descriptor]:
    """Every use of such a word, whatever it means there. `Dove Grey` and `Black/White` are one each."""
    found: list[Descriptor] = []
    matches = list(WORD.finditer(title))
    lowered = [match[0].lower().replace("’", "'") for match in matches]
    for first, phrase in FINDER.find(lowered):
        kind, value = MEANINGS[phrase]
        start, end = matches[first].start(), matches[first + len(phrase) - 1].end()
        last = found[-1] if found else None
        if (last and start < last.end) or CLAUSE_BREAK.search(title, start, end):
            continue
        if kind == "colour" and first and lowered[first - 1] in SHADES and matches[first - 1].end() == start - 1:
            start = matches[first - 1].start()
        if last and last.kind == kind and JOINER.fullmatch(title, last.end, start):
            found[-1] = Descriptor(kind, last.start, end, tuple(dict.fromkeys([*last.values, value])))
        else:
            found.append(Descriptor(kind, start, end, (value,)))
    return found


def descriptors(title: str, category: str = "") -> Iterator[Descriptor]:
    listing = Listing(title, category)
    for mention in mentions(title):
        before = CLAUSE_BREAK.split(title[: mention.start])[-1].lower()
        after = CLAUSE_BREAK.split(title[mention.end :], 1)[0].lower()
        place = Place(title[mention.start : mention.end].lower(), WORD.findall(before), WORD.findall(after), listing)
        _, applies = KINDS[mention.kind]
        if applies(place) and place.previous not in NEGATIONS:
            yield mention
    if holds_any(title, SIZE_WORDS) and (size := NUMBERED_SIZE.search(title)):
        yield Descriptor("size", *size.span(1), (size[1].upper(),))
