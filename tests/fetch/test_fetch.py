import threading

import pytest

from tests.support.corpora import load
from tests.support.openalex import OpenAlex, retry_at_once
from tests.support.texts import read_jsonl

KEY = "a-secret-key"
SPENT = (429, {"X-RateLimit-Remaining": "0", "Retry-After": "40000"}, "{}")


@pytest.fixture
def server():
    with OpenAlex(works=250) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(stk, server):
    def run(*arguments, status=0, key=""):
        environment = {"OPENALEX_API_KEY": key, "no_proxy": "127.0.0.1"}
        arguments = ("fetch", "query=steam reforming", f"url={server.url}", *arguments)
        return stk(*arguments, status=status, hook=retry_at_once, environment=environment)

    return run


def list_ids(tmp_path):
    return [record["id"] for record in read_jsonl(tmp_path / "steam-reforming.jsonl")]


def test_every_page_is_fetched_into_a_corpus(fetch, server, tmp_path):
    assert "Wrote 250 of 250" in fetch()
    assert [path.name for path in tmp_path.iterdir()] == ["steam-reforming.jsonl"]
    corpus = load(tmp_path / "steam-reforming.jsonl")
    assert corpus.texts[:2] == ["Burner 0 the flame heats the tube", "Burner 1"]
    assert (corpus.counts.distinct, corpus.prepared[249]["year"], set(server.keys)) == (250, "2020", {None})


@pytest.mark.parametrize(("years", "sent"), [("2015-2024", "2015-2024"), ("2015-", ">2014"), ("-1999", "<2000")])
def test_the_query_stays_text_beside_the_filters(fetch, server, tmp_path, years, sent):
    query = '"氢能, a&b" OR language:fr'
    fetch(f"query={query}", f"years={years}", "language=ZH,en", "limit=120", "out=new/a.jsonl")
    assert (len(read_jsonl(tmp_path / "new/a.jsonl")), len(server.requests)) == (120, 2)
    assert server.requests[1]["search"] == query
    assert server.requests[1]["filter"] == f"has_abstract:true,publication_year:{sent},language:zh|en"


def test_a_spent_budget_stops_at_once_and_a_torn_journal_resumes(fetch, server, tmp_path):
    server.faults[3] = SPENT
    output = fetch(status=2, key=KEY)
    assert "midnight UTC" in output and "200 records are kept" in output
    assert len(server.requests) == 3
    journal = tmp_path / "steam-reforming.jsonl.fetching"
    assert KEY not in output + journal.read_text() + str(server.requests)
    assert set(server.keys) == {f"Bearer {KEY}"}

    journal.write_bytes(journal.read_bytes()[:-50])
    assert "another search" in fetch("years=2020", status=2)
    server.faults[5] = SPENT
    assert "Resuming after 100" in fetch(status=2)
    assert "Resuming after 200" in fetch()
    assert list_ids(tmp_path) == [f"W{number}" for number in range(250)]


def test_a_lower_limit_writes_what_was_kept(fetch, server, tmp_path):
    server.faults[2] = SPENT
    assert "limit=100" in fetch(status=2)
    fetch("limit=100")
    assert (len(list_ids(tmp_path)), len(server.requests)) == (100, 2)


def test_a_wildcard_asks_for_the_exact_search(fetch, server):
    fetch("query=electroly*")
    assert server.requests[0]["search.exact"] == "electroly*"


def test_passing_faults_are_retried(fetch, server, tmp_path):
    server.faults = {2: (503, {}, ""), 3: (429, {"X-RateLimit-Remaining": "900"}, "")}
    fetch()
    assert len(list_ids(tmp_path)) == 250


@pytest.mark.parametrize(
    ("fault", "message", "requests"),
    [
        ((500, {}, ""), "500 after 5 retries", 6),
        ((503, {"Retry-After": "60"}, '{"message": "Busy. Use a free API key."}'), "Use a free API key", 1),
        ((504, {}, '{"message": "Please narrow the query."}'), "narrow the query", 1),
        ((401, {}, KEY), "refused the key", 1),
        ((400, {}, f"Bad wildcard, {KEY}"), "Bad wildcard, [key]", 1),
        ((200, {}, "<html>Log in</html>"), "did not answer with works", 1),
        ((200, {}, '{"meta": {"count": 0}, "results": []}'), "No work with an abstract matches", 1),
    ],
)
def test_a_lasting_fault_is_explained_and_leaves_nothing(fetch, server, tmp_path, fault, message, requests):
    server.faults = dict.fromkeys(range(20), fault)
    output = fetch(status=2, key=KEY)
    assert message in output and KEY not in output
    assert (len(server.requests), list(tmp_path.iterdir())) == (requests, [])


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("out=old.jsonl", "would be lost"),
        ("out=a.csv", "must end in .jsonl"),
        ("query=", "query has no value"),
        ("years=2024-2015", "earlier year comes first"),
        ("language=chinese", "two-letter codes"),
        ("limt=5", "Did you mean limit?"),
        (f"api_key={KEY}", "OPENALEX_API_KEY"),
    ],
)
def test_a_mistake_is_named_before_any_request(fetch, server, tmp_path, argument, message):
    (tmp_path / "old.jsonl").write_text("kept")
    output = fetch(argument, status=2)
    assert message in output and KEY not in output
    assert (server.requests, (tmp_path / "old.jsonl").read_text()) == ([], "kept")
