import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shelfwise.frames import per_row
from shelfwise.text.clean import clean_brands, clean_text
from shelfwise.text.key_index import KeyIndex
from shelfwise.text.listing import blank_placeholder_brands
from shelfwise.text.offsets import original_offsets
from shelfwise.text.pieces import Pieces
from shelfwise.text.spans import find_values, without_overlaps
from shelfwise.text.tokens import Tokens, text_keys
from shelfwise.training.embeddings import save_tokenizer, word_piece_tokenizer

TITLES = st.text("aAbB1é -&'", max_size=14)


def find(title, value):
    found = find_values(Tokens(pl.Series([title])), np.array([0]), pl.Series([value]))
    return next((title[start:end] for _, start, end in found.rows()), None)


@pytest.mark.parametrize(
    ("raw", "clean"),
    [
        ("Dr. Scholl&#39;s", "Dr. Scholl's"),
        ("Acme&amp;reg;", "Acme®"),
        ("1-1/4&quot;", '1-1/4"'),
        ("Wire <5mm, for loads >2kg", "Wire <5mm, for loads >2kg"),
        ("Mug <Blue> AT&T &notes;", "Mug <Blue> AT&T &notes;"),
        ("<p class='x'>One<br/>t<b>w</b>o</p>", "One two"),
        (" Cafe\u0301\u200b\xa0 Set\n", "Café Set"),
        ("  ", None),
    ],
)
def test_cleaning(raw, clean):
    assert clean_text(pl.Series([raw])).item() == clean


def test_store_wrappers_come_off_brands():
    wrapped = ["by\n    \n    Acme", "Visit Amazon's Acme Page", "Visit the Acme Store", "Brand: Acme", "By Terry"]
    assert clean_brands(pl.Series(wrapped)).to_list() == ["Acme"] * 4 + ["By Terry"]


def test_placeholders_are_no_brand_and_only_some_say_unbranded():
    rows = blank_placeholder_brands(pl.DataFrame({"brand": ["Unknown", "Generic", "Unbranded", "N/A", None, "3M"]}))
    assert rows.rows() == [(None, False), (None, True), (None, True), (None, False), (None, False), ("3M", False)]


@pytest.mark.parametrize(
    ("title", "value", "span"),
    [
        ("Algae Scraper", "LG", None),
        ("LEVIS 501 Jeans", "Levi's", "LEVIS"),
        ("BLACK+DECKER Drill", "Black & Decker", "BLACK+DECKER"),
        ("3M Tape", "3M", "3M"),
        ("HP 62 Ink", "HP", "HP"),
        ("L'Oréal Paris", "LOREAL", "L'Oréal"),
        ('Pan, 12", SPF 50+', '12"', '12"'),
        ("red Case, Red", "Red", "Red"),
        ("小米手机", "小米", "小米"),
        ("Lotion 1.5 oz", "15 oz", None),
        ("Lotion 15 oz", "1.5 oz", None),
        ("Lotion 1.5 oz", "5 oz", None),
        ("Lotion .5 oz", "5 oz", None),
        ("Lotion .5 oz", ".5 oz", ".5 oz"),
        ("Lotion 1,5 oz or 15 oz", "1.5 oz", "1,5 oz"),
        ("Bolt 1/2 in", "12 in", None),
        ("Bolt 1/2 in", "2 in", None),
        ("Shoe Size 8.5", "8", None),
        ("1,000 Piece Puzzle", "1000", "1,000"),
        ("S9+ Case", "S9", None),
        ("S9 Case", "S9+", None),
        ("S9+ and S9 Case", "S9+", "S9+"),
        ("Phone 8+Case", "Phone 8", "Phone 8"),
    ],
)
def test_spans(title, value, span):
    assert find(title, value) == span


@given(TITLES, TITLES)
def test_a_value_is_found_exactly_when_a_run_of_whole_words_spells_it(title, value):
    def letters(text):
        return "".join(re.findall(r"\w", text.lower().replace("é", "e")))

    words = re.findall(r"\w+", title)
    runs = {letters("".join(words[i:j])) for i in range(len(words)) for j in range(i + 1, len(words) + 1)}
    span = find(title, value)
    assert (span is not None) == (letters(value) in runs)
    assert span is None or letters(span) == letters(value)


@given(st.lists(TITLES, max_size=4))
def test_tokens_are_words_and_single_signs(titles):
    tokens = Tokens(pl.Series(titles, dtype=pl.String))
    assert tokens.strings(np.arange(len(tokens))).to_list() == re.findall(r"\w+|\S", " ".join(titles))


def test_keys_never_change_because_splits_and_stored_models_depend_on_them():
    assert text_keys(pl.Series(["Levi's 501", "LEVIS501", "--"])).to_list() == [9158839172338872287] * 2 + [None]


@given(st.sets(st.integers(0, 2**64 - 2)), st.lists(st.integers(0, 2**64 - 2)))
def test_key_index_agrees_with_a_list(keys, others):
    keys = sorted(keys)
    found = KeyIndex(np.array(keys, np.uint64)).find(np.array(keys + others, np.uint64))
    assert found.tolist() == [keys.index(key) if key in keys else -1 for key in keys + others]


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 8), st.integers(1, 4))))
def test_overlaps_are_settled_in_order(spans):
    spans, kept = [(row, start, start + size) for row, start, size in spans], []
    for row, start, end in spans:
        if not any(row == other and start < last and first < end for other, first, last in kept):
            kept.append((row, start, end))
    frame = pl.DataFrame(spans, dict.fromkeys(["row", "start", "end"], pl.Int64), orient="row")
    assert without_overlaps(frame).rows() == kept


@given(
    st.lists(
        st.sampled_from(
            ["Acme", " ", "  ", "&amp;", "&reg;", "&#39;", "<b>", "<br>", "\u200b", "e\u0301", "😀", "&nbsp;"]
        ),
        max_size=8,
    )
)
def test_offsets_lead_back_to_the_same_text_in_the_original(parts):
    originals = pl.Series(["x &amp;  y", "".join(parts)])
    cleaned = clean_text(originals)
    tokens = Tokens(cleaned)
    spans = pl.DataFrame({"row": tokens.rows, "start": tokens.starts, "end": tokens.ends})
    found = [originals[row][start:end] for row, start, end in original_offsets(originals, cleaned, spans).rows()]
    assert clean_text(pl.Series(found)).to_list() == tokens.strings(np.arange(len(tokens))).to_list()


def test_a_word_s_pieces_do_not_depend_on_a_like_word_before_it(tmp_path):
    save_tokenizer(word_piece_tokenizer(["[UNK]", "gros", "groß"]), tmp_path)
    ids, _ = Pieces(tmp_path).steps(Tokens(pl.Series(["groß", "GROS gros"])), np.arange(3))
    assert ids[:, 0].tolist() == [3, 2, 2]


@given(st.lists(st.tuples(st.integers(0, 4), st.none() | TITLES)))
def test_items_are_gathered_by_row_in_their_own_order(items):
    frame = pl.DataFrame(items, {"row": pl.UInt32, "text": pl.String}, orient="row")
    lists = per_row(frame, 5, pl.col("text"))
    assert lists.dtype == pl.List(pl.String)
    assert lists.to_list() == [[text for row, text in items if row == own] for own in range(5)]


@pytest.mark.parametrize(
    ("text", "kept"), [("😀😀 Norix", "Norix"), ("❤️ Norix 🔥 Home ⭐", "Norix 🔥 Home"), ('12"', '12"'), ("🔥", None)]
)
def test_a_span_loses_the_emoji_at_its_edges(text, kept):
    tokens = Tokens(pl.Series(["Rake", text, "Mug"]))
    first, after = tokens.without_outer_emoji(tokens.bounds[1:2], tokens.bounds[2:3])
    assert (tokens.string_list(first, after)[0] if after > first else None) == kept
