"""The hub section of a recipe. No key of it changes what a run computes."""

from typing import Literal

from pydantic import Field

from stk_train.config.section import Section


class HubConfig(Section):
    repo: str | None = Field(
        None, pattern=r"^[\w.-]+/[\w.-]+$", description="upload the model to ORG/NAME; none: don't"
    )
    private: bool = Field(True, description="false makes a new repository public, and allows one that is")
    checkpoint: Literal["auto", "best", "best_trained"] = Field(
        "auto", description="best or best_trained; auto: best, if it is a trained one"
    )
    license: str | None = Field(
        None, pattern=r"^[a-z0-9][a-z0-9.-]*$", description="a Hub licence id, such as mit; none: the base model's"
    )
    replace: bool = Field(False, description="true allows a repository that holds a model from another source")
    dry_run: bool = Field(False, description="true lists the files and prints the card, and uploads nothing")
