"""Read the amounts in a title.

The lexer turns a stretch such as `6 x 33 cl` into symbols, here `NxNU`. The first rule in `RULES` whose pattern fits
them builds the amount. To read a new form, add a rule. To read a new unit, add it to `units.py`.

N a number    U a unit    C a word for pieces or packs    P `pack of`    S the letter of a side    R as `m2` in `g/m2`
x times       - a dash or `to`       / a stroke or `per`       $ a currency
"""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from shelfwise.components.amounts.numbers import FRACTION, NUMBER, read_number
from shelfwise.components.amounts.units import (
    BULK_PACKS,
    COMPOUNDS,
    CONTAINERS,
    DOZENS,
    KINDS_OF_PIECE,
    LEADING_UNITS,
    PACKS,
    PIECES,
    RATE_UNITS,
    SIDES,
    UNITS,
    Unit,
)

MAX_LEXEMES = 16
MAX_PACK_COUNT = 500
# Before three digits and a unit, a number up to this is their thousands. A little above it, it may be.
SURE_THOUSANDS, DOUBTFUL_THOUSANDS = {"mAh": 99, "W": 3, "g": 1, "ml": 1, "mm": 1, "mg": 1}, 3
FIRST_DIGIT = re.compile(r"[0-9¼-¾⅐-⅞]")
# In `2 in 1 400 ml` and `Stage 2 800 g`, the first number is no part of the second.
BEFORE_A_LABEL = re.compile(r"(?i)\b(?:in|en|stage|step|stufe|no\.?|size)[ -]?$")
LEAD = re.compile(
    r"(?i)(?:(?<!\w)|(?=[$£€₹]))"  # so that a search fails at once within a word
    rf"(?:(?P<P>\b(?:{'|'.join(CONTAINERS)}) (?:of|de|da|von) |\b(?:pack|pk)(?: - |: | ))"
    rf"|(?P<U>\b(?:{'|'.join(LEADING_UNITS)})\.? ?)|(?P<x>(?<![^\s(])[x×] ?)"
    r"|(?P<S>\b[LWHD] ?)|(?P<currency>[$£€₹] ?|\brs\.? ?))$"
)
LEXEME = re.compile(
    rf" ?(?:(?P<number>{NUMBER})"
    rf"|(?:-(?=[^\W\d]))?(?i:(?:{'|'.join(KINDS_OF_PIECE)})[ -]?(?=[a-z]+s\b))?"
    r"(?:(?P<fluid>(?i:fl(?:uid)?[. -]*(?:oz|ounces?)))|(?P<word>[^\W\d_]+?(?=[xX] ?\d)|[^\W\d_]+))"
    r"|(?P<sign>''|[-–~/×*\"”″'’′$£€]))"
)
SIGNS = {
    "x": "x",
    "×": "x",
    "*": "x",
    "by": "x",
    "-": "-",
    "–": "-",
    "~": "-",
    "à": "-",
    "bis": "-",
    "/": "/",
    "per": "/",
}
SYMBOLS = {
    **dict.fromkeys(RATE_UNITS, "R"),
    **dict.fromkeys(SIDES, "S"),
    **dict.fromkeys(UNITS, "U"),
    **dict.fromkeys(PACKS | BULK_PACKS | PIECES | DOZENS, "C"),
    **dict.fromkeys("$£€", "$"),
    **SIGNS,
}


class Lexeme(NamedTuple):
    symbol: str
    text: str
    start: int
    end: int


class Amount(NamedTuple):
    """A count has no unit. An `other` amount, such as a price or a rate, is read only so that no part misleads."""

    form: Literal["single", "range", "sides", "count", "packs", "other"]
    start: int
    end: int
    values: tuple[float, ...] = ()
    unit: Unit | None = None
    spelling: str = ""  # of the unit
    sides: tuple[str, ...] = ()
    times: Amount | None = None  # the count of a multipack

    @property
    def base_values(self) -> list[float]:
        return [value * self.unit.factor for value in self.values] if self.unit else list(self.values)

    @property
    def extent(self) -> tuple[int, int]:
        """With its count."""
        return (min(self.start, self.times.start), max(self.end, self.times.end)) if self.times else self[1:3]


def read_amounts(title: str) -> Iterator[Amount]:
    at = 0
    while digit := FIRST_DIGIT.search(title, at):
        start = digit.start()
        opens_with_point = title[start - 1 : start] in (".", ",") and title[start - 2 : start - 1] in ("", " ", "(")
        lexemes = _lexemes(title, at, start - opens_with_point)
        symbols = "".join([lexeme.symbol for lexeme in lexemes])
        if "NUNU" in symbols:
            lexemes = _with_compounds_joined(lexemes)
            symbols = "".join([lexeme.symbol for lexeme in lexemes])
        at = lexemes[symbols.index("N")].end if "N" in symbols else digit.end()
        is_a_label = symbols.lstrip("U").startswith("NNU") and BEFORE_A_LABEL.search(title, max(start - 8, 0), start)
        if len(lexemes) < 2 or is_a_label:
            continue
        for pattern, build in RULES:
            fit = pattern.match(symbols)
            if fit and (amount := build(lexemes[slice(*fit.span(1))])):
                _, at = amount.extent
                yield amount
                break


def _lexemes(title: str, earliest: int, at: int) -> list[Lexeme]:
    """From the number at `at`, with any word that leads up to it, to the first word that is no part of an amount."""
    lexemes = []
    lead = LEAD.search(title, max(earliest, at - 14), at) if title[at - 1 : at] not in ",-" else None
    if lead:
        symbol = "$" if lead["currency"] else str(lead.lastgroup)
        lexemes.append(Lexeme(symbol, lead[0].strip(". "), lead.start(), at))
    while len(lexemes) < MAX_LEXEMES and (found := LEXEME.match(title, at)):
        kind = str(found.lastgroup)
        text = "floz" if kind == "fluid" else found[kind]
        symbol = "N" if kind == "number" else SYMBOLS.get(text.lower(), "")
        at = found.end()
        if text.lower() == "to" and (text != "To" or FIRST_DIGIT.match(title, at + 1)):  # but French has `2 To`
            symbol = "-"
        elif text.lower() in SIDES and lexemes and lexemes[-1].symbol in "Ux":
            symbol = "S"
        if not symbol:
            break
        lexemes.append(Lexeme(symbol, text, found.start(kind), at))
        if symbol == "U" and len(text) > 1 and title.startswith((". x", ".x"), at):
            at += 1
    return lexemes


def _with_compounds_joined(lexemes: list[Lexeme]) -> list[Lexeme]:
    """`1 lb 8 oz` becomes `24 oz`, wherever it stands."""
    joined: list[Lexeme] = []
    for lexeme in lexemes:
        joined.append(lexeme)
        if [each.symbol for each in joined[-4:]] == list("NUNU"):
            large, small = measure(joined[-4:-2]), measure(joined[-2:])
            ratio = COMPOUNDS.get((large.unit.symbol, small.unit.symbol)) if large.unit and small.unit else None
            if ratio and large.values[0].is_integer() and small.values[0] < ratio:
                total = f"{large.values[0] * ratio + small.values[0]:.4f}"
                joined[-4:-1] = [Lexeme("N", total, large.start, joined[-2].end)]
    return joined


def _unit(lexeme: Lexeme) -> Unit:
    return UNITS[lexeme.text.lower()]


def other(lexemes: list[Lexeme]) -> Amount:
    return Amount("other", lexemes[0].start, lexemes[-1].end)


def measure(lexemes: list[Lexeme]) -> Amount:
    number, written = sorted(lexemes)  # N comes before U
    unit = _unit(written)
    value = read_number(number.text, unit.symbol)
    return (
        Amount("single", lexemes[0].start, lexemes[-1].end, (value,), unit, written.text) if value else other(lexemes)
    )


def count(lexemes: list[Lexeme]) -> Amount | None:
    number = next(each for each in lexemes if each.symbol == "N")
    word = next(each for each in lexemes if each.symbol in "CPx").text.lower().partition(" ")[0].strip(":")
    value = read_number(number.text, None)
    is_out_of_place = word not in CONTAINERS if len(lexemes) > 2 else word in BULK_PACKS and lexemes[0] is number
    if not value or not value.is_integer() or is_out_of_place or word == "by":
        return None
    form: Literal["packs", "count"] = "packs" if word in CONTAINERS else "count"
    return Amount(form, lexemes[0].start, lexemes[-1].end, (12 * value if word in DOZENS else value,), spelling=word)


def spaced_thousands(lexemes: list[Lexeme]) -> Amount | None:
    """`2 600 mAh` is one number, and `iPhone 6 128 GB` two. `Formula 1 800g` could be either."""
    first, second, written = lexemes
    symbol = _unit(written).symbol
    if symbol == "in" and re.fullmatch(FRACTION, f"{first.text}/{second.text}"):  # it may have lost its stroke
        return other(lexemes)
    if not re.fullmatch(r"[1-9]\d? \d\d0", f"{first.text} {second.text}"):
        return None
    is_typeset = written.start > second.end or symbol == "mAh"  # whoever spaces the thousands spaces the unit too
    if second.text[0] == "0" or (is_typeset and int(first.text) <= SURE_THOUSANDS.get(symbol, 0)):
        return measure([first._replace(text=first.text + second.text), written])
    return other(lexemes) if int(first.text) <= DOUBTFUL_THOUSANDS and symbol in SURE_THOUSANDS else None


def waist_and_leg(lexemes: list[Lexeme]) -> Amount | None:
    """`34W 32L`."""
    is_size = {lexemes[1].text.lower(), lexemes[-1].text.lower()} == {"w", "l"}
    return other(lexemes) if is_size and len(lexemes[0].text) == len(lexemes[-2].text) == 2 else None


def number_range(lexemes: list[Lexeme]) -> Amount | None:
    """`10-25 kg`, or `110v-120v`."""
    low, *between, high, written = lexemes
    dash, has_own_unit = between[-1], len(between) == 2
    start, end = measure([low, between[0] if has_own_unit else written]), measure([high, written])
    if not (start.unit and end.unit) or start.unit.kind != end.unit.kind:
        return None
    lowest = start.values[0] * start.unit.factor / end.unit.factor
    is_spaced = dash.start > lexemes[-4].end and dash.text in "-–"
    if lowest >= end.values[0]:
        return None if is_spaced or has_own_unit else other(lexemes)
    if is_spaced and not has_own_unit:  # `Shade 3 - 50 ml` and `10 - 25 kg` look alike
        return other(lexemes) if end.values[0] <= 4 * lowest else None
    return end._replace(form="range", start=low.start, values=(lowest, end.values[0]))


def rate(lexemes: list[Lexeme]) -> Amount | None:
    """`120mg/5ml` and `80 g/m2` are rates. `8 oz/237 ml` and `8GB/256GB` are two amounts."""
    above, below = _unit(lexemes[1]), lexemes[-1]
    if below.symbol == "R" or lexemes[-2].symbol != "N":
        return other(lexemes)
    is_dose = above.symbol in ("mg", "µg") or (above.symbol == "g" and lexemes[-2].text == "100")
    return other(lexemes) if is_dose and _unit(below) != above else None


def multipack(lexemes: list[Lexeme]) -> Amount | None:
    """`6 x 33 cl`, or `330ml x 24`."""
    count_is_first = lexemes[1].symbol != "U"
    amount = measure(lexemes[-2:] if count_is_first else lexemes[:2])
    number = lexemes[0] if count_is_first else lexemes[3]
    if amount.unit is None or amount.unit.kind == "length" or not number.text.isdecimal():
        return None
    if not 0 < int(number.text[:9]) <= MAX_PACK_COUNT:
        return other(lexemes)
    end = number.end if count_is_first else lexemes[-1].end
    return amount._replace(times=Amount("packs", number.start, end, (float(number.text),)))


def packs_of_pieces(lexemes: list[Lexeme]) -> Amount | None:
    """`2 x 120 Tablets`."""
    packs, pieces = count(lexemes[:2]), count(lexemes[2:])
    return pieces._replace(times=packs._replace(end=lexemes[0].end)) if packs and pieces else None


def dimensions(lexemes: list[Lexeme]) -> Amount:
    """Each side takes its own unit, or else the next that is given. They come out in the smallest."""
    numbers, sides = [], []
    units: list[Lexeme] = []
    for lexeme in lexemes:
        letter = lexeme.text.lower()
        if lexeme.symbol == "N":
            numbers.append(lexeme)
        elif letter in SIDES:
            sides.append(SIDES[letter])
        elif lexeme.symbol == "U":
            units += [lexeme] * (len(numbers) - len(units))
    units += units[-1:] * (len(numbers) - len(units))
    measured = [measure([number, unit]) for number, unit in zip(numbers, units, strict=False)]
    lengths = [(each.values[0], each.unit) for each in measured if each.unit and each.unit.kind == "length"]
    # `2 x 3m` may be two cables.
    is_doubtful = len(lexemes) == 4 and lexemes[0].text in ("1", "2") and lexemes[-1].text.lower() == "m"
    if len(lengths) < len(numbers) or is_doubtful:
        return other(lexemes)
    smallest = min((unit for _, unit in lengths), key=lambda unit: unit.factor)
    values = tuple(value * unit.factor / smallest.factor for value, unit in lengths)
    named = tuple(sides) if len(sides) == len(values) else ()
    return Amount("sides", lexemes[0].start, lexemes[-1].end, values, smallest, units[-1].text, named)


Build = Callable[[list[Lexeme]], Amount | None]
# A builder may give None, and the next rule is tried.
_RULES: list[tuple[str, Build]] = [
    (r"(?:\$N|N\$)(?:/N?[UCR])?", other),  # $1.49/100g
    (r"NU/N?[UR]", rate),
    (r"NC?xNU(?!S?x)", multipack),
    (r"NUxNC?(?![USx])", multipack),
    (r"NxNC", packs_of_pieces),
    (r"(?:S?NU?S?x){1,3}S?NU?S?(?:(?<=[US])U)?", dimensions),
    (r"NU/?NU", waist_and_leg),
    (r"NU?-NU", number_range),
    (r"N(?:/N)+[UC]|N-NC", other),  # 120/240 V, or 2-3 Pack
    (r"PN(?=N)", count),  # Pack of 2 250ml
    (r"NNU", spaced_thousands),
    (r"NU", measure),
    (r"N-?C", count),
    (r"N/C", count),  # 4/Case
    (r"PN", count),
    (r"xN(?!.)|Nx(?!N)", count),
    (r"UN(?![x/-])", measure),
]
# The word before a number may be no part of its amount, as "Pack" is none of `Pack 500 g`.
RULES = [(re.compile(f"[UPSx]??({pattern})"), build) for pattern, build in _RULES]
