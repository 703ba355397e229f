"""The settings of `stk fetch`."""

import re
from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from stk_train.config.section import AbsolutePath, Section

KEY_VARIABLE = "OPENALEX_API_KEY"


class FetchConfig(Section):
    query: str = Field(pattern=r"\w", description="words to search for; AND, OR, NOT and quotes work")
    out: AbsolutePath | None = Field(None, description="the .jsonl file to write; none: named after the query")
    years: str | None = Field(
        None, pattern=r"^(\d{4}|\d{4}-|-\d{4}|\d{4}-\d{4})$", description="such as 2020, 2015-2024, 2015- or -1999"
    )
    language: str | None = Field(
        None, pattern=r"^[A-Za-z]{2}(,[A-Za-z]{2})*$", description="two-letter codes, such as en or zh,en"
    )
    limit: int = Field(5000, ge=1, le=1_000_000, description="most records to fetch, the most relevant first")
    within: Literal["anywhere", "abstract"] = Field(
        "anywhere", description="anywhere, full text included; or abstract, with the title"
    )
    url: str = Field("https://api.openalex.org", pattern=r"^https?://[^\s?#]+$", description="the API, or a mirror")

    @field_validator("years")
    @classmethod
    def check_order(cls, years: str | None) -> str | None:
        """Gives `years` back, unless it is a range whose later year comes first."""
        if years and len(years) == len("2015-2024") and years[:4] > years[5:]:
            raise ValueError("the earlier year comes first")
        return years

    @property
    def target(self) -> Path:
        """The file to write: `out`, or else a .jsonl file that is named after the query."""
        return self.out or Path("-".join(re.findall(r"\w+", self.query.lower()))[:60] + ".jsonl")
