"""Everyday words that titles describe things with. A word that is not its own plain value maps to one."""

from collections.abc import Iterable


def holds_any(text: str, parts: Iterable[str]) -> bool:
    """Far quicker than a pattern of many words, and so worth asking first where few texts match."""
    return any(map(text.lower().__contains__, parts))


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def plain_values(spellings: dict[str, str]) -> dict[str, str]:
    """From each value's other spellings, divided by commas, to a table of every spelling in lower case."""
    return {
        spelling.strip().lower(): value
        for value, others in spellings.items()
        for spelling in [value, *filter(None, others.split(","))]
    }


PLAIN_COLOURS = plain_values({
    "Black": "blk, noir, noire, schwarz, negro, nero",
    "White": "wht, blanc, blanche, weiß, weiss, blanco, bianco",
    "Grey": "gray, gry, charcoal grey, charcoal gray, gris, grise, grau, grigio",
    "Silver": "argenté, silber",
    "Gold": "doré",
    "Rose Gold": "",
    "Red": "rouge, rojo, rosso",
    "Blue": "blu, bleu, bleue, blau, azul",
    "Navy": "navy blue",
    "Green": "grn, vert, verte, grün, verde",
    "Yellow": "ylw, jaune, gelb, amarillo, giallo",
    "Orange": "",
    "Pink": "pnk",
    "Purple": "",
    "Violet": "violette",
    "Brown": "brn, marron, braun, marrón",
    "Multicolour": "multicolor, multicolored, multicoloured, multicolore, multi color, multi colour, multi colored",
    **dict.fromkeys(["Beige", "Ivory", "Teal", "Turquoise", "Burgundy", "Maroon", "Khaki", "Magenta", "Cyan"], ""),
    **dict.fromkeys(["Bronze", "Tan"], ""),
})  # fmt: skip
COLOURS = frozenset(PLAIN_COLOURS)
SHADES = words(
    "light dark hot royal sky baby space matte matt neon pale deep lime olive mint jet off bright dove slate"
)
MATERIALS = plain_values({
    "Stainless Steel": "stainless, inox, edelstahl",
    "Steel": "acier, carbon steel",
    "Aluminium": "aluminum",
    "Cast Iron": "",
    "Sterling Silver": "",
    "Leather": "genuine leather, cuir, leder",
    "Faux Leather": "pu leather, vegan leather, synthetic leather, leatherette, simili cuir",
    "Cotton": "coton, baumwolle, algodón",
    "Wool": "merino wool, laine, wolle",
    "Wood": "wooden, bois, holz",
    "Plastic": "plastique, kunststoff",
    "Ceramic": "céramique",
    "Porcelain": "porcelaine",
    "Carbon Fibre": "carbon fiber",
    "Microfibre": "microfiber",
    **dict.fromkeys(["Brass", "Copper", "Titanium", "Metal", "Glass", "Bamboo", "Silicone", "Rubber", "Acrylic"], ""),
    **dict.fromkeys(["Nylon", "Polyester", "Silk", "Linen", "Denim", "Suede", "Cashmere", "Canvas", "Fleece"], ""),
    **dict.fromkeys(["Vinyl", "PVC", "Melamine", "Resin"], ""),
})  # fmt: skip
GENDERS = plain_values({
    "Men": "mens, men's, gents, herren, homme, hommes, hombre, uomo",
    "Women": "womens, women's, ladies, womans, damen, femme, femmes, mujer",
    "Boys": "boy's",
    "Girls": "girl's",
    "Unisex": "",
})  # fmt: skip
CONDITIONS = plain_values({
    "New": "brand new, new in box, new with tags, new without tags, bnib, bnwt, bnwot, nwt, nwot",
    "Used": "pre owned, preowned, like new, second hand",
    "Refurbished": "certified refurbished, manufacturer refurbished, seller refurbished, renewed, remanufactured",
    "Open Box": "",
})  # fmt: skip
SIZES = plain_values({
    "XXS": "2xs", "XS": "x small, extra small", "S": "small", "M": "medium", "L": "large", "XL": "x large, extra large",
    "XXL": "2xl, xx large", "3XL": "xxxl", "4XL": "xxxxl", "One Size": "",
})  # fmt: skip


CONNECTIONS = plain_values(
    {"Wi-Fi": "wi fi, wifi", "Bluetooth": "", "Wi-Fi + Cellular": "wi fi cellular, wifi cellular", "LTE": "4g lte"}
)


QUALITIES = words(
    "sharp soft hard smart simple plain pure fresh natural organic classic vintage retro modern antique handmade "
    "premium deluxe luxury professional original genuine universal portable wireless digital electric magnetic mini "
    "big tall long short slim thick thin round square clear solid strong warm cool cute easy quick heavy kids kinder "
    "enfant outdoor indoor garden kitchen home travel sport summer winter spring christmas"
)
# A title often opens with one of these, where a brand would stand.
EVERYDAY_WORDS = QUALITIES.union(SHADES, COLOURS, MATERIALS, GENDERS, CONDITIONS, SIZES)
