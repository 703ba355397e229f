import datasets
import pytest

from stk_train.config.schema import DataConfig
from stk_train.corpus.prepare import load_corpus
from stk_train.errors import UserError
from tests.support import hooks
from tests.support.corpora import load, write


@pytest.fixture
def saved(tmp_path):
    features = datasets.Features(text=datasets.Value("string"), label=datasets.ClassLabel(names=["cell", "burner"]))
    splits = {"train": {"text": ["Anode", "Flame"], "label": [0, 1]}, "test": {"text": ["Stack"], "label": [-1]}}
    made = datasets.DatasetDict({name: datasets.Dataset.from_dict(rows, features) for name, rows in splits.items()})
    made.save_to_disk(tmp_path / "saved")
    return tmp_path / "saved"


def test_a_saved_dataset_gives_every_split_with_class_names(saved):
    corpus = load(saved, label="label")
    assert (corpus.texts, corpus.labels.tolist()) == (["Anode", "Flame", "Stack"], ["cell", "burner", ""])
    assert [(file.file, file.records) for file in corpus.counts.files] == [("saved [train]", 2), ("saved [test]", 1)]
    assert load(saved, split="test").texts == load(saved / "test").texts == ["Stack"]
    with pytest.raises(UserError, match="choose from: train, test"):
        load(saved, split="dev")


def test_a_repository_is_loaded_by_its_subset_and_split(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    write(
        tmp_path / "repo/README.md",
        "---\nconfigs:\n- {config_name: en, data_dir: en}\n- {config_name: zh, data_dir: zh}\n---",
    )
    for name in ("en/train", "zh/train", "zh/test"):
        write(tmp_path / f"repo/{name}.jsonl", f'{{"text": "from {name}"}}\n')
    repo = str(tmp_path / "repo")
    assert load_corpus(DataConfig(dataset=repo, subset="zh")).texts == ["from zh/train", "from zh/test"]
    assert load_corpus(DataConfig(dataset=repo, subset="zh", split="test")).texts == ["from zh/test"]
    with pytest.raises(UserError, match=r"(?s)'en', 'zh'.*data\.subset"):
        load_corpus(DataConfig(dataset=repo))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["data.path=secret-project/exports"], "does not exist"),
        (["data.dataset=nobody/nothing"], "cannot be loaded"),
        (["data.dataset=nobody/nothing", "data.path=a.csv"], "both set"),
        (["data.split=train"], "Set data.dataset"),
    ],
)
def test_a_mistake_is_explained_without_the_network(stk, arguments, message):
    output = stk("prepare", *arguments, "out=a.jsonl", status=2, hook=hooks.forbid_network)
    assert message in output
    assert "NETWORK USED" not in output
