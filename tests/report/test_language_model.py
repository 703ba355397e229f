"""Names from a stand-in for an OpenAI-compatible server, on this machine."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from stk_train.naming.prompt import read_reply
from tests.support.command import find_free_port
from tests.support.texts import read_csv

pytestmark = pytest.mark.xdist_group("report")
KEY = "not-a-real-key"


@pytest.fixture
def server():
    """Its first three replies are of no use: a refusal, an error, and a name that it then repeats."""
    requests, replies = [], ["I cannot help with that.", None, *['{"name": "<b>Twin</b>", "summary": "=Cells."}'] * 2]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(
                (
                    self.path,
                    self.headers["Authorization"],
                    json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
                )
            )
            reply = replies.pop(0) if replies else f"Name: Topic number {len(requests)}\nSummary: A sentence."
            self.send_response(200 if reply else 500)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": reply}}]}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}/v1", requests
        running.shutdown()


def list_names(run):
    return [
        name
        for _, name in sorted({(row["cluster"], row["cluster_name"]) for row in read_csv(run / "clusters.csv")[:-1]})
    ]


def test_a_finished_run_is_named_and_an_unusable_reply_keeps_the_old_name(stk, topics_run, server, tmp_path):
    (url, requests), old = server, list_names(topics_run)
    arguments = ["edit", f"run.dir={topics_run}", "names.model=small", "out=named"]
    assert "Set both" in stk(*arguments, status=2)
    assert f"Sending to {url}" in stk(*arguments, f"names.url={url}", environment={"STK_NAMES_KEY": KEY})
    assert list_names(tmp_path / "named") == [old[0], old[1], "<b>Twin</b>", old[3], "Topic number 5"]
    assert {(path, key, body["model"]) for path, key, body in requests} == {
        ("/v1/chat/completions", f"Bearer {KEY}", "small")
    }
    asked = json.loads(requests[0][2]["messages"][1]["content"])
    assert (asked["other topics"], len(asked["titles"])) == (old[1:], 5)
    assert "<b>Twin" not in (tmp_path / "named/report.html").read_text()
    saved = b"".join(path.read_bytes() for path in (tmp_path / "named").rglob("*.*") if path.is_file())
    assert KEY.encode() not in saved
    assert url.encode() not in saved


def test_a_run_loses_nothing_to_a_server_that_is_down(stk, quick, tmp_path):
    output = stk(
        "evaluate", *quick, "cluster.k=5", "names.model=small", f"names.url=http://127.0.0.1:{find_free_port()}/v1"
    )
    assert "failed 3 times in a row (ConnectError)" in output
    assert len(set(list_names(tmp_path / "run"))) == 5
    assert "names" not in (tmp_path / "run/recipe.yaml").read_text()


@pytest.mark.parametrize(
    ("reply", "read"),
    [
        ('<think>{hm}</think>```json\n{"name": "碱性电解槽", "summary": "一句话。"}\n```', ("碱性电解槽", "一句话。")),
        ("**Name:** Hydride tanks", ("Hydride tanks", "")),
        ('{"name": ["a"]}', None),
        ('{"name": "cut off', None),
        ("one two three four five six seven eight nine", None),
        ("", None),
    ],
)
def test_a_reply_is_a_short_phrase_or_nothing(reply, read):
    assert read_reply(reply) == read
