"""One question to an OpenAI-compatible server."""

import json
import os
import time

import httpx2

from stk_train.config.names import KEY_VARIABLE, NamesConfig

_MAX_REPLY_BYTES, _MAX_TOKENS = 1_000_000, 200


class ChatError(Exception):
    """The server gave no answer. The message says why, and holds nothing that the server wrote."""


class Chat:
    def __init__(self, config: NamesConfig, client: httpx2.Client) -> None:
        """Asks the model in `config` through `client`."""
        self.config, self.client = config, client
        self.url = f"{(config.url or '').rstrip('/').removesuffix('/chat/completions')}/chat/completions"
        key = os.environ.get(KEY_VARIABLE, "").strip()
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.options: dict[str, int] = {"temperature": 0, "max_tokens": _MAX_TOKENS}

    def ask(self, messages: list[dict[str, str]]) -> str:
        """The model's reply to the `messages`. Raises ChatError if there is none."""
        try:
            status, content = self._post(messages)
            # Some models take neither option.
            if status == httpx2.codes.BAD_REQUEST and self.options:
                self.options = {}
                status, content = self._post(messages)
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            raise ChatError(type(error).__name__) from None
        if status != httpx2.codes.OK:
            remedy = f"check {KEY_VARIABLE}" if status in (401, 403) else "check names.url and names.model"
            raise ChatError(f"status {status}; {remedy}")
        try:
            return str(json.loads(content)["choices"][0]["message"]["content"] or "")
        except ValueError, LookupError, TypeError, RecursionError:
            raise ChatError("the reply is no chat completion; check names.url") from None

    def _post(self, messages: list[dict[str, str]]) -> tuple[int, bytes]:
        body, content = {"model": self.config.model, "messages": messages, **self.options}, b""
        deadline = time.monotonic() + self.config.timeout
        with self.client.stream(
            "POST", self.url, json=body, headers=self.headers, timeout=self.config.timeout
        ) as reply:
            for chunk in reply.iter_bytes():
                if len(content := content + chunk) > _MAX_REPLY_BYTES or time.monotonic() > deadline:
                    raise ChatError("the reply does not end")
            return reply.status_code, content
