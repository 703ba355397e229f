"""Times whole commands beside their peers, in turn, from the start of Python to the last file.

python scripts/time_commands.py topics  texts.jsonl      `stk evaluate` and `stk train`, beside BERTopic
python scripts/time_commands.py vectors embeddings.npy   `stk evaluate`, beside scikit-learn's ten bare runs

Each first runs on a few rows, so that all have their loops compiled and their model downloaded.
On a shared machine whose speed changes by the minute, --interleave lets them take turns of a few seconds.
"""

import argparse
import json
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from stk_train.config.schema import DataConfig
from stk_train.corpus.prepare import load_corpus

_STK = [sys.executable, "-m", "stk_train"]
_PEERS = [sys.executable, str(Path(__file__).with_name("peers.py"))]
# UMAP takes other loops from 4,096 rows on, so a warm-up has as many rows as the real run, but only of a word or two.
_WARM_UP_CHARACTERS = 16
# The peer's turns are the longer, so that both commands span about the same minutes.
_PEERS_TURN_SECONDS, _TURN_SECONDS = 4, 2


def list_commands(options: argparse.Namespace, folder: Path, warms_up: bool) -> dict[str, list[str]]:
    """Each contender's command, the peer's first, for the input that `options` names. It is copied to `folder`."""
    if options.work == "vectors":
        np.save(file := folder / "vectors.npy", np.load(options.file)[: 1600 if warms_up else options.size])
        ours = [*_STK, "evaluate", f"data.embeddings={file}", f"run.dir={folder / 'run'}"]
        return {"scikit-learn": [*_PEERS, "scikit-learn", str(file)], "evaluate": ours}
    texts = load_corpus(DataConfig(path=options.file)).texts
    texts = random.Random(0).sample(texts, len(texts))[: options.size]
    texts = [text[:_WARM_UP_CHARACTERS] for text in texts] if warms_up else texts
    (folder / "peer.json").write_text(json.dumps(texts))
    (folder / "ours.json").write_text(json.dumps([{"abstract": text} for text in texts]))
    settings = ["recipe=domain", f"data.path={folder / 'ours.json'}", f"model.name={options.model}"]
    return {
        "BERTopic": [*_PEERS, "bertopic", str(folder / "peer.json"), options.model, str(folder / "map.html")],
        **{verb: [*_STK, verb, *settings, f"run.dir={folder / verb}"] for verb in options.verbs},
    }


def time_all(commands: dict[str, list[str]], interleave: bool) -> dict[str, float]:
    """The seconds that each of the `commands` runs for: one after another, or in short turns if they `interleave`."""
    peer, waiting, seconds = next(iter(commands)), list(commands), dict.fromkeys(commands, 0.0)
    started: dict[str, subprocess.Popen[bytes]] = {}
    while waiting:
        name, start = waiting.pop(0), time.perf_counter()
        if name not in started:
            started[name] = subprocess.Popen(commands[name], stdout=subprocess.DEVNULL)
        started[name].send_signal(signal.SIGCONT)
        turn = _PEERS_TURN_SECONDS if name == peer else _TURN_SECONDS
        try:
            if status := started[name].wait(turn if interleave else None):
                raise subprocess.CalledProcessError(status, commands[name])
        except subprocess.TimeoutExpired:
            started[name].send_signal(signal.SIGSTOP)
            waiting.append(name)
        seconds[name] += time.perf_counter() - start
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", choices=["topics", "vectors"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--verbs", nargs="+", default=["evaluate", "train"])
    parser.add_argument("--size", type=int, default=4500)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--no-warm-up", action="store_true")
    parser.add_argument("--interleave", action="store_true")
    options = parser.parse_args()

    times = defaultdict[str, list[float]](list)
    for number in range(options.no_warm_up, 1 + options.rounds):
        with tempfile.TemporaryDirectory() as folder:
            commands = list_commands(options, Path(folder), warms_up=not number)
            for name, seconds in time_all(commands, options.interleave).items():
                times[name] += [seconds] * bool(number)
    peer = statistics.median(next(iter(times.values())))
    for name, own in times.items():
        seconds = statistics.median(own)
        print(
            f"{name:<13}{seconds:7.1f} s ({min(own):.1f} to {max(own):.1f})   {peer / seconds:.2f}x as fast as the peer"
        )


if __name__ == "__main__":
    main()
