from tests.support import hooks
from tests.support.command import find_free_port
from tests.support.texts import make_records, read_jsonl, write_jsonl


def test_with_no_key_terminal_or_network_wandb_gets_everything_but_the_text(stk, quick, tmp_path):
    records = [{**record, "title": f"SECRETMARK {record['title']}"} for record in make_records(50)]
    path = write_jsonl(tmp_path / "secret.jsonl", records)
    environment = {"WANDB_MODE": "offline", "HOME": str(tmp_path)}
    output = stk("train", *quick, f"data.path={path}", environment=environment, hook=hooks.forbid_network)
    assert "NETWORK USED" not in output
    names = {name for row in read_jsonl(tmp_path / "run/metrics.jsonl") for name in row}
    assert names >= {"train/loss", "sample/map_silhouette", "sample/map_floor", "final/embeddings_silhouette_std"}

    (mirror,) = (tmp_path / "run/wandb").glob("offline-run-*")
    payload = b"".join(path.read_bytes() for path in mirror.rglob("*") if path.is_file())
    assert all(name.encode() in payload for name in ("train.dropout", "train/loss", "sample/map_silhouette"))
    assert len(list(mirror.rglob("*.png"))) == 5
    assert b"secretmark" not in payload.lower()
    assert not list(mirror.rglob("requirements.txt"))


def test_wandb_is_offline_unless_asked(stk, quick, tmp_path):
    stk("evaluate", *quick, environment={"HOME": str(tmp_path)}, hook=hooks.forget_wandb_mode)
    assert len(list((tmp_path / "run/wandb").glob("offline-run-*"))) == 1


def test_online_with_no_key_is_refused_before_any_work(stk, quick, tmp_path):
    environment = {"HOME": str(tmp_path), "WANDB_BASE_URL": f"http://127.0.0.1:{find_free_port()}"}
    assert "no API key" in stk("train", *quick, "wandb.mode=online", status=2, environment=environment)
    assert not (tmp_path / "run").exists()
