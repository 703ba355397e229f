"""The settings for naming topics with a language model."""

import re

from pydantic import Field

from stk_train.config.section import Section
from stk_train.errors import UserError

KEY_VARIABLE = "STK_NAMES_KEY"
# With no user name and no query, it holds no key that a log would show.
_ADDRESS = re.compile(r"https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?(?:/[^\s?#@]*)?")


class NamesConfig(Section):
    model: str | None = Field(None, description="a language model to name the topics; it is sent keywords and titles")
    url: str | None = Field(
        None, description=f"its OpenAI-compatible address, such as http://localhost:8080/v1; key: {KEY_VARIABLE}"
    )
    timeout: float = Field(60, gt=0, le=3600, description="seconds to wait for each name")


def check_names(config: NamesConfig) -> None:
    """Refuses a `config` that names only one of the model and the address, or an address that will not do."""
    if bool(config.model) != bool(config.url):
        raise UserError("Set both names.model and names.url, such as names.url=http://localhost:8080/v1.")
    if config.url and not _ADDRESS.fullmatch(config.url):
        raise UserError(
            f"names.url must be a plain address, such as http://localhost:8080/v1. Put any key in {KEY_VARIABLE}."
        )
