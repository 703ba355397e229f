"""Times stk_train and its peers in turn, on the same texts and settings, each in a fresh process.

python scripts/benchmark.py train    texts.jsonl [--model M] [--max-length 128] [--batch-size 64] [--steps 8]
python scripts/benchmark.py embed    texts.jsonl [--model M] [--max-length 128] [--size 1000]
python scripts/benchmark.py protocol embeddings.npy [--size 4500]        (needs the `bench` extra)

The contenders take turns for --rounds rounds, and each figure is the median.

--peers chooses among sentence-transformers' forms:
  stock     fp32, as its SimCSE example and `encode` come
  tuned     fused AdamW, and bf16 where that is fast
  compiled  tuned, under torch.compile (train only)
  trainer   tuned, in SentenceTransformerTrainer (train only)
and, for embed, onnxruntime (int8) and openvino. Those run in --peer-python, on the ONNX copy --peer-model.

--busy keeps one core busy with another program meanwhile.
"""

import argparse
import json
import multiprocessing
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from sentence_transformers import SentenceTransformer, SentenceTransformerTrainer, SentenceTransformerTrainingArguments
from sentence_transformers.sentence_transformer.losses import MultipleNegativesRankingLoss
from sklearn.manifold import TSNE
from sklearn.preprocessing import normalize
from transformers import PrinterCallback, TrainerCallback

from stk_train.config.schema import ClusterConfig, DataConfig, HardwareConfig, ModelConfig
from stk_train.config.training import TrainConfig
from stk_train.corpus.prepare import load_corpus
from stk_train.encoder.embed import embed
from stk_train.encoder.forward import Encoder
from stk_train.encoder.load import load_model
from stk_train.hardware import Hardware, start_hardware
from stk_train.maps.affinities import compute_affinities
from stk_train.parallel import run_all
from stk_train.process import own_process
from stk_train.scoring.protocol import Partition, Protocol, partition
from stk_train.training.assembly import make_method
from stk_train.training.loop import Trainer
from stk_train.training.schedule import Schedule

THREADS = HardwareConfig().count_threads()
Options = argparse.Namespace


@dataclass(frozen=True)
class Timing:
    seconds: float
    count: int
    flops: float = 0
    note: str = ""


def read_texts(options: Options) -> list[str]:
    texts = load_corpus(DataConfig(path=options.file)).texts
    return random.Random(0).sample(texts, len(texts))


def load(options: Options, dropout: float | None = None) -> SentenceTransformer:
    return load_model(ModelConfig(name=options.model, max_length=options.max_length), dropout)


def start_device(options: Options) -> Hardware:
    return start_hardware(HardwareConfig(precision=options.precision, cuda_graphs=options.cuda_graphs))


def count_forward_flops(model: SentenceTransformer, texts: list[str]) -> float:
    """The linear layers' work on real tokens: padding and attention do not count."""
    weights = sum(one.numel() for name, one in model.named_parameters() if ".layer" in name and one.ndim == 2)
    rows = model.tokenizer(texts, truncation=True, max_length=model.max_seq_length)["input_ids"]
    return 2.0 * weights * sum(map(len, rows))


def train(options: Options, contender: str) -> Timing:
    own_process()
    texts, model = read_texts(options), load(options, dropout=0.3)
    config = TrainConfig(
        batch_size=options.batch_size, max_length=options.max_length, max_steps=options.warm_up + options.steps
    )
    schedule = Schedule(config, len(texts), seed=0)
    batches = [[texts[row] for row in schedule.rows(step + 1)] for step in range(schedule.total_steps)]
    timed = [text for batch in batches[options.warm_up :] for text in batch]
    # Two views, and a backward pass of twice the forward's work.
    flops = 6 * count_forward_flops(model, timed)
    tokenizing = 0.0
    if contender == "ours":
        hardware = start_device(options)
        encoder = Encoder(model, hardware)
        rows = encoder.tokenize(texts)
        # We tokenize once, before training. The timed steps are charged as if no text came twice.
        tokenizing = measure_seconds(partial(encoder.tokenize, timed))
        encoder.train_only_tokens(rows)
        method = make_method(config, encoder.tokenize.find_room(options.max_length))
        trainer = Trainer(encoder, rows, method, schedule, hardware)
        encoder.start_replaying()
        ends = [time.perf_counter() for _ in trainer.train()]
    elif contender == "trainer":
        ends = time_peer_trainer(model, batches, start_device(options))
    else:
        ends = [time.perf_counter() for _ in take_peer_steps(model, batches, contender, start_device(options))]
    return Timing(tokenizing + ends[-1] - ends[options.warm_up - 1], len(timed), flops)


def measure_seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_peer_trainer(model: SentenceTransformer, batches: list[list[str]], hardware: Hardware) -> list[float]:
    ends = []

    class Clock(TrainerCallback):
        def on_step_end(self, *_: Any, **__: Any) -> None:
            ends.append(time.perf_counter())

    texts = [text for batch in batches for text in batch]
    with tempfile.TemporaryDirectory() as folder:
        arguments = SentenceTransformerTrainingArguments(
            folder,
            per_device_train_batch_size=len(batches[0]),
            max_steps=len(batches),
            bf16=hardware.accelerator.mixed_precision == "bf16",
            use_cpu=hardware.on_cpu,
            optim="adamw_torch_fused",
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        pairs, loss = Dataset.from_dict({"anchor": texts, "positive": texts}), MultipleNegativesRankingLoss(model)
        trainer = SentenceTransformerTrainer(model, arguments, pairs, loss=loss, callbacks=[Clock()])
        trainer.remove_callback(PrinterCallback)
        trainer.train()
    return ends


def take_peer_steps(
    model: SentenceTransformer, batches: list[list[str]], form: str, hardware: Hardware
) -> Iterator[float]:
    """What sentence-transformers' trainer does in a step, without its bookkeeping."""
    tuned = form != "stock"
    if form == "compiled":
        model[0].auto_model.compile(dynamic=True)
    accelerator = hardware.accelerator
    loss = MultipleNegativesRankingLoss(model.to(accelerator.device).train(), scale=20)
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-5, weight_decay=0, fused=tuned)
    for batch in batches:
        views = [model.preprocess(batch) for _ in range(2)]
        views = [{k: v.to(model.device) if torch.is_tensor(v) else v for k, v in view.items()} for view in views]
        with accelerator.autocast() if tuned else nullcontext():
            value = loss(views, None)
        value.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        yield value.item()


def embed_texts(options: Options, contender: str) -> Timing:
    texts, model, hardware = read_texts(options)[: options.size or 1000], load(options), start_device(options)
    flops = count_forward_flops(model, texts)
    if contender in ("onnxruntime", "openvino"):
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "texts.json")).write_text(json.dumps(texts))
            command = [options.peer_python, Path(__file__).with_name("peers.py"), contender, file, options.peer_model]
            return Timing(float(subprocess.check_output(command).split()[-1]), len(texts), flops)
    run: Callable[[list[str]], Any]
    if contender == "ours":
        encoder = Encoder(model, hardware)
        run = lambda texts: embed(encoder, encoder.tokenize(texts), hardware)  # noqa: E731
    else:
        half = contender != "stock" and hardware.accelerator.mixed_precision == "bf16"
        run = model.to(hardware.accelerator.device, torch.bfloat16 if half else torch.float32).encode
    run(texts[:32])
    return Timing(measure_seconds(partial(run, texts)), len(texts), flops)


def run_protocol(options: Options, contender: str) -> Timing:
    vectors = normalize(np.load(options.file)[: options.size or 4500])
    protocol = Protocol(ClusterConfig(), seed=0, threads=THREADS)

    def run(seeds: list[int]) -> list[Partition]:
        if contender == "ours":
            work = partial(protocol.map_and_cluster, compute_affinities(vectors, 30), 5)
            return run_all("Clustering", work, seeds, THREADS)
        if contender == "scikit-learn":
            maps = (TSNE(max_iter=300, init="random", random_state=s, n_jobs=-1).fit_transform(vectors) for s in seeds)
        else:
            import openTSNE

            shared = openTSNE.affinity.PerplexityBasedNN(vectors, 30, method="exact", n_jobs=THREADS)
            make = partial(openTSNE.TSNE, n_iter=50, initialization="random", n_jobs=THREADS)
            maps = (np.array(make(random_state=seed).fit(vectors, affinities=shared)) for seed in seeds)
        return [partition(points, 5, seed) for points, seed in zip(maps, seeds, strict=True)]

    run([0])
    start = time.perf_counter()
    runs = run(protocol.seeds)
    seconds = time.perf_counter() - start
    affinities = compute_affinities(vectors, 30).tocoo()
    scores = {
        "silhouette": [one.silhouette for one in runs],
        "KL": [measure_divergence(affinities, one.points) for one in runs],
    }
    note = ", ".join(f"{name} {np.mean(all_):.3f} ± {np.std(all_, ddof=1):.3f}" for name, all_ in scores.items())
    return Timing(seconds, len(runs), note=note)


def measure_divergence(affinities: Any, points: np.ndarray) -> float:
    total = sum((1 / (1 + np.square(points - point).sum(axis=1, dtype=float))).sum() - 1 for point in points)
    squared = np.square(points[affinities.row] - points[affinities.col]).sum(axis=1)
    return float(np.sum(affinities.data * np.log(np.maximum(affinities.data, 1e-30) * (1 + squared) * total)))


def measure_matmul_rate(options: Options) -> tuple[float, str]:
    hardware = start_device(options)
    size, dtype = 2048 if hardware.on_cpu else 8192, torch.float32
    if hardware.accelerator.mixed_precision == "bf16":
        dtype = torch.bfloat16
    matrix = torch.randn(size, size, dtype=dtype, device=hardware.accelerator.device)
    seconds = [measure_seconds(lambda: (matrix @ matrix)[0, 0].item()) for _ in range(10)]
    return 2 * size**3 / min(seconds), hardware.describe()


def with_peak_memory(work: Callable[[], Any]) -> tuple[Any, float]:
    outcome = work()
    # Linux counts in kilobytes.
    return outcome, torch.cuda.max_memory_allocated() or 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def run_alone(work: Callable[[], Any]) -> tuple[Any, float]:
    # The server imports the libraries once, and runs nothing itself.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["stk_train.pipeline.tuning"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(with_peak_memory, work).result()


def keep_busy() -> None:
    while True:
        pass


def main() -> None:
    works = {
        "train": (train, "texts", ["tuned", "stock"]),
        "embed": (embed_texts, "texts", ["tuned", "stock"]),
        "protocol": (run_protocol, "runs", ["scikit-learn", "openTSNE"]),
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", choices=works)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--precision", choices=["auto", "fp32", "bf16"], default="auto")
    parser.add_argument("--cuda-graphs", action="store_true")
    parser.add_argument("--peers", nargs="*")
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--peer-model", default="Xenova/all-MiniLM-L6-v2")
    parser.add_argument("--busy", action="store_true")
    numbers = {"--max-length": 128, "--batch-size": 64, "--steps": 8, "--warm-up": 2, "--rounds": 3, "--size": None}
    for name, default in numbers.items():
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()

    # The contenders' processes inherit its setting for OpenMP, so the peers that run on torch have it too.
    own_process()
    if options.busy:
        multiprocessing.Process(target=keep_busy, daemon=True).start()
    work, unit, peers = works[options.work]
    rates, outcomes = [], defaultdict(list)
    for _ in range(options.rounds):
        (rate, hardware), _ = run_alone(partial(measure_matmul_rate, options))
        rates.append(rate)
        for contender in ["ours", *(peers if options.peers is None else options.peers)]:
            outcomes[contender].append(run_alone(partial(work, options, contender)))

    peak_rate = statistics.median(rates)
    print(f"{hardware}; a large matrix product runs at {peak_rate / 1e9:,.0f} GFLOP/s")
    times = {contender: sorted(timing.seconds for timing, _ in runs) for contender, runs in outcomes.items()}
    for contender, runs in outcomes.items():
        timing, seconds = runs[0][0], statistics.median(times[contender])
        share = f"{timing.flops / seconds / peak_rate:.0%} of the matmul rate" if timing.flops else timing.note
        print(
            f"{contender:<13}{timing.count / seconds:9.2f} {unit}/s "
            f"({timing.count / times[contender][-1]:.2f} to {timing.count / times[contender][0]:.2f})   "
            f"ours is {seconds / statistics.median(times['ours']):.2f}x   "
            f"{max(memory for _, memory in runs) / 1e9:.1f} GB   {share}"
        )


if __name__ == "__main__":
    main()
