"""The train and translate sections of a recipe."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from stk_train.config.section import AbsolutePath, Auto, Section
from stk_train.errors import UserError


def split_names(value: Any) -> Any:
    """The names in a string `value` such as "a,b" or "[a, b]", as a list. Any other value is left as it is."""
    if isinstance(value, str):
        return [name.strip(" '\"") for name in value.strip("[]").split(",") if name.strip()]
    return value


Names = Annotated[tuple[str, ...], BeforeValidator(split_names)]


class TrainConfig(Section):
    pairs: Literal["same", "classmates", "given"] = Field(
        "same", description="a text's partner: same, classmates (by data.label) or given (in columns)"
    )
    view: Literal["start", "parts"] = Field(
        "start", description="start: a text's first tokens; parts: its title or a span, against the rest"
    )
    loss: Literal["info_nce", "nt_xent"] = Field("info_nce", description="info_nce, or nt_xent, its symmetric form")
    topic_share: float = Field(
        0, ge=0, lt=1, description="most of a vector's squared length that the topic layer may take; 0: no such layer"
    )
    layers: Annotated[int, Field(ge=1)] | Literal["all"] = Field("all", description="how many top layers are trained")
    batch_size: int = Field(64, ge=2, description="pairs in a step, over all processes together")
    max_length: int = Field(32, ge=4, description="tokens of each text that are trained on")
    epochs: int = Field(1, ge=1, description="passes over the corpus")
    max_steps: Annotated[int, Field(ge=0)] | Auto | None = Field(
        None, description="exactly this many steps, in place of train.epochs; auto: 64 to 160, and 1 for mere titles"
    )
    evaluations: Annotated[int, Field(ge=1)] | Auto = Field(
        "auto", description="checkpoints scored after step 0; auto: up to 4, or 2 with a topic layer"
    )
    learning_rate: Annotated[float, Field(gt=0)] | Auto = Field(
        3e-5, description="AdamW's highest rate; it falls linearly to 0; auto: 3e-4, or half that in a brief run"
    )
    warmup: float = Field(0, ge=0, lt=1, description="share of the steps over which the rate first rises")
    dropout: float = Field(0.3, ge=0, lt=1, description="the noise that makes two views of a text differ")
    temperature: float = Field(0.05, gt=0, description="InfoNCE temperature")

    augment: Literal["none", "mask", "paraphrase", "both"] = Field(
        "none", description="how views are altered: none, mask, paraphrase, or both (one view of each kind)"
    )
    mask_rate: float = Field(0.15, gt=0, lt=1, description="share of the tokens that a masked view hides")
    paraphrases: Names = Field((), description="columns of paraphrases; none: made by back-translation")
    stop_words: Literal["keep", "remove"] = Field("keep", description="keep or remove, in the texts trained on")
    label_share: Annotated[float, Field(gt=0, le=1)] | Auto = Field(
        "auto", description="share of the labels that classmates use; auto: all of a partly filled column, else 0.1"
    )
    uda_weight: float = Field(0, ge=0, description="weight of UDA's term over all texts, beside classmates")
    anchor: str = Field("text", description="column of the first texts of given pairs")
    positive: str | None = Field(None, description="column of their partners")
    negative: str | None = Field(None, description="column of their hard negatives")
    repeat_rate: float = Field(0, ge=0, le=1, description="ESimCSE: most tokens repeated in one view, as a share")
    queue_size: int = Field(0, ge=0, le=65_536, description="ESimCSE: negatives kept from earlier steps")
    momentum: float = Field(0.995, ge=0, lt=1, description="ESimCSE: how slowly the queue's encoder follows")
    min_dropout: float | None = Field(
        None, ge=0, description="S-SimCSE: each step draws its rate between this and train.dropout"
    )
    position_rate: float = Field(0, ge=0, le=1, description="PSER: share of one view's tokens that trade positions")
    r_drop_weight: float = Field(0, ge=0, description="PSER: weight of the R-Drop term")

    @property
    def needs_topics(self) -> bool:
        """Whether training fits a topic layer, which needs a topic space."""
        return self.topic_share > 0

    @property
    def needs_paraphrases(self) -> bool:
        """Whether some view of a text is a paraphrase."""
        return self.augment in ("paraphrase", "both")

    @model_validator(mode="after")
    def check_combination(self) -> Self:
        """Refuses settings that do not fit together, and otherwise gives them back."""
        given, classmates, plain_loss = self.pairs == "given", self.pairs == "classmates", self.loss == "info_nce"
        faults = {
            "train.pairs=given needs train.positive=COLUMN": given and not self.positive,
            "train.positive and train.negative need train.pairs=given": not given and (self.positive or self.negative),
            "train.pairs=given needs train.loss=info_nce, train.queue_size=0, and train.augment=none or mask": (
                given and (not plain_loss or self.queue_size or self.needs_paraphrases)
            ),
            "train.view=parts needs train.pairs=same, train.stop_words=keep, and train.augment=none or mask": (
                self.view == "parts" and (self.pairs != "same" or self.stop_words != "keep" or self.needs_paraphrases)
            ),
            "train.topic_share needs train.pairs=same or given, and train.queue_size=0": (
                self.needs_topics and (classmates or self.queue_size)
            ),
            "train.label_share needs train.pairs=classmates": self.label_share != "auto" and not classmates,
            "train.uda_weight needs train.pairs=classmates, and train.augment=mask, paraphrase or both": (
                self.uda_weight and (not classmates or self.augment == "none")
            ),
            "train.paraphrases needs train.augment=paraphrase or both": self.paraphrases and not self.needs_paraphrases,
            "train.queue_size needs train.loss=info_nce": self.queue_size and not plain_loss,
            "train.min_dropout needs a higher train.dropout": (
                self.min_dropout is not None and self.min_dropout >= self.dropout
            ),
        }
        for rule, is_broken in faults.items():
            if is_broken:
                raise UserError(f"These settings do not fit together: {rule}.")
        return self


class TranslateConfig(Section):
    model: str = Field(
        "Helsinki-NLP/opus-mt-{source}-{target}", description="any sequence-to-sequence model, for back-translation"
    )
    prompt: str = Field(
        "{text}", pattern=r"\{text\}", description="the model's input; it may hold {source} and {target} too"
    )
    source: str = Field("auto", description="the corpus's language, as the model names it; auto: en or zh")
    languages: Names = Field((), description="one for each paraphrase; en+de goes through both; none: three common")
    batch_size: int = Field(32, ge=1, description="sentences translated at once")
    cache: AbsolutePath | None = Field(None, description="folder of finished translations; none: checkpoints")
