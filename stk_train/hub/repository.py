"""Everything that is asked of the repository: whether it can be written, and the upload."""

from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from http import HTTPStatus
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, ModelInfo, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id

from stk_train.config.hub import HubConfig
from stk_train.console import say
from stk_train.errors import UserError
from stk_train.hub.card import TAG
from stk_train.hub.files import Files

_WEIGHTS = ("*.safetensors", "*.bin", "*.onnx", "*.h5", "*.msgpack")
# A library would load these leftovers of an earlier model beside, or in place of, the new files.
_MODEL_FILES = (
    *_WEIGHTS,
    *("*.index.json", "*config.json", "added_tokens.json", "special_tokens_map.json", "tokenizer.json"),
    *("vocab.*", "merges.txt", "*.model", "chat_template.*"),
)
_LOG_IN = "Run `hf auth login`, or set HF_TOKEN, with a token that may write"


class Repository:
    def __init__(self, config: HubConfig) -> None:
        if not config.repo:
            raise UserError("Name the repository, such as hub.repo=ORG/NAME.")
        try:
            validate_repo_id(config.repo)
        except HFValidationError as error:
            raise UserError(f"hub.repo is not valid. {error}") from None
        self.name, self.config, self.api = config.repo, config, HfApi()

    def check(self) -> ModelInfo | None:
        """Refuses a repository that may not or should not be written, and gives its description if it exists.

        It changes nothing.
        """
        if not get_token():
            raise UserError(f"hub.repo is set, but there is no token. {_LOG_IN}.")
        with self._explaining("could not be asked", "Check the network, HF_ENDPOINT and HF_HUB_OFFLINE."):
            account, info = self.api.whoami(cache=True), self._describe()
            if not _may_write(account, self.name, exists=info is not None):
                raise UserError(f"The token of {account['name']} may not write to {self.name}. {_LOG_IN} there.")
        if info and info.private is False and self.config.private:
            raise UserError(f"{self.name} exists and is public. Choose another hub.repo, or add hub.private=false.")
        if info and info.tags and TAG not in info.tags and _match(info, _WEIGHTS) and not self.config.replace:
            raise UserError(f"{self.name} holds another model. Choose another hub.repo, or add hub.replace=true.")
        return info

    def upload(self, files: Files, message: str, retry: str) -> None:
        """Uploads `files` with the commit `message`, and removes those of an earlier model. A failure suggests `retry`.

        It is one commit, so a failure leaves the repository's files as they were.
        """
        info = self.check()
        stale = sorted(_match(info, _MODEL_FILES) - set(files)) if info else []
        with self._explaining("did not take the upload", f"The run is kept. Try again with: {retry}"):
            if not info:
                self.api.create_repo(self.name, private=self.config.private, exist_ok=True)
            additions = [CommitOperationAdd(name, content) for name, content in files.items()]
            self.api.create_commit(self.name, [*map(CommitOperationDelete, stale), *additions], commit_message=message)
        if stale:
            say(f"Removed, and kept in the repository's history: {', '.join(stale)}")
        private = self.config.private or (info and info.private)
        say(f"Published {self.api.endpoint}/{self.name} ({'private' if private else 'public'}).")
        if private and not self.config.private:
            say("It was private before and stays so. Its settings page makes it public, with its history.")

    def _describe(self) -> ModelInfo | None:
        try:
            return self.api.model_info(self.name)
        except HfHubHTTPError as error:
            if isinstance(error, RepositoryNotFoundError) or error.response.status_code == HTTPStatus.NOT_FOUND:
                return None
            raise

    @contextmanager
    def _explaining(self, failure: str, remedy: str) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except Exception as error:  # The Hub client, its HTTP client and xet share no error type.
            if isinstance(error, HfHubHTTPError) and error.response.status_code == HTTPStatus.UNAUTHORIZED:
                failure, remedy = "refused the token", f"{_LOG_IN} to {self.name}."
            reason = " ".join(str(error).split()).replace(get_token() or "hf_", "***")
            raise UserError(f"{self.api.endpoint} {failure} ({reason}). {remedy}") from None


def _may_write(account: dict[str, Any], repo: str, exists: bool) -> bool:
    """As far as the account's description tells. Only the upload itself can tell for certain."""
    owner = repo.partition("/")[0].lower()
    token = account.get("auth", {}).get("accessToken", {})
    if token.get("role") == "read":
        return False
    if scopes := token.get("fineGrained"):
        entities = [scope["entity"] for scope in scopes["scoped"] if "repo.write" in scope["permissions"]]
        return any(one["type"] not in ("user", "org") or one.get("name", owner).lower() == owner for one in entities)
    if "orgs" not in account or owner == account["name"].lower():
        return True
    # A reader of an organisation can still be given some of its repositories.
    return any(org["name"].lower() == owner and (exists or org.get("roleInOrg") != "read") for org in account["orgs"])


def _match(info: ModelInfo, patterns: tuple[str, ...]) -> set[str]:
    names = (file.rfilename for file in info.siblings or ())
    return {name for name in names if any(fnmatch(name, pattern) for pattern in patterns)}
