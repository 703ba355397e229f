import numpy as np
import pytest
from sklearn.datasets import make_blobs

from tests.support.analyst import make_chinese_patents, make_patents
from tests.support.command import run_together
from tests.support.texts import write_jsonl


def _finish(folder, *arguments):
    (outcome,) = run_together(
        folder, [*arguments, "cluster.runs=2", "hardware.threads=1", "run.dir=run"], [{}], figures=True
    )
    assert outcome.status == 0, outcome.output
    return folder / "run"


@pytest.fixture(scope="session")
def topics_run(tiny, tmp_path_factory):
    """Trained, and clustered in the topic space. The input is deleted: all that follows reads the run folder."""
    folder = tmp_path_factory.mktemp("topics")
    path = write_jsonl(folder / "patents.jsonl", make_patents())
    short = "train.layers=1 train.batch_size=16 train.max_steps=30 train.learning_rate=1e-2 train.evaluations=1"
    cheap = "cluster.k=5 cluster.max_k=8 select.sample_size=150 cluster.map_size=180 hardware.precision=fp32"
    data = [f"model.name={tiny('bert')}", f"data.path={path}", "data.label=topic"]
    run = _finish(folder, "train", "recipe=domain", *data, *short.split(), *cheap.split())
    path.unlink()
    return run


@pytest.fixture(scope="session")
def map_run(tmp_path_factory):
    """Chinese patents with ready-made vectors in three groups, clustered on the map."""
    folder = tmp_path_factory.mktemp("map")
    write_jsonl(folder / "专利.jsonl", make_chinese_patents(150))
    groups, labels = make_blobs([80] * 3, 32, cluster_std=2, shuffle=False, random_state=0)
    vectors = groups.reshape(3, 80, 32).transpose(1, 0, 2).reshape(len(labels), 32)
    np.save(folder / "known.npy", vectors[:150])
    np.save(folder / "unseen.npy", vectors[150:])
    return _finish(folder, "evaluate", "recipe=hydrogen", "data.embeddings=known.npy", "data.path=专利.jsonl")
