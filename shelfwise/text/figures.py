"""The punctuation that a key ignores and a product's identity does not: `1.5 oz` is not `15 oz`, nor `S9` `S9+`."""

import polars as pl

FIGURE = r"(?:(?:^|\s)\.)?[0-9]+(?:[.,/][0-9]+)*|[¼-¾⅐-⅞]|\b\++(?:\W|$)"


def may_have_figures(texts: pl.Expr) -> pl.Expr:
    """Every match of FIGURE holds one of these characters, which are far quicker to look for."""
    return texts.str.contains("[0-9¼-¾⅐-⅞+]")


def figures(texts: pl.Expr) -> pl.Expr:
    """A text's numbers and trailing plus signs, in one spelling."""
    joined = texts.str.extract_all(FIGURE).list.join("|")
    return (
        joined.str.replace_all(r",([0-9]{3})\b", "${1}")
        .str.replace_all(",", ".")
        .str.replace_all(r"[^\w.|/+¼-¾⅐-⅞]", "")
    )
