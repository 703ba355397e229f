"""Tune a sentence encoder on domain text without labels, and keep the checkpoint that clusters best."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stk_train.errors import UserError

if TYPE_CHECKING:
    from stk_train.api import Run, evaluate, open_run, train
    from stk_train.estimator import TopicModel

__all__ = ["Run", "TopicModel", "UserError", "evaluate", "open_run", "train"]


def __getattr__(name: str) -> Any:
    """The API's imports take seconds, which `stk --help` must not wait for."""
    if name in __all__:
        return getattr(import_module("stk_train.estimator" if name == "TopicModel" else "stk_train.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
