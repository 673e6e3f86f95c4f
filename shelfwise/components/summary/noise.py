"""Sales talk, which says nothing of the product."""

import re

from shelfwise.text.vocabulary import holds_any

SLOGAN = (
    r"\b(?:(?:(?:fast|free|quick)(?: ?[&+] ?| and | )){1,2}(?:u[sk] )?(?:shipping|ship|delivery|postage|p&p|s&h)"
    r"(?! (?:box|label|tape|bag))|ships (?:free|fast)|hot sale|best price|(?:uk|usa?) seller|buy now|must see|l@@k)\b"
)
# Without their marks, these are also parts of names: New Balance, Hot Dog, For Sale Sign.
SHOUT = "(?:brand new|new|hot|sale|wow|look|rare|cheap|bargain)"
ORNAMENTS = "★☆♥❤✅✔🔥⭐"
NOISE = re.compile(
    rf"(?i)[(\[]{SLOGAN}!*[)\]]|(?:\bwith |\bw/ ?|\*+)?{SLOGAN}[!*]*"
    rf"|\*+ ?{SHOUT} ?[!*]+|(?:^|(?<=[!*,-] )){SHOUT}!+|!{{2,}}|\*{{2,}}|[{ORNAMENTS}]\ufe0f?"
)
HINTS = [*"!*@", *ORNAMENTS, "free", "fast", "quick", "sale", "price", "seller", "buy now", "must see"]


def without_noise(title: str) -> str:
    """Blanks take its place, so that offsets hold."""
    if not holds_any(title, HINTS):
        return title
    blanked = NOISE.sub(lambda noise: " " * len(noise[0]), title)
    return blanked if re.search(r"\w", blanked) else title
