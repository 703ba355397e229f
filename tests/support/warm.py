"""What every command's process would otherwise load for itself. The server that forks them imports this."""

import atexit
import gc

import numpy as np
import transformers.models.bert.modeling_bert  # noqa: F401
import wandb  # noqa: F401
from transformers.conversion_mapping import get_checkpoint_conversion_mapping

import stk_train.commands.train
import stk_train.pipeline.tuning  # noqa: F401
from stk_train.maps.affinities import compute_affinities
from stk_train.maps.tsne import run_tsne

run_tsne(compute_affinities(np.eye(12, dtype=np.float32), perplexity=3), iterations=251, seed=0)
get_checkpoint_conversion_mapping("bert")
# A collection in a forked process would copy every page that holds one of these objects.
gc.freeze()
atexit.register(gc.unfreeze)
