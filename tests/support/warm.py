"""What every command's process would otherwise load for itself. The server that forks them imports this."""

import atexit
import gc
import io

import chardet
import numpy as np
import threadpoolctl
import transformers.models.bert.modeling_bert  # noqa: F401
import wandb  # noqa: F401
from sklearn.preprocessing import normalize
from transformers.conversion_mapping import get_checkpoint_conversion_mapping

import stk_train.commands.train
import stk_train.pipeline.tuning  # noqa: F401
from stk_train.maps.affinities import compute_affinities
from stk_train.maps.tsne import run_tsne
from stk_train.report import figures, language, page
from stk_train.results import Elbow
from stk_train.topics import linkage

run_tsne(compute_affinities(normalize(np.eye(12, dtype=np.float32)), perplexity=3), iterations=251, seed=0)
linkage.agglomerate(np.eye(2), np.ones(2), linkage.Cost.WARD, np.zeros(2))
get_checkpoint_conversion_mapping("bert")
chardet.detect("é".encode())
with language.speaking("zh"):
    language.get_catalogue()
for name in page._make_environment().list_templates(extensions=["html", "css"]):
    page._make_environment().get_template(name)
for suffix in ("png", "svg"):
    figures.plot_curve(Elbow(inertia=(3, 2, 1), k=2), 2).savefig(io.BytesIO(), format=suffix)
# Every library with threads is loaded by now, and a run would search for them again some twenty times.
_libraries = threadpoolctl.ThreadpoolController().lib_controllers
threadpoolctl.ThreadpoolController._load_libraries = lambda self: self.lib_controllers.extend(_libraries)
# A collection in a forked process would copy every page that holds one of these objects.
gc.freeze()
atexit.register(gc.unfreeze)
