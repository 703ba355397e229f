"""Counts how often recipe=domain says that training helped where it cannot have.

python scripts/check_verdicts.py CORPUS [--texts 600] [--seeds 10] [key=value ...]

Each seed draws its own texts. They are trained on once with their words shuffled among them, and once as they are
at a learning rate of 1e-9.
"""

import argparse
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

from stk_train import TopicModel
from stk_train.config.loader import parse_arguments
from stk_train.config.schema import DataConfig
from stk_train.corpus.prepare import load_corpus
from stk_train.scoring.noise import shuffle_words


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("settings", nargs="*")
    parser.add_argument("--texts", type=int, default=600)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_intermixed_args()

    corpus, settings = load_corpus(DataConfig(path=options.corpus)).texts, parse_arguments(options.settings)
    verdicts: Counter[tuple[str, str]] = Counter()
    warnings.filterwarnings("ignore", "No structure")
    for seed in range(options.seeds):
        texts = [corpus[row] for row in np.random.default_rng(seed).permutation(len(corpus))[: options.texts]]
        for case, documents, change in (
            ("shuffled words", shuffle_words(texts, seed), {}),
            ("a rate of 1e-9", texts, {"train.learning_rate": "1e-9"}),
        ):
            model = TopicModel(random_state=seed, settings=settings | change).fit(documents)
            verdicts[case, model.tuning_] += 1
            print(f"Seed {seed}, {case}: {model.tuning_}; structure found: {model.structure_found_}", flush=True)
    for (case, verdict), count in sorted(verdicts.items()):
        print(f"{case}: {verdict} in {count} of {options.seeds}")


if __name__ == "__main__":
    main()
