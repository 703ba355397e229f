"""The peers' side of the benchmarks. It needs none of stk_train, so it can run in an environment of its own.

python scripts/peers.py bertopic texts.json MODEL OUT.html     topics, their names and a map page
python scripts/peers.py scikit-learn vectors.npy               ten runs of t-SNE, KMeans and the silhouette
python scripts/peers.py onnxruntime texts.json MODEL           prints the seconds that embedding took
python scripts/peers.py openvino texts.json MODEL              the same

Each job imports its own libraries, since no one Python has them all.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

MAX_LENGTH = 128
THREADS = os.process_cpu_count() or 1
# Small batches of like length have next to no padding, and stay in the cache.
_BATCH_TOKENS = 512


def run_bertopic(file: str, model_name: str, out: str) -> None:
    """Writes BERTopic's map of the texts in `file` to `out`. Its loops are cached, and bf16 is used where fast."""
    import numba
    import torch

    numba.njit = partial(_cache_loops, numba.njit)
    from bertopic import BERTopic
    from sentence_transformers import SentenceTransformer
    from umap import UMAP

    texts, model = _read(file), SentenceTransformer(model_name, device="cpu")
    model.max_seq_length = MAX_LENGTH
    capabilities = torch.cpu.get_capabilities()
    if capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"):
        model.to(torch.bfloat16)
    vectors = model.encode(texts)
    topics = BERTopic(model).fit(texts, vectors)
    points = UMAP(n_neighbors=10, min_dist=0, metric="cosine").fit_transform(vectors)
    topics.visualize_documents(texts, reduced_embeddings=points).write_html(out)


def run_scikit_learn(file: str) -> None:
    """Runs the paper's protocol on the vectors in `file`, with no noise floor and no output."""
    from sklearn.cluster import KMeans
    from sklearn.manifold import TSNE
    from sklearn.metrics import silhouette_score
    from sklearn.preprocessing import normalize

    vectors = normalize(np.load(file))
    for seed in range(10):
        points = TSNE(max_iter=300, init="random", random_state=seed, n_jobs=-1).fit_transform(vectors)
        silhouette_score(points, KMeans(5, n_init=10, random_state=seed).fit_predict(points))


def run_onnxruntime(file: str, model_name: str) -> None:
    """Times the ONNX copy of a model on the texts in `file`, with its attention fused and its weights in int8."""
    import onnxruntime
    from onnx import TensorProto
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with tempfile.TemporaryDirectory() as folder:
        fused, extra = (
            optimize_model(_download(model_name, "onnx/model.onnx"), opt_level=0),
            {"DefaultTensorType": TensorProto.FLOAT},
        )
        fused.model.opset_import.add(domain="com.microsoft", version=1)
        quantize_dynamic(fused.model, f"{folder}/int8.onnx", per_channel=True, reduce_range=True, extra_options=extra)
        session = onnxruntime.InferenceSession(f"{folder}/int8.onnx", options)
    _time_embedding(file, model_name, lambda inputs: session.run(None, inputs)[0])


def run_openvino(file: str, model_name: str) -> None:
    """Times the ONNX copy of a model on the texts in `file`, in the precision that OpenVINO chooses."""
    from openvino import Core

    model = Core().compile_model(_download(model_name, "onnx/model.onnx"), "CPU")
    # Requests from several Python threads can hang, so one request uses all the cores.
    _time_embedding(file, model_name, lambda inputs: model(inputs)[0], workers=1)


def _time_embedding(
    file: str, model_name: str, run: Callable[[dict[str, np.ndarray]], np.ndarray], workers: int = THREADS
) -> None:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(_download(model_name, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_LENGTH)

    def embed_batch(rows: list[list[int]]) -> np.ndarray:
        ids = np.array([row + [0] * (len(rows[0]) - len(row)) for row in rows])
        mask = (ids > 0).astype(np.int64)
        states = run({"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)})
        return np.einsum("tw,twd->td", (mask / mask.sum(axis=1, keepdims=True)).astype(np.float32), states)

    def embed(texts: list[str]) -> None:
        batches: list[list[list[int]]] = []
        for row in sorted((one.ids for one in tokenizer.encode_batch(texts)), key=len, reverse=True):
            if not batches or len(batches[-1]) * len(batches[-1][0]) >= _BATCH_TOKENS:
                batches.append([])
            batches[-1].append(row)
        with ThreadPoolExecutor(workers) as pool:
            list((pool.map if workers > 1 else map)(embed_batch, batches))

    texts = _read(file)
    embed(texts[:32])
    start = time.perf_counter()
    embed(texts)
    print(time.perf_counter() - start)


def _cache_loops(njit: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    return njit(*arguments, **{**options, "cache": True})


def _download(model_name: str, file: str) -> str:
    from huggingface_hub import hf_hub_download

    return hf_hub_download(model_name, file)


def _read(file: str) -> list[str]:
    return json.loads(Path(file).read_text())


if __name__ == "__main__":
    jobs: dict[str, Callable[..., None]] = {
        "bertopic": run_bertopic,
        "scikit-learn": run_scikit_learn,
        "onnxruntime": run_onnxruntime,
        "openvino": run_openvino,
    }
    jobs[sys.argv[1]](*sys.argv[2:])
