import re
from functools import partial
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import pytest

import stk_train
from stk_train.encoder import names
from stk_train.pipeline.in_memory import naming_input
from tests.support.corpora import load
from tests.support.texts import make_records, make_texts

DOCS = Path(__file__).parents[1] / "docs/python.md"


def follow_the_docs(model):
    """In one process, with a tiny encoder in the place of MiniLM."""
    import wandb

    names._ENGLISH_MINILM = str(model)
    mine = wandb.init(mode="offline", settings=wandb.Settings(silent=True))
    short = {"train.max_steps": 20, "train.evaluations": 1, "train.batch_size": 16, "train.learning_rate": 1e-2}
    cheap = {"cluster.runs": 2, "cluster.max_k": 8, "hardware.threads": 1, "model.max_unknown_share": 0.5}
    cheap["wandb.mode"] = "offline"
    train, evaluate = stk_train.train, stk_train.evaluate
    stk_train.train = lambda data, settings: train(data, short | cheap | settings | {"hardware.precision": "fp32"})
    stk_train.evaluate = lambda data, settings: evaluate(data, cheap | settings | {"hardware.precision": "bf16"})
    records = make_records(100)
    stk_train.TopicModel = partial(stk_train.TopicModel, settings=short | cheap | {"hardware.precision": "fp32"})
    scope = {"documents": pd.DataFrame(records), "texts": make_texts(100)}
    for example in re.findall(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL):
        exec(example, scope)

    run, finer, placed = scope["run"], scope["finer"], scope["placed"]
    assert run.table["id"].tolist() == [record["id"] for record in records]
    assert (len(run.clusters), len(finer.clusters), len(scope["untuned"].table)) == (5, 8, 100)
    assert len(scope["firm"]) > 10
    assert Path("map.pdf").is_file()
    assert (len(scope["model"].topics_), Path("my-topics/best").is_dir()) == (5, True)
    assert placed["text"].str.contains("gasifier").tolist() == [False, True]
    assert finer.assign(make_texts(100))["cluster"].equals(finer.table["cluster"])
    np.testing.assert_allclose(run.model.encode(make_texts(100)), run.embeddings, atol=2e-3)
    again = stk_train.train(datasets.Dataset.from_list(records), {"cluster.k": 5, "run.dir": "runs/tuned"})
    assert again.table.equals(run.table)
    assert wandb.run is mine
    assert not dict(mine.summary)
    mine.finish()


def test_the_examples_in_the_docs_run(stk, tiny, tmp_path):
    stk("--help", hook=partial(follow_the_docs, tiny("bert")), environment={"HOME": str(tmp_path)})


def read(data):
    with naming_input(data, None) as named:
        return load(named["data.path"])


def test_missing_values_lists_and_classes_are_read_as_a_file_would_have_them():
    assert read(["氢 one", None, np.nan, "two\nlines"]).prepared["text"][:] == ["氢 one", "", "", "two lines"]
    frame = pd.DataFrame({"title": pd.array(["a cell", None], "string"), "year": [2020, None], 7: [pd.NaT] * 2})
    assert read(frame).source.to_dict() == {"title": ["a cell", ""], "year": ["2020", ""], "7": ["", ""]}
    dataset = datasets.Dataset.from_dict({"title": ["a", "b"], "keywords": [["x", "y"], []], "kind": [1, 0]})
    dataset = dataset.cast_column("kind", datasets.ClassLabel(names=["old", "new"])).select([1, 0])
    assert read(dataset).source.to_dict() == {"title": ["b", "a"], "keywords": ["", "x; y"], "kind": ["old", "new"]}


@pytest.mark.parametrize("data", [[], {"text": ["a"]}, np.ones((3, 4)), 5, pd.DataFrame([[1, 2]], columns=["a", "a"])])
def test_other_data_is_refused(data):
    with pytest.raises(stk_train.UserError):
        stk_train.evaluate(data)


def test_an_array_stands_for_a_file_of_embeddings(tmp_path):
    vectors = np.eye(5)[np.arange(60) % 5] + np.random.default_rng(0).normal(0, 0.05, (60, 5))
    settings = {"data.embeddings": vectors, "cluster.k": 5, "cluster.runs": 2, "run.dir": tmp_path / "run"}
    run = stk_train.evaluate(make_texts(60), settings | {"hardware.threads": 1})
    np.testing.assert_allclose(run.embeddings, vectors, atol=1e-6)
    assert pd.factorize(run.table["cluster"])[0].tolist() == [0, 1, 2, 3, 4] * 12
