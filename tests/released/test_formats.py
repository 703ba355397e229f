"""Run folders as each release wrote them, less their pictures and page. They must open in every later release."""

import zipfile
from pathlib import Path

import numpy as np
import pytest

import stk_train
from tests.support.command import snapshot
from tests.support.texts import make_records, make_texts, read_csv, write_jsonl


@pytest.mark.parametrize("archive", sorted(Path(__file__).parent.glob("format-*.zip")), ids=lambda path: path.stem)
def test_a_released_run_folder_opens_whole(stk, tmp_path, archive):
    with zipfile.ZipFile(archive) as file:
        file.extractall(tmp_path)
    clusters = [row["cluster"] for row in read_csv(tmp_path / "run/clusters.csv")]
    run = stk_train.open_run(tmp_path / "run")
    assert list(map(str, run.table["cluster"])) == clusters
    np.testing.assert_allclose(run.model.encode(make_texts(60)), run.embeddings, atol=2e-3)

    assert list(map(str, stk_train.TopicModel.load(run.folder).labels_)) == clusters

    stk("report", "run.dir=run")
    assert run.clusters["cluster_name"][0] in (tmp_path / "run/report.html").read_text()
    before = snapshot(run.folder)
    stk("recluster", "run.dir=run", "cluster.k=3", "out=coarser")
    assert len({row["cluster"] for row in read_csv(tmp_path / "coarser/clusters.csv")}) == 3
    stk("assign", "run.dir=run", f"data.path={write_jsonl(tmp_path / 'new.jsonl', make_records(60))}", "out=new.csv")
    assert [row["cluster"] for row in read_csv(tmp_path / "new.csv")] == clusters
    dry_run = ["hub.repo=lab/encoder", "hub.checkpoint=best", "hub.dry_run=true"]
    assert "model.safetensors" in stk("publish", "run.dir=run", *dry_run)
    newer = run.edit([{"merge": {"topics": [0, 1], "name": "Both"}}]).update(make_texts(70)[60:])
    assert newer.table["cluster"][:60].tolist() == run.table["cluster"].replace(1, 0).tolist()
    assert snapshot(run.folder) == before
    assert "topic_2_name" in read_csv(tmp_path / "coarser/clusters.csv")[0]
    assert "model.safetensors" in stk("publish", "run.dir=coarser", *dry_run)
