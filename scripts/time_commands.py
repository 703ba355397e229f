"""Times whole commands beside their peers, in turn, from the start of Python to the last file.

python scripts/time_commands.py topics  texts.jsonl      `stk evaluate` and `stk train`, beside BERTopic
python scripts/time_commands.py vectors embeddings.npy   `stk evaluate`, beside scikit-learn's ten bare runs

Each first runs on a few rows, so that all have their loops compiled and their model downloaded.
"""

import argparse
import json
import random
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", choices=["topics", "vectors"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--verbs", nargs="+", default=["evaluate", "train"])
    parser.add_argument("--size", type=int, default=4500)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--no-warm-up", action="store_true")
    options = parser.parse_args()

    times = defaultdict[str, list[float]](list)
    for number in range(options.no_warm_up, 1 + options.rounds):
        with tempfile.TemporaryDirectory() as folder:
            for name, command in list_commands(options, Path(folder), warms_up=not number).items():
                start = time.perf_counter()
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
                times[name] += [time.perf_counter() - start] * bool(number)
    peer = statistics.median(next(iter(times.values())))
    for name, own in times.items():
        seconds = statistics.median(own)
        print(
            f"{name:<13}{seconds:7.1f} s ({min(own):.1f} to {max(own):.1f})   {peer / seconds:.2f}x as fast as the peer"
        )


if __name__ == "__main__":
    main()
