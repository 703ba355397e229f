"""The tokenized texts that a method trains on, with their classes, partners or paraphrases."""

from collections.abc import Sequence

import numpy as np

from stk_train.config.schema import Recipe
from stk_train.console import say
from stk_train.corpus.parts import list_leads
from stk_train.corpus.stop_words import remove_stop_words
from stk_train.encoder.coverage import find_distinct
from stk_train.encoder.names import searches_well
from stk_train.encoder.tokens import Tokenizer
from stk_train.errors import UserError
from stk_train.hardware import Hardware
from stk_train.training.assembly import Supplies
from stk_train.training.back_translation import back_translate, plan_routes
from stk_train.training.columns import read_pairs, read_paraphrases
from stk_train.training.schedule import Schedule
from stk_train.training.trainable import Trainable


class Examples:
    def __init__(
        self, recipe: Recipe, trainable: Trainable, tokenizer: Tokenizer, corpus_tokens: Sequence[np.ndarray]
    ) -> None:
        """Makes every check, and leaves the paraphrases, which can be slow, for later."""
        self.recipe, self.trainable, self.tokenizer, self.config = recipe, trainable, tokenizer, recipe.train
        self.length = tokenizer.find_room(self.config.max_length)
        self.seen = self.length if self.config.view == "start" else tokenizer.find_room()
        self.supplies = Supplies(mask_token=self._find_mask_token())
        self.rows = np.empty(0, dtype=np.intp)
        """The corpus's distinct texts with which `texts` begins."""
        self.texts: list[np.ndarray] = []
        size = self._take_given_pairs() if self.config.pairs == "given" else self._take_corpus(corpus_tokens)
        # In a mixed batch, the language gives a text's partner away, and the encoder learns to set languages apart.
        languages = trainable.languages
        if languages is not None:
            languages = languages[trainable.rows.searchsorted(self.rows)] if len(self.rows) else None
        median = float(np.median(list(map(len, self.texts))))
        is_searcher = searches_well(recipe.model.name, trainable.language)
        self.schedule = Schedule(self.config, size, recipe.seed, median, languages, is_searcher)
        self.routes: list[list[str]] = []
        if self.config.needs_paraphrases and not self.config.paraphrases:
            self.routes = plan_routes(recipe.translate, trainable.language)
        has_two = len(self.routes or self.config.paraphrases) > 1
        if self.config.augment == "paraphrase" and self.config.pairs == "same" and not has_two:
            raise UserError("A pair of paraphrases needs two columns or languages. With one, set train.augment=both.")

    def add_paraphrases(self, hardware: Hardware) -> None:
        """Appends any paraphrases that the method needs to `texts`. Back-translation runs on `hardware`."""
        if not self.config.needs_paraphrases:
            return
        recipe, corpus, size = self.recipe, self.trainable.corpus, len(self.rows)
        originals = [corpus.texts[row] for row in self.rows]
        columns = read_paraphrases(recipe, corpus, self.rows)
        columns += back_translate(recipe.translate, self.routes, originals, self.seen, hardware)
        if missing := sum(column.count("") for column in columns):
            say(f"Missing paraphrases, for which the text itself stands in: {missing:,}.")
        for column in columns:
            self.texts += self._tokenize([cell or text for cell, text in zip(column, originals, strict=True)])
        self.supplies.paraphrases = np.arange(size, len(self.texts)).reshape(-1, size).T

    def list_tokens(self) -> list[np.ndarray]:
        """Rows that together hold every token that a view can show: the texts, and any mask token."""
        mask = self.supplies.mask_token
        return self.texts if mask is None else [*self.texts, np.array([mask])]

    def _take_corpus(self, corpus_tokens: Sequence[np.ndarray]) -> int:
        config, corpus, rows = self.config, self.trainable.corpus, self.trainable.rows
        self.supplies.classes = self.trainable.classes
        if config.stop_words == "remove":
            texts = self._tokenize([corpus.texts[row] for row in rows])
        else:
            texts = [corpus_tokens[row] for row in rows]
        if config.pairs != "classmates":
            # Two equal texts in a batch would be each other's negatives.
            distinct = find_distinct([text[: self.seen] for text in texts])
            if alike := len(rows) - len(distinct):
                say(f"Left out of training, because they repeat another text once cut: {alike:,}.")
            rows, texts = rows[distinct], [texts[position] for position in distinct]
        if config.view == "parts":
            self.supplies.leads = list(map(len, self.tokenizer(list_leads(corpus, rows))))
        self.rows, self.texts = rows, texts
        return len(rows)

    def _take_given_pairs(self) -> int:
        lines = read_pairs(self.recipe, self.trainable.corpus, self.trainable.rows)
        if len(set(lines)) < 2:
            raise UserError("Fewer than two records hold a pair. Check train.anchor and train.positive.")
        self.texts = self._tokenize([text for line in lines for text in line])
        first: dict[bytes, int] = {}
        rows = [first.setdefault(text[: self.seen].tobytes(), row) for row, text in enumerate(self.texts)]
        self.supplies.pair_rows = table = np.unique(np.reshape(rows, (len(lines), -1)), axis=0)
        hard = np.count_nonzero(table[:, -1] != table[:, 1])
        say(f"Distinct pairs: {len(table):,}, of which {hard:,} have a hard negative.")
        return len(table)

    def _tokenize(self, texts: list[str]) -> list[np.ndarray]:
        return self.tokenizer(list(map(remove_stop_words, texts)) if self.config.stop_words == "remove" else texts)

    def _find_mask_token(self) -> int | None:
        if self.config.augment not in ("mask", "both"):
            return None
        if (token := self.tokenizer.model.tokenizer.mask_token_id) is None:
            raise UserError("This encoder has no mask token. Set train.augment=paraphrase, or another model.name.")
        return token
