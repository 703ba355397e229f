"""New documents for a finished run are read as its own were, and embedded by its model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from stk_train.config.finished import Request
from stk_train.console import say
from stk_train.corpus.prepare import load_corpus
from stk_train.corpus.vectors import load_embedded_corpus
from stk_train.errors import UserError
from stk_train.pipeline.analysis import gather_records
from stk_train.records import Records
from stk_train.report.accounting import account_for
from stk_train.report.finished_run import FinishedRun
from stk_train.results import CorpusCounts
lazy from stk_train.encoder.coverage import count_unknown
lazy from stk_train.encoder.embed import embed
lazy from stk_train.encoder.forward import Encoder
lazy from stk_train.encoder.saved import load_saved_model
lazy from stk_train.hardware import Hardware, start_hardware

_PROBED_TEXTS = 1024


@dataclass(frozen=True)
class Newcomers:
    """It keeps no Corpus, whose Python strings would pin all the memory that reading took."""

    request: Request
    run: FinishedRun
    records: Records
    counts: CorpusCounts
    digest: str
    prepared: pa.Table
    """Each record's `text`, as the model is to read it. It may be empty if the vectors were given."""
    ready: np.ndarray | None
    """The distinct texts' vectors, if they were given."""

    def embed(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The vectors of the distinct texts in `rows`, and whether the run's model can read each."""
        if self.ready is not None:
            return self.ready[rows], np.ones(len(rows), dtype=bool)
        texts, _, is_readable = self._tokenize(rows)
        return embed(self._encoder, texts, self._hardware), is_readable

    def check_readable(self, rows: np.ndarray) -> None:
        """Refuses the distinct texts in `rows` if the run's model can read none of them. It embeds nothing."""
        if self.ready is not None:
            return
        unknown_tokens = tokens = 0
        for start in range(0, len(rows), _PROBED_TEXTS):
            texts, unknown, is_readable = self._tokenize(rows[start : start + _PROBED_TEXTS])
            if is_readable.any():
                return
            unknown_tokens, tokens = unknown_tokens + unknown.sum(), tokens + sum(map(len, texts))
        raise UserError(
            f"The run's model cannot read these documents: {unknown_tokens / tokens:.0%} of their tokens are "
            "unknown. Give documents in the run's language, or check data.encoding."
        )

    def follow_main(self, number: int) -> int:
        """The main process's `number`, if the processes share any embedding, and otherwise this one's own."""
        return self._hardware.on_main(lambda: number) if self.ready is None else number

    @cached_property
    def _hardware(self) -> Hardware:
        hardware = start_hardware(self.request.settings.hardware)
        hardware.check_same({"the new documents": self.digest, "the run": self.run.store.folder.read_identity()})
        return hardware

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(load_saved_model(self.run.store.folder / "best"), self._hardware)

    @cached_property
    def _max_unknown_share(self) -> float:
        return self.run.store.folder.read_recipe().model.max_unknown_share

    def _tokenize(self, rows: np.ndarray) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
        """Each text's tokens, how many of them are unknown, and whether that is few enough."""
        texts = self._encoder.tokenize(self.prepared["text"].take(self.records.first_rows[rows]).to_pylist())
        unknown = count_unknown(self._encoder.tokenize, texts)
        return texts, unknown, unknown <= self._max_unknown_share * np.array([len(one) for one in texts])


def read_newcomers(request: Request, run: FinishedRun, size: int) -> Newcomers:
    """The documents that `request` names, for a `run` whose vectors have this `size`."""
    # An update's years and ids are counted with the run's, so they must come from the same columns.
    keys, own = ("text", "year", "id") if request.command == "update" else ("text",), run.store.folder.read_recipe()
    inherited = {key: getattr(own.data, key) for key in keys if f"data.{key}" not in request.typed_keys}
    data, ready = request.settings.data.model_copy(update=inherited), None
    if data.embeddings:
        corpus, ready = load_embedded_corpus(data.embeddings, data)
        if not len(ready):
            raise UserError("Every row of data.embeddings is zero, which marks an empty record. Check the file.")
        if ready.shape[1] != size:
            raise UserError(
                f"data.embeddings has {ready.shape[1]} dimensions, and the run has {size}. "
                "Embed the new documents with the model that made the run's vectors."
            )
    elif not run.result.model:
        raise UserError(
            "This run was made from vectors, so it has no model. Add the new ones as data.embeddings=F.npy."
        )
    else:
        try:
            corpus = load_corpus(data, shared=run.records.shared, language=run.store.folder.read_language())
        except UserError as error:
            key = str(error).partition(":")[0].removeprefix("data.")
            raise (
                UserError(f"{error} That is the run's own setting, and data.{key}=null drops it.")
                if inherited.get(key)
                else error
            ) from None
    say(account_for(corpus.counts))
    if not corpus.counts.distinct:
        raise UserError(
            f"No record in {corpus.counts.file} has any text. Check that data.text names the right columns."
        )
    return Newcomers(
        request, run, gather_records(corpus), corpus.counts, corpus.digest, corpus.prepared.data.table, ready
    )


def drop_topic_layer(run: FinishedRun, vectors: np.ndarray) -> np.ndarray:
    """The encoder's part of the `vectors` of the model in `run`. A topic layer pulls any text towards a topic."""
    sample = run.store.read_untuned_sample()
    return vectors[:, : sample[0].shape[1] if sample else None]
