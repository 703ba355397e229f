"""The loaded encoder and the tokenized corpus, checked and made ready for a run. This runs on every process."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from stk_train.console import say
from stk_train.corpus.parts import split_texts
from stk_train.encoder.coverage import measure_coverage
from stk_train.encoder.embed import embed, tabulate_states
from stk_train.encoder.forward import Encoder
from stk_train.encoder.load import load_model
from stk_train.encoder.names import suggest_model
from stk_train.errors import UserError
from stk_train.hardware import Hardware
from stk_train.pipeline.plan import Plan
from stk_train.report.summary import describe_coverage
from stk_train.results import SpaceScores
from stk_train.scoring.noise import shuffle_words
from stk_train.scoring.structure import is_beyond_doubt
from stk_train.training.assembly import make_method
from stk_train.training.examples import Examples
from stk_train.training.loop import Trainer, check_batch_size
from stk_train.training.schedule import Schedule

# In longer texts, words that happen to be shared average out. Shuffling them then only sharpens a close verdict,
# which is worth its time where the clusters come from the topic space.
_SHORT_TEXT_TOKENS = 40


@dataclass(frozen=True)
class CheckpointVectors:
    texts: np.ndarray
    """Of the distinct texts in `Plan.watched`."""
    queries: np.ndarray
    rests: np.ndarray
    """Of the two parts of each held-back text."""


class Watched:
    """The texts that every checkpoint embeds. What the frozen layers make of them is computed once, where it fits."""

    def __init__(self, tokenized: TokenizedCorpus) -> None:
        """Call it once the trained weights of the `tokenized` corpus's encoder are settled."""
        plan, self.encoder, self.hardware = tokenized.plan, tokenized.encoder, tokenized.hardware
        pairs = split_texts(plan.corpus, plan.held_back.rows)
        parts = self.encoder.tokenize([pair[side] for side in (0, 1) for pair in pairs])
        self.texts = [tokenized.texts[row] for row in plan.watched.tolist()] + parts
        self.ends = len(plan.watched), len(plan.watched) + len(pairs)
        self.table = tabulate_states(self.encoder, self.texts, self.hardware)

    def embed(self) -> CheckpointVectors:
        """The vectors that the encoder gives now."""
        if self.table is None:
            return CheckpointVectors(*np.split(embed(self.encoder, self.texts, self.hardware), self.ends))
        states, rows = self.table
        with self.encoder.looking_up(states):
            return CheckpointVectors(*np.split(embed(self.encoder, rows, self.hardware), self.ends))


class TokenizedCorpus:
    def __init__(self, plan: Plan, hardware: Hardware) -> None:
        """Loads the model of `plan` on `hardware`, makes every check that needs it, and does nothing slow."""
        self.plan, self.hardware, recipe = plan, hardware, plan.recipe
        # Weights that a checkpoint lacks are drawn at random.
        torch.manual_seed(recipe.seed)
        self.encoder = Encoder(
            load_model(recipe.model, recipe.train.dropout if plan.trains else None), hardware, trains=plan.trains
        )
        self.texts = self.encoder.tokenize(plan.corpus.texts)
        self.coverage = measure_coverage(self.encoder.tokenize, self.texts, recipe.train.max_length)
        self._check_readable()
        say(describe_coverage(self.coverage, cut_in_training=plan.trains and recipe.train.view == "start"))
        if plan.trains:
            self.examples = Examples(recipe, plan.trainable, self.encoder.tokenize, self.texts)
            check_batch_size(self.examples.schedule, hardware)
            self._check_dropout()

    def embed_shuffled(self, untuned: SpaceScores) -> np.ndarray | None:
        """The scored sample with its words dealt out at random, if that can change the verdict on `untuned` scores.

        It runs on the calling process alone, and before any training.
        """
        plan, scored = self.plan, self.plan.samples.scored
        if np.median([len(self.texts[row]) for row in scored]) > _SHORT_TEXT_TOKENS:
            if not plan.recipe.needs_topics or is_beyond_doubt(untuned):
                return None
            scored = plan.samples.shuffled
        texts = self.encoder.tokenize(shuffle_words([plan.corpus.texts[row] for row in scored], plan.recipe.seed))
        return embed(self.encoder, texts, self.hardware, alone=True)

    def prepare_training(self) -> None:
        """Completes the texts to train on, and freezes the weights that they are not to move."""
        self.examples.add_paraphrases(self.hardware)
        if (layers := self.plan.recipe.train.layers) == "all":
            self.encoder.train_only_tokens(self.examples.list_tokens())
        else:
            self.encoder.train_only_top(layers)

    def make_trainer(self, schedule: Schedule, whitening: np.ndarray | None = None) -> Trainer:
        """The trainer of the recipe's method on `schedule`. Its loss sees the vectors through any `whitening`."""
        examples = self.examples
        method = make_method(self.plan.recipe.train, examples.length, replace(examples.supplies, whitening=whitening))
        trainer = Trainer(self.encoder, examples.texts, method, schedule, self.hardware)
        # A recording would keep one step's dropout rate for ever.
        if not method.dropout_range:
            self.encoder.start_replaying()
        return trainer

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
