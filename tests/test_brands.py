"""What is a brand, what is none, and how it is spelt."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from shelfwise.components.brand import Brand
from shelfwise.components.tagger.context import is_misplaced
from shelfwise.components.tagger.spellings import BrandParams, Spellings
from shelfwise.components.tagger.tags import BRAND_LABEL
from shelfwise.schema import LISTING
from shelfwise.text.tokens import Tokens, text_keys
from shelfwise.training.tagger.aliases import learn_spellings
from shelfwise.training.tagger.augmentation import brandless_copies
from shelfwise.training.tagger.rivals import count_rivals
from stages import tag


def tagged(*rows):
    listings = pl.DataFrame([{"title": title, "brand": brand, "attributes": []} for title, brand in rows], LISTING)
    return tag.tag(listings, tag.Params()).with_columns(title_key=text_keys(listings["title"]), supplemented=False)


@pytest.fixture
def eager(extractor):
    """The brands that a tagger gives when it takes its likeliest span, however unlikely."""
    tagger = extractor.model[Brand].tagger
    thresholds = tagger.thresholds.copy()
    thresholds[:, BRAND_LABEL] = 0
    tagger = replace(tagger, thresholds=thresholds)

    def brands(title, **changes):
        spans = replace(tagger, **changes).spans(Tokens(pl.Series([title])), pl.Series([None], dtype=pl.String))
        return spans.filter(label="brand")["text"].to_list()

    return brands


@pytest.mark.parametrize("title", ["Copper Leaf Rake", "Sharp Leaf Rake", "Damen Leaf Rake"])
def test_an_everyday_word_is_no_new_brand(eager, title):
    assert eager(title, everyday_words=()) == title.split()[:1]
    assert eager(title) == []


def test_an_everyday_word_that_the_catalogue_has_as_a_brand_is_one(eager):
    assert eager("Norix Leaf Rake", everyday_words=("norix",)) == ["Norix"]


@pytest.mark.parametrize("word", ["パナソニック", "삼성전자"])
def test_no_span_ends_inside_a_word(eager, word):
    assert eager(f"{word} Leaf Rake") in ([], [word])
    tokens = Tokens(pl.Series([f"{word} Rake", word]))
    within = [False] + [True] * (len(word) - 1)
    assert tokens.is_within_word(np.arange(len(tokens) + 1)).tolist() == [*within, False, *within, False]


def test_a_seller_s_squashed_spelling_gives_way_to_the_title_s():
    stated = pl.DataFrame({"brand": ["haldenmills", "adidas", "Levi's"], "rows": 1, "spell": 1})
    spellings = Spellings(
        learn_spellings(stated, pl.DataFrame(schema=["text", "brand"]).cast(pl.String)), BrandParams()
    )
    texts = pl.Series(["Halden Mills", "ADIDAS", "LEVIS"])
    assert spellings.resolve(text_keys(texts).to_numpy(), texts.to_list()) == ["Halden Mills", "adidas", "Levi's"]


def test_opening_initials_are_tagged_as_the_brand():
    rows = tagged(("GE Soft White Bulb", "General Electric"), ("LED Bulb", "General Electric"))
    assert rows["spans"].to_list() == [[{"label": "brand", "start": 0, "end": 2}], []]


def test_a_copy_without_its_brand_shows_no_trace_of_it():
    copies = brandless_copies(tagged(("Norix® - Leaf Rake", "Norix"), ("Orla Mug by Orla", "Orla")), 1)
    assert copies.select("title", "spans").rows() == [("Leaf Rake", [])]


def test_another_brand_s_words_count_against_a_new_one():
    rivals = count_rivals(tagged(*[(f"Norix Stormline Envoy {size}", "Norix") for size in range(9)]).lazy())
    titles = pl.Series(["Touchpro Stormline Envoy", "Zorvexa Weather Station", "Norix Stormline Envoy"])
    keys = text_keys(titles.str.split(" ").list.first()).to_numpy()
    doubted, new, known = rivals.rescored(Tokens(titles), keys, np.full(3, 0.6))
    assert doubted < 0.2 < 0.6 < new == known


@pytest.mark.parametrize(
    ("title", "name", "is_known", "is_no_brand"),
    [
        ("Ball Valve ½ inch", "Ball Valve", False, True),
        ("Mehl 1.000 g", "Mehl", False, True),
        ("Norix 400 g", "Norix", True, False),
        ("Zorvexa Weather Station", "Zorvexa", False, False),
        ("Zorvexa WS-200", "Zorvexa", False, False),
        ("Toner Compatible with Norix 26A", "Norix", True, True),
        ("Replacement Remote for Norix TV", "Norix", True, True),
    ],
)
def test_the_product_s_own_name_and_the_make_that_it_fits_are_no_brands(title, name, is_known, is_no_brand):
    start = title.index(name)
    assert is_misplaced(title, start, start + len(name), is_known) == is_no_brand
