"""Fit the `crf` architecture with sklearn-crfsuite."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise, tee

import numpy as np
import polars as pl
from sklearn_crfsuite import CRF

from shelfwise.entities.decode import transition_limits
from shelfwise.entities.encoding import read_tokens, title_tokens
from shelfwise.entities.examples import Survey, root_numbers, unstated
from shelfwise.entities.folds import Group
from shelfwise.entities.lexicon import Lexicon
from shelfwise.entities.readers import FeatureReader, feature_keys
from shelfwise.entities.tags import bio_tags, tag_names
from shelfwise.text.tokens import Array

Sentence = tuple[list[list[str]], list[str]]


def fit_crf(groups: Iterable[Group], facts: Survey, lexicon: Lexicon, iterations: int) -> tuple[FeatureReader, Array]:
    """The reader and its transitions."""
    tag_count = len(tag_names(facts.labels))
    # CRFsuite has no partial labels. A feature that marks a row's silence on a label explains the label's
    # absence there, and is never set at prediction. These seeds make CRFsuite give it the weights to do so.
    seeds = [([[f"silent {n}"]] * 2, [str(2 * n + 1), str(2 * n + 2)]) for n in range(len(facts.labels))]
    sentences = chain(seeds, (sentence for rows, known in groups for sentence in _sentences(rows, facts, known)))
    features, tags = tee(sentences)
    crf = CRF(c1=0.1, c2=0.5, max_iterations=iterations, all_possible_transitions=True)
    crf.fit((sentence[0] for sentence in features), (sentence[1] for sentence in tags))

    learned = np.zeros((tag_count, tag_count), np.float32)
    for (before, after), weight in crf.transition_features_.items():
        learned[int(before), int(after)] = weight
    cells = {(int(key), int(tag)): weight for (key, tag), weight in crf.state_features_.items() if key.isdigit()}
    keys, rows = np.unique(np.array([key for key, _ in cells], np.uint64), return_inverse=True)
    weights = np.zeros((len(keys), tag_count), np.float32)
    weights[rows, [tag for _, tag in cells]] = list(cells.values())
    # The decoder starts a title as if after an O, and CRFsuite does not.
    return FeatureReader(lexicon, keys, weights, opening=-learned[0]), learned + transition_limits(tag_count)


def _sentences(rows: pl.DataFrame, facts: Survey, lexicon: Lexicon) -> Iterator[Sentence]:
    tokens = title_tokens(rows["title"])
    read = read_tokens(tokens)
    keys = feature_keys(tokens, root_numbers(rows, facts), lexicon)[:, read].T
    features = pl.Series(np.ascontiguousarray(keys)).cast(pl.List(pl.String)).to_list()
    tags = bio_tags(tokens, rows["spans"], facts.labels)[read].astype(str).tolist()
    for (start, end), silent in zip(pairwise(np.searchsorted(read, tokens.bounds)), unstated(rows, facts), strict=True):
        marks = [f"silent {label}" for label in np.flatnonzero(silent)]
        if end > start:
            yield [token + marks for token in features[start:end]], tags[start:end]
