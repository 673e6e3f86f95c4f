"""Write the synthetic sample. Every product and brand is made up: python data/sample/generate.py"""

import csv
import html
import random
from pathlib import Path

PRODUCTS = 1_500
KINDS = {
    ("Electronics", "Audio", "Headphones"): ["Wireless Headphones", "Bluetooth Earbuds", "Studio Monitor Headset"],
    ("Electronics", "Audio", "Speakers"): ["Portable Speaker", "Bookshelf Speaker Pair", "Soundbar with Subwoofer"],
    ("Electronics", "Storage"): ["USB Flash Drive 64GB", "External Hard Drive 2TB", "Memory Card 128GB"],
    ("Electronics", "Phone Accessories", "Cases"): ["Slim Case for {other} Phone 8", "Wallet Cover for {other} Tab 3"],
    ("Home & Kitchen", "Cookware"): ['Nonstick Frying Pan 12"', "Cast Iron Skillet 10 inch", "Stock Pot 8 Quart"],
    ("Home & Kitchen", "Drinkware", "Mugs"): ["Ceramic Coffee Mug 12 oz", "Kid's Travel Mug 350ml", "Tea Cup Set of 4"],
    ("Beauty", "Skin Care", "Moisturizers"): ["Daily Face Cream 50ml", "Body Lotion 16 fl oz", "Hydrating Night Gel"],
    ("Beauty", "Hair Care", "Shampoo"): ["Volume Shampoo 250ml", "Dry Shampoo Spray 5 oz", "Dandruff Shampoo 2-Pack"],
    ("Garden", "Tools", "Rakes"): ["Leaf Rake 24 inch", "Steel Bow Rake", "Adjustable Lawn Rake"],
    ("Garden", "Watering", "Hoses"): ["Garden Hose 50 ft", "Soaker Hose 25 ft", "Expandable Hose with Nozzle"],
    ("Toys & Games", "Puzzles"): ["Jigsaw Puzzle 1000 Pieces", "Wooden Animal Puzzle", "3D Castle Puzzle"],
    ("Toys & Games", "Building Sets"): ["Building Blocks 200 pcs", "Magnetic Tiles Set", "Marble Run Kit"],
}
OPENINGS = [
    "Bren",
    "Cal",
    "Dov",
    "Elm",
    "Fen",
    "Gri",
    "Hal",
    "Jor",
    "Kes",
    "Lum",
    "Mar",
    "Nor",
    "Orv",
    "Quin",
    "Tal",
    "Vex",
]
ENDINGS = ["ix", "ora", "wick", "ano", "etta", "ford", "ium", "sby", "ova", "dale"]
SECOND_WORDS = ["", "", "", "", " Labs", " & Co", " Works", "'s"]
ADJECTIVES = ["", "", "Premium ", "Classic ", "Heavy Duty ", "Compact ", "Deluxe ", "Professional "]
COLOURS = ["", "", ", Black", ", Red", " - Blue", " (White)", ", Silver", ", Green"]
LAYOUTS = ["{brand} {name}"] * 7 + ["{name} by {brand}", "NEW {brand} {name}", "{name}"]
WRAPPERS = ["{}"] * 30 + ["Visit Amazon's {} Page", "by\n    \n    {}", "Unknown"]


def product(number: int, draw: random.Random, brands: list[str]) -> dict[str, object]:
    path, names = draw.choice(list(KINDS.items()))
    brand, other = draw.choices(brands, [1 / rank for rank in range(3, len(brands) + 3)], k=2)
    code = draw.choice(["", f" {draw.choice('AKRSXZ')}{draw.choice('BLMT')}-{draw.randrange(100, 999)}"])
    name = draw.choice(ADJECTIVES) + draw.choice(names).format(other=other) + code + draw.choice(COLOURS)
    title = draw.choice(LAYOUTS).format(brand=brand, name=name)
    row: dict[str, object] = {
        "asin": f"SYNTH{number:05d}",
        "title": html.escape(title.upper() if draw.random() < 0.05 else title),
        "brand": draw.choice(WRAPPERS).format(html.escape(brand)),
        "categories": [[path[0], "12-Month Financing"]] * (len(path) > 2 and draw.random() < 0.05) + [list(path)],
    }
    if draw.random() < 0.2:
        row["description"] = f"A synthetic {path[-1].lower()} listing.<br>Made by {brand}®."
    return dict(draw.sample(list(row.items()), len(row)))


def main() -> None:
    draw, folder = random.Random(0), Path(__file__).parent
    brands = [opening + ending + draw.choice(SECOND_WORDS) for opening in OPENINGS for ending in ENDINGS]
    draw.shuffle(brands)
    lines = [ascii(product(number, draw, brands)) for number in range(PRODUCTS)]
    lines[100:100] = [lines[7], lines[9][:60], ascii({"asin": "SYNTHJUNK1", "title": '<span class="a-size-medium"'})]
    (folder / "products.json").write_text("\n".join(lines) + "\n")
    titles = [
        f"{brands[0]} Bluetooth Earbuds XT-204, Black",
        f"Slim Case for {brands[1]} Phone 8 by {brands[2]}",
        "Zorvane Cast Iron Skillet 10 inch (Red)",
        f"NEW {brands[3].upper()} VOLUME SHAMPOO 2x250ml",
        "Garden Hose 50 ft, Green",
    ]
    with (folder / "listings.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            [("id", "title"), *((f"{at:04d}", title) for at, title in enumerate(titles, 1))]
        )


if __name__ == "__main__":
    main()
