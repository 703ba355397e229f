"""The loaded encoder and the tokenized corpus, checked and made ready for a run. This runs on every process."""

import numpy as np
import torch

from stk_train.console import say
from stk_train.encoder.coverage import measure_coverage
from stk_train.encoder.embed import embed, tabulate_states
from stk_train.encoder.forward import Encoder
from stk_train.encoder.load import load_model
from stk_train.encoder.names import suggest_model
from stk_train.errors import UserError
from stk_train.hardware import Hardware
from stk_train.pipeline.plan import Plan
from stk_train.report.summary import describe_coverage
from stk_train.topics.lexical import shuffle_words
from stk_train.training.assembly import make_method
from stk_train.training.examples import Examples
from stk_train.training.loop import Trainer, check_batch_size

# In longer texts, words that happen to be shared average out. Shuffling them then only sharpens a close verdict,
# which is worth its time where the verdict decides the winner.
_SHORT_TEXT_TOKENS = 40


class TokenizedCorpus:
    def __init__(self, plan: Plan, hardware: Hardware) -> None:
        """Makes every check that needs the model, and nothing slow."""
        self.plan, self.hardware, recipe = plan, hardware, plan.recipe
        # Weights that a checkpoint lacks are drawn at random.
        torch.manual_seed(recipe.seed)
        self.encoder = Encoder(load_model(recipe.model, recipe.train.dropout if plan.trains else None), hardware)
        self.texts = self.encoder.tokenize(plan.corpus.texts)
        self.coverage = measure_coverage(self.encoder.tokenize, self.texts, recipe.train.max_length)
        self._check_readable()
        say(describe_coverage(self.coverage, cut_in_training=plan.trains and recipe.train.view == "start"))
        self.states: torch.Tensor | None = None
        self.looked_up: dict[int, np.ndarray] = {}
        """For each text that has stored states, their rows in the table."""
        if plan.trains:
            self.examples = Examples(plan, self.encoder.tokenize, self.texts)
            self.trained, self.schedule = self.examples.rows, self.examples.schedule
            check_batch_size(self.schedule, hardware)
            self._check_dropout()

    def embed(self, rows: np.ndarray) -> np.ndarray:
        if self.states is None:
            return embed(self.encoder, self._select(rows), self.hardware)
        with self.encoder.looking_up(self.states):
            return embed(self.encoder, self._select(rows), self.hardware)

    def embed_shuffled(self) -> np.ndarray | None:
        """The scored sample with its words dealt out at random, where the verdict on structure needs that."""
        samples, scored = self.plan.samples, self.plan.samples.scored
        if np.median([len(self.texts[row]) for row in scored]) > _SHORT_TEXT_TOKENS:
            if not self.plan.recipe.needs_topics:
                return None
            scored = samples.shuffled
        texts = shuffle_words([self.plan.corpus.texts[row] for row in scored], self.plan.recipe.seed)
        return embed(self.encoder, self.encoder.tokenize(texts), self.hardware)

    def freeze(self) -> None:
        """Completes the texts to train on, and leaves only the weights that they can move."""
        config = self.plan.recipe.train
        self.examples.add_paraphrases(self.hardware)
        if config.layers == "all":
            self.encoder.train_only_tokens(self.examples.list_tokens())
            return
        self.encoder.train_only_top(config.layers)
        samples = self.plan.samples
        rows = np.union1d(self.trained, samples.in_space if self.plan.recipe.needs_topics else samples.scored)
        # Dropout in the frozen layers, or an altered text, would make their states differ at every step.
        is_fixed = config.dropout == 0 and not config.alters_texts
        if is_fixed and (table := tabulate_states(self.encoder, self._select(rows), self.hardware)):
            self.states, self.looked_up = table[0], dict(zip(rows.tolist(), table[1], strict=True))

    def make_trainer(self, linked_topics: np.ndarray | None) -> Trainer:
        recipe = self.plan.recipe
        topics = None
        if linked_topics is not None and recipe.train.needs_topics:
            topics = linked_topics[self.plan.samples.in_space.searchsorted(self.trained)]
        examples = self.examples
        method = make_method(recipe.train, examples.length, topics, recipe.topics.neighbours, examples.supplies)
        texts = examples.texts
        trainer = Trainer(self.encoder, texts, method, self.schedule, self.hardware)
        # A recording would keep one step's dropout rate for ever.
        if not method.dropout_range:
            self.encoder.start_replaying()
        return trainer

    def embed_with(self, name: str, rows: np.ndarray) -> np.ndarray:
        """Takes up a saved checkpoint of this run for good, and embeds with it."""
        recipe = self.plan.recipe
        self.encoder = Encoder(load_model(recipe.model.model_copy(update={"name": name})), self.hardware)
        stored = np.isin(rows, list(self.looked_up))
        vectors = np.empty((len(rows), self.encoder.model.get_embedding_dimension()), dtype=np.float32)
        vectors[~stored] = embed(self.encoder, [self.texts[row] for row in rows[~stored]], self.hardware)
        if self.states is not None and recipe.train.layers != "all":
            self.encoder.train_only_top(recipe.train.layers)
            vectors[stored] = self.embed(rows[stored])
        return vectors

    def _select(self, rows: np.ndarray) -> list[np.ndarray]:
        source = self.looked_up or self.texts
        return [source[row] for row in rows.tolist()]

    @torch.no_grad()
    def _check_dropout(self) -> None:
        config = self.plan.recipe.train
        one, other = self.encoder.train()(self.texts[:1] * 2)
        if config.dropout > 0 and torch.allclose(one, other):
            raise UserError("This encoder has no dropout, so SimCSE's two views are the same. Set another model.name.")

    def _check_readable(self) -> None:
        model, share = self.plan.recipe.model, self.coverage.unknown_share
        if share > model.max_unknown_share:
            fitting = suggest_model(self.plan.language, self.plan.recipe.needs_topics)
            remedy = f"Use model.name={fitting}"
            if fitting == model.name:
                remedy = "Check data.encoding, or choose another model.name"
            raise UserError(f"{model.name} cannot read this corpus: {share:.0%} of its tokens are unknown. {remedy}.")
