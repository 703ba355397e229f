"""The topic model as a scikit-learn estimator."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from io import StringIO
from numbers import Integral
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
from sklearn.metrics.pairwise import cosine_distances
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted, check_random_state

from stk_train.atomic import replacing, write_text
from stk_train.config.loader import load_recipe
from stk_train.corpus.prepare import load_corpus
from stk_train.corpus.vectors import load_embedded_corpus
from stk_train.errors import UserError
from stk_train.pipeline.analysis import gather_records
from stk_train.pipeline.in_memory import Settings, as_arguments, naming_input
from stk_train.pipeline.plan import make_plan
from stk_train.pipeline.topics_only import FittedTopics, Verdicts, fit_topics
from stk_train.records import Records
from stk_train.report.spreadsheet import as_frame, tabulate_topics
from stk_train.results import FORMAT, NONE
from stk_train.run.arrays import reading
from stk_train.run.folder import RunFolder
from stk_train.run.store import Store
from stk_train.topics.membership import find_peers
from stk_train.topics.partition import find_centres
lazy from stk_train.encoder.saved import load_saved_model, save_model

_DESCRIPTION = "topic_model.json"


class TopicModel(ClusterMixin, TransformerMixin, BaseEstimator):
    """Finds a tree of named topics in texts, as `stk train recipe=domain` does, with no run folder.

    Args:
        n_clusters: The number of topics in `labels_`, or "auto". The tree has broader or finer levels beside it.
        model: A Hub name or a folder. "auto-small" is a MiniLM that reads the texts' language.
        tune: Whether to train the encoder first. Ready embeddings are never trained.
        random_state: The seed. With a number, every fit gives the same topics.
        settings: Further keys of `stk --help`, such as {"model.max_length": 256}.
        verbose: Whether to print progress.

    Attributes:
        labels_: Each text's topic, of the shape (texts,). The largest topic is 0, and an empty text gets -1.
        levels_: The same for every level of the tree, broad to fine, of the shape (texts, levels).
        topics_: A DataFrame with a row for each topic of `labels_`: its name, size, stability and keywords.
        tree_: The same for every level, with each topic's parent.
        cluster_centers_: The mean unit vector of each topic of `labels_`.
        structure_found_: False if the topics could be chance, in which case `fit` also warns.
        tuning_: "helped", "within_spread" (no clear difference), "did_not_help" or "not_trained".
        comparison_: Grouping and search, before and after training; None with no training.
        encoder_: The SentenceTransformer that embeds new texts; None if it was fitted to ready embeddings.

    Example:
        >>> model = TopicModel(tune=False).fit(texts)
        >>> model.topics_[["topic", "name", "records"]]
        >>> model.predict(["an alkaline cell with a nickel anode"])
    """

    def __init__(
        self,
        n_clusters: int | str = "auto",
        *,
        model: str | Path = "auto-small",
        tune: bool = True,
        random_state: int | np.random.RandomState | None = 0,
        settings: Settings | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters, self.model, self.tune = n_clusters, model, tune
        self.random_state, self.settings, self.verbose = random_state, settings, verbose

    def fit(self, X: Any, y: object = None, embeddings: Any = None) -> Self:
        """Finds the topics.

        Args:
            X: At least 10 texts: a list of strings or of dicts, a DataFrame or a Dataset. An array of numbers
                stands for embeddings with no texts, so its topics have no keywords.
            y: Ignored, since labels never steer the topics.
            embeddings: Ready vectors of the shape (texts, dimensions), in place of an encoder.

        Returns:
            This model.
        """
        seed = self.random_state
        seed = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31 - 1)
        own = {"cluster.k": self.n_clusters, "seed": seed, "wandb.mode": "disabled"}
        with self._naming(X, embeddings) as values, TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            if "data.embeddings" not in values:
                own["model.name"] = self.model
            if "data.embeddings" in values or not self.tune:
                own["train.max_steps"] = 0
            self._adopt(fit_topics(make_plan(load_recipe("domain", values | as_arguments(own | {"run.dir": scratch})))))
        if not self.structure_found_:
            warnings.warn("No structure was found: chance can explain these topics.", stacklevel=2)
        return self

    def predict(self, X: Any, embeddings: Any = None) -> np.ndarray:
        """Puts new texts in the topics.

        Args:
            X: Texts, or their vectors, as in `fit`.
            embeddings: The texts' ready vectors. They are needed if `fit` had them.

        Returns:
            For each text, the topic that its nearest fitted texts vote for, or -1 if it is empty.
        """
        records, vectors = self._embed(X, embeddings)
        tree, labels = self._fitted.tree, np.empty(0, dtype=np.intp)
        if len(vectors):
            with self._speaking():
                labels = tree.assign(find_peers(self._fitted.vectors, vectors, threads=1)).labels[tree.main]
        return records.spread(labels, NONE)

    def transform(self, X: Any, embeddings: Any = None) -> np.ndarray:
        """Measures how far texts lie from the topics.

        Args:
            X: Texts, or their vectors, as in `fit`.
            embeddings: The texts' ready vectors. They are needed if `fit` had them.

        Returns:
            The cosine distances to `cluster_centers_`, of the shape (texts, topics).
        """
        return self._measure_distances(*self._embed(X, embeddings))

    def fit_transform(self, X: Any, y: object = None, embeddings: Any = None) -> np.ndarray:
        """`fit` and then `transform`, with the texts embedded only once."""
        fitted = self.fit(X, y, embeddings)._fitted
        return self._measure_distances(fitted.records, fitted.vectors)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """The topics' names, which head the columns of `transform`. `input_features` is ignored."""
        check_is_fitted(self)
        return self.topics_["name"].to_numpy(dtype=object)

    def save(self, folder: str | Path) -> None:
        """Writes the model to a new or empty `folder`. It holds vectors and keywords, but no texts and no pickle."""
        check_is_fitted(self)
        root, fitted = Path(folder).expanduser().absolute(), self._fitted
        if root.is_file() or any(root.glob("*")):
            raise UserError(f"{root} is not empty, and its content would be lost. Name a new folder.")
        seed = int(self.random_state) if isinstance(self.random_state, Integral) else None
        parameters = self.get_params() | {"random_state": seed}
        description = {"format": FORMAT, "parameters": parameters, "verdicts": fitted.verdicts.model_dump()}
        with replacing(root) as partial:
            Store(RunFolder(partial)).write_topic_model(fitted.tree, fitted.records, fitted.vectors)
            write_text(partial / _DESCRIPTION, json.dumps(description, indent=2, default=str))
            if fitted.encoder:
                save_model(fitted.encoder, partial / "best")

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """The fitted model in `folder`, which `save` or a finished run wrote."""
        run, encoder = RunFolder(Path(folder).expanduser().absolute()), None
        if (run / _DESCRIPTION).is_file():
            with reading(run / _DESCRIPTION) as path:
                if (description := json.loads(path.read_bytes()))["format"] > FORMAT:
                    raise UserError(f"{run.root} is from a later release. Upgrade stk-train.")
                model, verdicts = cls(**description["parameters"]), Verdicts(**description["verdicts"])
        else:
            result = run.read_result()
            model = cls(result.k, model=result.model or "auto-small", tune=result.tuning != "not_trained")
            verdicts = Verdicts(**result.model_dump())
        if (run / "best").is_dir():
            encoder = load_saved_model(run / "best")
        store = Store(run)
        records = store.read_records(with_texts=False)
        model._adopt(FittedTopics(store.read_tree(), records, store.read_vectors(records), verdicts, encoder))
        return model

    def _adopt(self, fitted: FittedTopics) -> None:
        self._fitted, tree, verdicts = fitted, fitted.tree, fitted.verdicts
        self.levels_ = fitted.records.spread(tree.assignment.labels.T, NONE)
        self.labels_ = self.levels_[:, tree.main]
        self.tree_ = as_frame(tabulate_topics(tree, fitted.records))
        self.topics_ = self.tree_[self.tree_["level"] == tree.main + 1].reset_index(drop=True)
        kept = tree.cluster_labels != NONE
        places = np.unique(tree.cluster_labels[kept], return_inverse=True)[1]
        self.cluster_centers_ = find_centres(normalize(fitted.vectors[kept]), places)
        self.structure_found_, self.tuning_ = verdicts.structure_found, verdicts.tuning
        self.comparison_, self.encoder_ = verdicts.comparison, fitted.encoder

    def _embed(self, X: Any, embeddings: Any) -> tuple[Records, np.ndarray]:
        check_is_fitted(self)
        with self._naming(X, embeddings) as values:
            data = load_recipe(None, values | {"data.label": "null"}).data
            if data.embeddings:
                corpus, vectors = load_embedded_corpus(data.embeddings, data)
            elif self.encoder_ is None:
                raise UserError("This model was fitted to ready embeddings. Give the new ones too, as embeddings=X.")
            else:
                corpus = load_corpus(data, shared=self._fitted.records.shared)
                vectors = self.encoder_.encode(corpus.texts, show_progress_bar=self.verbose)
        size = self.cluster_centers_.shape[1]
        if len(vectors) and vectors.shape[1] != size:
            raise UserError(f"The embeddings have {vectors.shape[1]} dimensions, and the model was fitted to {size}.")
        return gather_records(corpus), vectors.reshape(-1, size)

    def _measure_distances(self, records: Records, vectors: np.ndarray) -> np.ndarray:
        return cosine_distances(records.spread(vectors, 0), self.cluster_centers_)

    @contextmanager
    def _naming(self, X: Any, embeddings: Any) -> Iterator[dict[str, str]]:
        if isinstance(X, str | PathLike):
            raise UserError("Give a list of texts. For a file, use stk_train.train; put a single text in a list.")
        if embeddings is None and _holds_numbers(X):
            X, embeddings = None, X
        settings = {**(self.settings or {}), **({} if embeddings is None else {"data.embeddings": embeddings})}
        with self._speaking(), naming_input(X, settings) as values:
            yield values

    def _speaking(self) -> Any:
        return nullcontext() if self.verbose else redirect_stdout(StringIO())


def _holds_numbers(X: Any) -> bool:
    if isinstance(X, pd.DataFrame):
        return all(map(pd.api.types.is_numeric_dtype, X.dtypes))
    return issparse(X) or (isinstance(X, np.ndarray) and X.dtype.kind in "fiu")
