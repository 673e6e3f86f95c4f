import string

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shelfwise.components.analysis import Analysis, Span
from shelfwise.components.attributes import Attributes
from shelfwise.components.summary.caveats import CAVEAT, CAVEAT_HINTS
from shelfwise.components.summary.component import Summary, SummaryParams
from shelfwise.components.summary.wording import Wording
from shelfwise.schema import LISTING
from shelfwise.text.vocabulary import holds_any
from shelfwise.training.summary import learn_priorities, learn_wording

IPAD = "Apple iPad Mini 3 16GB Wi-Fi Refurbished, Gold"


def summary(title, category="", brand=None, priorities=None, wording=None, **params):
    analysis = Analysis(pl.DataFrame([{"title": title, "category": category.split(" > ")}], LISTING))
    if brand:
        start = title.index(brand)
        analysis.spans[0].append(Span(0, "brand", start, start + len(brand), 1.0, brand, brand))
    Attributes(None).predict(analysis)
    component = Summary(priorities or {}, wording or Wording(), SummaryParams(**params))
    return component.predict(analysis)["predicted_summary"][0]


@pytest.mark.parametrize(
    "title",
    [
        "Free Range Eggs Large Dozen",
        "Hot Dog Buns",
        "Rose Gold Plated Hoop Earrings",
        "Castrol EDGE 5W-30 LL Engine Oil 4L",
        "SPF 30 Lotion, 3.0 Ounce",
        "New Balance 574",
        "For Sale Sign",
        "Lead Free Shipping Labels",
        "Yahoo! Mug",
    ],
)
def test_a_title_that_fits_is_left_alone(title):
    assert summary(title) == title


@pytest.mark.parametrize(
    "title",
    [
        "Oak Table - FREE SHIPPING",
        "NEW!! Oak Table",
        "★ Oak Table ★",
        "Oak Table (Free Delivery)",
        "*SALE* Oak Table!!!",
    ],
)
def test_sales_noise_goes(title):
    assert summary(title) == "Oak Table"


@pytest.mark.parametrize(
    "whole", ["SPF 30", "6 x 33 cl", "120/240 Volt", "Green & Black's", "Free Range", "Sugar Free"]
)
@pytest.mark.parametrize("limit", range(20, 70, 4))
def test_a_phrase_stays_whole_or_goes_whole(whole, limit):
    words = ["Orla", "Daily", "Gentle", "Summer", "Family", "Travel", "Garden", "Classic", "Edition", "Hamper"]
    for place in range(1, len(words)):
        short = summary(" ".join([*words[:place], whole, *words[place:]]), max_characters=limit)
        assert whole in short or set(whole.split()).isdisjoint(short.split())


def test_the_brand_and_the_product_are_kept_wherever_they_stand():
    title = "Extra Soft Hypoallergenic Breathable Quilted Hotel Collection Bed Pillow, Made in Portugal by Orla Home"
    short = summary(title, "Bedding > Pillows", "Orla Home")
    assert "Bed Pillow" in short
    assert short.endswith("by Orla Home")


def test_the_catalogue_teaches_which_word_names_the_product():
    title = "Orla Deluxe 3000, Award Winning and Loved by Thousands, Stovetop Percolator, Dishwasher Safe"
    wording = learn_wording(pl.Series([f"Maker{n} Steel Percolator, 1 l" for n in range(30)]), pl.Series([[]] * 30))
    assert "Percolator" not in summary(title)
    assert "Stovetop Percolator" in summary(title, wording=wording)


def test_the_attributes_that_matter_come_first():
    title = "Norix Tablet, Slim and Light Enough to Carry Anywhere, Gold, Long Lasting, 16GB"
    expected = "Norix Tablet, Slim and Light Enough to Carry Anywhere, 16GB"
    assert summary(title, "Tech > Tablets", priorities={"Tech": ["capacity"]}) == expected


def test_a_template_is_followed():
    templates = {"Tech": "{condition} {brand} {product} {size}"}
    assert summary(IPAD, "Tech > Tablets", "Apple", templates=templates) == "Refurbished Apple iPad Mini 3"


WORDS = [
    "Mug",
    "é",
    "4x45g",
    "12",
    "oz",
    "Red",
    "-",
    ",",
    "with",
    "NEW!",
    "by",
    "AB-12",
    '3"',
    "(",
    ")",
    "&",
    "茶" * 30,
]


@given(
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=14).map(" ".join), st.sampled_from([{}, {"": "{product}"}])
)
def test_summaries_are_short_and_invent_nothing(title, templates):
    short = summary(f"Pan {title}", priorities={"": ["colour", "weight"]}, max_characters=20, templates=templates)
    assert 0 < len(short) <= 20
    assert all(word.rstrip(",") in f"Pan {title}" for word in short.split())


def test_what_matters_is_learned_for_each_category():
    spans = pl.Series([[{"label": "capacity"}]] * 40 + [[{"label": "colour"}, {"label": "brand"}]] * 50)
    priorities = learn_priorities(pl.Series([["Drives"]] * 40 + [["Shoes"]] * 50), spans)
    assert priorities == {"": ["colour", "capacity"], "Drives": ["capacity"], "Shoes": ["colour"]}


@pytest.mark.parametrize(
    ("title", "category", "needed"),
    [
        (
            "Orla Premium Quality Imported Dutch Non Alcoholic Pale Lager Beer Bottles Multipack",
            "Beer",
            "Non Alcoholic",
        ),
        ("Heavy Duty Waterproof 600D Oxford Outdoor Patio Gas Grill Cover 58 Inch Black", "Patio", "Grill Cover"),
        ("Norix Playdeck 5 Console Disc Edition 825GB White CFI-1215A For Parts Not Working", "Consoles", "For Parts"),
        ("Norix Q230 30-Amp Double Pole Type QP Plug-On Circuit Breaker 120/240 Volt", "Plugs", "Circuit Breaker"),
        ("Orla Women's Winter Warm Faux Fur Lined Comfortable Knee High Riding Boots", "Boots", "Boots"),
    ],
)
def test_what_changes_the_offer_stays(title, category, needed):
    short = summary(title, category)
    assert needed in short
    assert "Faux" not in short.replace("Faux Fur", "")


@given(st.from_regex(CAVEAT, fullmatch=True, alphabet=string.printable))
def test_no_caveat_is_missed_for_lack_of_a_hint(caveat):
    assert holds_any(caveat, CAVEAT_HINTS)
