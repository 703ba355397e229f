"""A loopback server that pages as OpenAlex's documentation says."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit


class OpenAlex(HTTPServer):
    def __init__(self, works):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.works, self.requests, self.keys = works, [], []
        self.faults = {}
        """For a request's number, the status, headers and body to answer with."""
        self.url = f"http://127.0.0.1:{self.server_port}"

    def answer(self, query):
        start = 0 if query["cursor"] == "*" else int(query["cursor"].removeprefix("+/="))
        results = [_make_work(number) for number in range(start, min(self.works, start + int(query["per_page"])))]
        cursor = f"+/={start + len(results)}" if results else None
        return 200, {}, json.dumps({"meta": {"count": self.works, "next_cursor": cursor}, "results": results})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, query = self.server, dict(parse_qsl(urlsplit(self.path).query))
        server.requests.append(query)
        server.keys.append(self.headers["Authorization"])
        status, headers, body = server.faults.get(len(server.requests)) or server.answer(query)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


def _make_work(number):
    index = None if number == 1 else {"heats": [2], "the": [0, 3], "flame": [1], "tube": [4]}
    work = {"id": f"https://openalex.org/W{number}", "title": f"Burner {number}", "publication_year": 2020}
    return work | {"abstract_inverted_index": index, "primary_topic": None}


def retry_at_once():
    from stk_train.fetch.openalex import RETRY

    RETRY.backoff_factor = 0
