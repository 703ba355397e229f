"""A loopback Hub with the routes that huggingface_hub uses to upload and download a model."""

import base64
import hashlib
import json
import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import yaml

TOKEN = "hf_dummy_token_for_tests"

_CHECKOUT = Path(__file__).parents[2]
_NO_REPO = (404, {"error": "Repository not found"}, {"X-Error-Code": "RepoNotFound"})


@dataclass
class Repo:
    private: bool
    files: dict[str, bytes] = field(default_factory=dict)
    commits: int = 0

    @property
    def sha(self):
        return f"{self.commits:040x}"

    @property
    def metadata(self):
        return yaml.safe_load(self.files.get("README.md", b"---").split(b"---")[1]) or {}


class Hub(ThreadingHTTPServer):
    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.home = f"http://127.0.0.1:{self.server_port}", home
        self.repos, self.blobs = {}, {}
        self.account = {"name": "ada", "orgs": [{"name": "lab", "roleInOrg": "write"}], "auth": {}}
        self.received = b""
        """Every address and body that was sent, and every file."""
        self.lfs, self.fails_commits, self.hangs_up = False, False, False

    def python(self, *arguments, status=0, **variables):
        """The client reads its settings at import, so it gets a new process, with none of the user's."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGING"))}
        environment |= {"HF_ENDPOINT": self.url, "HF_HOME": str(self.home), "HF_TOKEN": TOKEN, "NO_PROXY": "127.0.0.1"}
        environment |= {"PYTHONPATH": str(_CHECKOUT), **variables}
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.home.parent, env=environment, capture_output=True, text=True)
        output = done.stdout + done.stderr
        assert done.returncode == status, output
        assert "Traceback" not in output and TOKEN not in output, output
        return output

    def stk(self, *arguments, **options):
        return self.python("-c", "from stk_train.cli import main; main()", *arguments, **options)

    def answer(self, path, body, authorised):
        """Returns the status, the body and perhaps headers."""
        if path == "/hang-up":
            self.hangs_up = True
            return 200, {}
        if path.startswith("/blobs/"):
            self.blobs[path.removeprefix("/blobs/")] = body
            return 200, {}
        if not authorised:
            return 401, {"error": "Invalid credentials in Authorization header"}
        if path in ("/api/whoami-v2", "/api/validate-yaml"):
            return 200, self.account if "whoami" in path else {}
        if path == "/api/repos/create":
            request = json.loads(body)
            name = f"{request['organization']}/{request['name']}"
            status = 409 if name in self.repos else 200
            self.repos.setdefault(name, Repo(private=request.get("visibility") == "private"))
            return status, {"url": f"{self.url}/{name}"}
        found = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+?)(?:\.git)?(?:/([^/]+)/[^/]+/?(.*))?", path)
        if not found or found[1] not in self.repos:
            return _NO_REPO
        return getattr(self, f"_{found[2] or 'revision'}")(found[1], self.repos[found[1]], found[3], body)

    def _revision(self, name, repo, *_):
        siblings, tags = [{"rfilename": file} for file in repo.files], ["region:us", *repo.metadata.get("tags", [])]
        return 200, {"id": name, "sha": repo.sha, "private": repo.private, "siblings": siblings, "tags": tags}

    def _tree(self, name, repo, folder, _):
        files = {path: content for path, content in repo.files.items() if path.startswith(folder)}
        return 200, [{"type": "file", "path": path, "size": len(one), "oid": _oid(one)} for path, one in files.items()]

    def _resolve(self, name, repo, file, _):
        headers = {"X-Repo-Commit": repo.sha}
        if file not in repo.files:
            return 404, {}, headers | {"X-Error-Code": "EntryNotFound"}
        return 200, repo.files[file], headers | {"ETag": f'"{_oid(repo.files[file])}"'}

    def _preupload(self, name, repo, _, body):
        files = [{"path": file["path"], "shouldIgnore": False} for file in json.loads(body)["files"]]
        for file in files:
            file["uploadMode"] = "lfs" if self.lfs and file["path"].endswith(".safetensors") else "regular"
            file["oid"] = _oid(repo.files[file["path"]]) if file["path"] in repo.files else None
        return 200, {"files": files}

    def _info(self, name, repo, _, body):
        blobs = json.loads(body)["objects"]
        for blob in blobs:
            blob["actions"] = {"upload": {"href": f"{self.url}/blobs/{blob['oid']}"}}
        return 200, {"objects": blobs}

    def _commit(self, name, repo, _, body):
        if self.fails_commits:
            return 403, {"error": "Private storage limit reached"}
        for line in map(json.loads, body.splitlines()[1:]):
            value = line["value"]
            if line["key"] == "deletedFile":
                del repo.files[value["path"]]
            else:
                content = self.blobs[value["oid"]] if line["key"] == "lfsFile" else base64.b64decode(value["content"])
                repo.files[value["path"]] = content
                self.received += content
        repo.commits += 1
        return 200, {"commitUrl": f"{self.url}/{name}/commit/{repo.sha}", "commitOid": repo.sha}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.hangs_up:
            return
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.received += self.path.encode() + body
        authorised = self.headers["Authorization"] == f"Bearer {TOKEN}"
        status, reply, *headers = self.server.answer(urlsplit(self.path).path, body, authorised)
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {
            "Content-Length": len(content),
            "Content-Type": "application/json",
            **dict(*headers),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_HEAD = do_POST = do_PUT = do_GET

    def log_message(self, *arguments):
        pass


def _oid(content):
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


@contextmanager
def serving(directory):
    with Hub(directory / "hf_home") as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        yield hub
        hub.shutdown()
