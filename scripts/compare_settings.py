"""Measures the settings that the STK paper leaves open, one change at a time, and prints a Markdown table.

python scripts/compare_settings.py patents_zh.jsonl [--records 640] [--out checkpoints/settings]

The file is JSON Lines with title, abstract and label. An interrupted comparison resumes.
"""

import argparse
import random
import subprocess
import sys
from pathlib import Path

from stk_train.results import Result

BASE = "recipe=hydrogen cluster.k=5 data.label=label train.evaluations=1 model.max_length=64 train.learning_rate=3e-5"
UNTUNED = "train.max_steps=0"
VARIANTS = [
    f"{UNTUNED} model.max_length=32",
    UNTUNED,
    f"{UNTUNED} model.max_length=128",
    f"{UNTUNED} model.max_length=256",
    f"{UNTUNED} model.pooling=cls",
    "",
    "train.learning_rate=1e-4",
    "model.pooling=cls",
    "train.epochs=2",
    "train.learning_rate=1e-5",
    "train.max_length=64",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patents", type=Path)
    parser.add_argument("--records", type=int, default=640)
    parser.add_argument("--out", type=Path, default=Path("checkpoints/settings"))
    arguments = parser.parse_args()

    arguments.out.mkdir(parents=True, exist_ok=True)
    subset = arguments.out / "subset.jsonl"
    lines = arguments.patents.read_bytes().splitlines()
    subset.write_bytes(b"\n".join(random.Random(0).sample(lines, arguments.records)))

    print("| steps | change | map | its floor | embeddings | their floor | NMI, map | NMI, embeddings |")
    print("|---" * 8 + "|")
    for index, variant in enumerate(VARIANTS):
        folder = arguments.out / f"variant-{index}"
        keys = [*BASE.split(), *variant.split(), f"data.path={subset}", f"run.dir={folder}"]
        subprocess.run([sys.executable, "-m", "stk_train", *keys], check=True, stdout=sys.stderr)
        last = Result.model_validate_json((folder / "result.json").read_bytes()).checkpoints[-1]
        cells = [str(last.step), variant.removeprefix(UNTUNED).strip() or "none"]
        if last.scores:
            spaces = (last.scores.map, last.scores.embeddings)
            cells += [cell for space in spaces for cell in (str(space.silhouette), f"{space.floor.mean:.3f}")]
            cells += [str(space.agreement["nmi"]) for space in spaces]
        print(f"| {' | '.join(cells)} | {last.failure or ''}".rstrip(), flush=True)


if __name__ == "__main__":
    main()
