"""Tune a sentence encoder on domain text without labels, and keep the checkpoint that clusters best."""

from stk_train.errors import UserError
lazy from stk_train.api import Run, evaluate, open_run, train
lazy from stk_train.estimator import TopicModel

__all__ = ["Run", "TopicModel", "UserError", "evaluate", "open_run", "train"]
