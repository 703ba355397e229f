"""OpenAlex's /works, one page at a time."""

import os
import re
from dataclasses import dataclass
from typing import Any, Self

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import MaxRetryError
from urllib3.util import Retry

from stk_train.config.fetch import KEY_VARIABLE, FetchConfig
from stk_train.errors import UserError

FIRST_CURSOR = "*"
_PAGE_SIZE = 100
_FIELDS = "id,doi,title,publication_year,language,type,cited_by_count,primary_topic,abstract_inverted_index"
_CREDITS_A_SEARCH = 10
_TIMEOUT_SECONDS, _MESSAGE_BYTES = 30, 2000
_REMEDY = re.compile(r'[^"<>]*(?:API key|narrow)[^"<>]*', re.IGNORECASE)


@dataclass(frozen=True)
class Page:
    records: list[dict[str, Any]]
    next_cursor: str | None
    matches: int


class _Retry(Retry):
    def increment(self, method: Any = None, url: Any = None, response: Any = None, *more: Any, **named: Any) -> Self:
        # Waiting seconds is no use where the budget returns at midnight.
        if response is not None and _is_budget_spent(response.status, response.headers):
            raise MaxRetryError(named["_pool"], url)
        if response is not None and (remedy := _read_remedy(response)):
            raise UserError(f"OpenAlex answered {response.status}: {remedy} A key goes in {KEY_VARIABLE}.")
        return super().increment(method, url, response, *more, **named)


RETRY = _Retry(
    total=5, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504), retry_after_max=30, raise_on_status=False
)


def describe_search(config: FetchConfig) -> dict[str, str]:
    """The request's parameters that decide which works match `config`.

    The query has a parameter of its own, so a comma in it is no filter.
    """
    filters = ["has_abstract:true"]
    if config.years:
        first, dash, last = config.years.partition("-")
        years = config.years if not dash or (first and last) else f">{int(first) - 1}" if first else f"<{int(last) + 1}"
        filters.append(f"publication_year:{years}")
    if config.language:
        filters.append(f"language:{config.language.lower().replace(',', '|')}")
    search = "search" if config.within == "anywhere" else "search.title_and_abstract"
    # Wildcards work only where words are not stemmed.
    search += ".exact" * bool(re.search(r"\w\*|\w\?\w", config.query))
    return {search: config.query, "filter": ",".join(filters)}


class Works:
    def __init__(self, config: FetchConfig) -> None:
        self._url, self._search = f"{config.url.rstrip('/')}/works", describe_search(config)
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UserError(f"{KEY_VARIABLE} holds characters that no key has. Copy the key again.")
        self._session = requests.Session()
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        if self._key:
            # In a header the key stays out of URLs, which errors and proxies print.
            self._session.headers["Authorization"] = f"Bearer {self._key}"

    def fetch_page(self, cursor: str) -> Page:
        """The page of matching works at `cursor`, which is FIRST_CURSOR or an earlier page's `next_cursor`."""
        parameters = self._search | {"select": _FIELDS, "per_page": str(_PAGE_SIZE), "cursor": cursor}
        try:
            reply = self._session.get(self._url, params=parameters, timeout=_TIMEOUT_SECONDS)
        except requests.RequestException as error:
            raise UserError(f"{self._url} cannot be reached ({type(error).__name__}). Check the network.") from None
        if not reply.ok:
            raise UserError(self._explain(reply))
        try:
            body = reply.json()
            return Page(list(map(_read_work, body["results"])), body["meta"].get("next_cursor"), body["meta"]["count"])
        except ValueError, KeyError, TypeError, AttributeError:
            raise UserError(f"{self._url} did not answer with works. Check url, and any proxy or login page.") from None

    def _explain(self, reply: requests.Response) -> str:
        status = reply.status_code
        get_key = f"Put a free key from openalex.org/settings/api in {KEY_VARIABLE}"
        if _is_budget_spent(status, reply.headers):
            more = "" if self._key else f" {get_key} for ten times as much."
            return f"Today's OpenAlex budget is spent. It returns at midnight UTC.{more}"
        if status in (401, 403):
            return f"OpenAlex refused {'the key' if self._key else 'a request without a key'} ({status}). {get_key}."
        if status == 429 or status >= 500:
            return f"OpenAlex still answers {status} after {RETRY.total} retries. Try again later."
        return f"OpenAlex rejected the search ({status}): {_quote(reply.text)[:400]} Correct the query or url."


def _read_remedy(response: Any) -> str | None:
    """What the server asks for instead of a retry, if anything."""
    said = response.read(_MESSAGE_BYTES, decode_content=True).decode(errors="replace")
    return _quote(message[0]) if (message := _REMEDY.search(said)) else None


def _quote(said: str) -> str:
    """In one line, and without the key, which a server may repeat."""
    key = os.environ.get(KEY_VARIABLE, "").strip()
    return " ".join((said.replace(key, "[key]") if key else said).split())


def _is_budget_spent(status: int, headers: Any) -> bool:
    """429 also means too many requests in a second, and then credits remain."""
    remaining = headers.get("X-RateLimit-Remaining", "").partition(".")[0]
    return status == 429 and remaining.isdecimal() and int(remaining) < _CREDITS_A_SEARCH


def _read_work(work: dict[str, Any]) -> dict[str, Any]:
    index = work.get("abstract_inverted_index") or {}
    words = sorted((position, word) for word, positions in index.items() for position in positions)
    return {
        "id": work["id"].rpartition("/")[2],
        "title": work.get("title") or "",
        "abstract": " ".join(word for _, word in words),
        "year": work.get("publication_year"),
        "topic": (work.get("primary_topic") or {}).get("display_name"),
        **{name: work.get(name) for name in ("doi", "language", "type", "cited_by_count")},
    }
