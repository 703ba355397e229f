"""Texts that the user's own columns give for training: pairs, hard negatives and paraphrases."""

import numpy as np

from stk_train.config.schema import Recipe
from stk_train.corpus.cleaning import clean, has_text
from stk_train.corpus.equations import remove_equations
from stk_train.corpus.fields import require_column
from stk_train.corpus.names import TEXT_FIELDS, fold
from stk_train.corpus.prepare import Corpus
from stk_train.errors import UserError
from stk_train.results import NONE


def check_columns(recipe: Recipe, corpus: Corpus) -> None:
    """Refuses a column of pairs or paraphrases in `recipe` that `corpus` lacks, that is empty, or that is the label."""
    config = recipe.train
    named = [("train.paraphrases", name) for name in config.paraphrases]
    if config.pairs == "given":
        named += [
            (f"train.{key}", name) for key in ("anchor", "positive", "negative") if (name := getattr(config, key))
        ]
    for key, name in named:
        if recipe.data.label and fold(name) == fold(recipe.data.label):
            raise UserError(f"{key}: {name!r} is data.label, which must not steer training. Choose another column.")
        if not any(map(has_text, _find_cells(corpus, name, key))):
            raise UserError(f"{key}: no record has text in {name!r}. Choose another column.")


def read_pairs(recipe: Recipe, corpus: Corpus, rows: np.ndarray) -> list[tuple[str, ...]]:
    """A pair or triple for each record that has one, unless its family is not among the distinct texts in `rows`.

    Where the hard negative is missing, the positive stands in.
    """
    config = recipe.train
    columns = [_read_column(corpus, name) for name in (config.anchor, config.positive, config.negative) if name]
    members = rows if corpus.family_of is None else np.flatnonzero(np.isin(corpus.family_of, rows))
    usable = np.isin(corpus.distinct_of, [NONE, *members])
    return [
        (anchor, positive, *(negative or positive for negative in rest))
        for is_usable, anchor, positive, *rest in zip(usable, *columns, strict=True)
        if is_usable and anchor and positive
    ]


def read_paraphrases(recipe: Recipe, corpus: Corpus, rows: np.ndarray) -> list[list[str]]:
    """For each paraphrase column of `recipe`, the first cell that each distinct text in `rows` has there, or ""."""
    found = []
    for name in recipe.train.paraphrases:
        first: dict[int, str] = {}
        for row, cell in zip(corpus.distinct_of.tolist(), _read_column(corpus, name), strict=True):
            if cell and row != NONE:
                first.setdefault(row, cell)
        found.append([first.get(row, "") for row in rows.tolist()])
    return found


def _read_column(corpus: Corpus, name: str) -> list[str]:
    cells = (remove_equations(clean(cell, "abstract"))[0] for cell in _find_cells(corpus, name, name))
    return [cell if has_text(cell) else "" for cell in cells]


def _find_cells(corpus: Corpus, name: str, key: str) -> list[str]:
    """A prepared field, whatever the export calls it, or else a column of the input."""
    if name in (*TEXT_FIELDS, "text") and any(cells := corpus.prepared[name][:]):
        return cells
    return corpus.source[require_column(corpus.source.column_names, name, key)][:]
