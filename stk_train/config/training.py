"""The train section of a recipe."""

from typing import Annotated, Literal

from pydantic import Field

from stk_train.config.section import Auto, Section


class TrainConfig(Section):
    pairs: Literal["same", "neighbours"] = Field("same", description="a text's partner: same, or one of its neighbours")
    view: Literal["start", "scattered"] = Field("start", description="which tokens are trained on: start or scattered")
    loss: Literal["info_nce", "soft_info_nce"] = Field(
        "info_nce", description="info_nce, or soft_info_nce, whose targets come from the topic space"
    )
    layers: Annotated[int, Field(ge=1)] | Literal["all"] = Field("all", description="how many top layers are trained")
    batch_size: int = Field(64, ge=2, description="pairs in a step, over all processes together")
    max_length: int = Field(32, ge=4, description="tokens of each text that are trained on")
    epochs: int = Field(1, ge=1, description="passes over the corpus")
    max_steps: int | None = Field(None, ge=0, description="train exactly this many steps, in place of train.epochs")
    evaluations: Annotated[int, Field(ge=1)] | Auto = Field(
        "auto", description="checkpoints scored after step 0; auto: 4, or fewer in a run of under 16 steps"
    )
    learning_rate: float = Field(3e-5, gt=0, description="AdamW's highest rate; it falls linearly to 0")
    warmup: float = Field(0, ge=0, lt=1, description="share of the steps over which the rate first rises")
    dropout: float = Field(0.3, ge=0, lt=1, description="the noise that makes two views of a text differ")
    temperature: float = Field(0.05, gt=0, description="InfoNCE temperature")

    @property
    def needs_topics(self) -> bool:
        return self.pairs == "neighbours" or self.loss == "soft_info_nce"
