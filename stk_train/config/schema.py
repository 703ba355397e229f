"""Every setting, with its default and its line of help."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

Auto = Literal["auto"]
AbsolutePath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class DataConfig(Section):
    path: AbsolutePath | None = Field(None, description="a file, folder, pattern or zip; none: the sample")
    dataset: str | None = Field(None, description="a dataset on the Hub, as ORG/NAME, in place of data.path")
    subset: str | None = Field(None, description="which of the dataset's configurations; none: its default")
    split: str | None = Field(None, description="which of the dataset's splits; none: all")
    text: tuple[str, ...] = Field((), description="columns to join, such as name,claims; none: found by name")
    label: str | None = Field(None, description="column of known classes; used for scoring only")
    encoding: str | None = Field(None, description="the files' encoding, such as gbk; none: recognised")
    embeddings: AbsolutePath | None = Field(None, description="a .npy file to score in place of a model (evaluate)")

    @field_validator("text", mode="before")
    @classmethod
    def split_names(cls, value: Any) -> Any:
        if isinstance(value, str):
            return [name.strip(" '\"") for name in value.strip("[]").split(",") if name.strip()]
        return value

    @property
    def is_given(self) -> bool:
        return bool(self.path or self.dataset)


class ModelConfig(Section):
    name: str = Field("auto", min_length=1, description="Hub name or folder; auto: BERT in the corpus's language")
    pooling: Literal["auto", "mean", "cls"] = Field("auto", description="mean or cls; auto: the model's own, else mean")
    max_length: Annotated[int, Field(ge=4)] | Auto = Field(
        "auto", description="tokens of each text that are embedded; auto: the model's own limit"
    )
    max_unknown_share: float = Field(0.25, ge=0, le=1, description="refuse a model that cannot read this share")


class TrainConfig(Section):
    batch_size: int = Field(64, ge=2, description="texts in a step, over all processes together")
    max_length: int = Field(32, ge=4, description="tokens of each text that are trained on")
    epochs: int = Field(1, ge=1, description="passes over the corpus")
    max_steps: int | None = Field(None, ge=0, description="train exactly this many steps, in place of train.epochs")
    evaluations: Annotated[int, Field(ge=1)] | Auto = Field(
        "auto", description="checkpoints scored after step 0; auto: 4, or fewer in a run of under 16 steps"
    )
    learning_rate: float = Field(3e-5, gt=0, description="AdamW's rate at the start; it falls linearly to 0")
    dropout: float = Field(0.3, ge=0, lt=1, description="the noise that makes two views of a text differ")
    temperature: float = Field(0.05, gt=0, description="InfoNCE temperature")


class ClusterConfig(Section):
    k: Annotated[int, Field(ge=2)] | Auto = Field("auto", description="number of clusters; auto: by the elbow")
    max_k: int = Field(15, ge=3, description="largest k on the elbow curve")
    runs: int = Field(10, ge=2, description="seeds that each score is averaged over")
    perplexity: float = Field(30, ge=1, description="t-SNE perplexity; lowered for a small corpus")
    iterations: int = Field(300, gt=250, description="t-SNE iterations, the 250 exaggerated ones included")
    map_size: int = Field(10_000, ge=10, description="texts that t-SNE lays out; the rest go beside their neighbours")


class SelectConfig(Section):
    by: Literal["map_silhouette"] = Field("map_silhouette", description="the score that picks the checkpoint")
    sample_size: int = Field(1000, ge=10, description="texts in the fixed sample that checkpoints are scored on")


class RunConfig(Section):
    dir: AbsolutePath | None = Field(None, description="the run folder; none: checkpoints/RECIPE-CORPUS-HASH")
    save_minutes: float = Field(10, ge=0, description="longest time between two saves to resume from")


class HardwareConfig(Section):
    precision: Literal["auto", "fp32", "bf16"] = Field("auto", description="fp32 or bf16; auto: bf16 where it is fast")
    threads: Annotated[int, Field(ge=1)] | Auto = Field("auto", description="for each process; auto: every core")
    activation_gb: Annotated[float, Field(ge=0)] | Auto = Field(
        "auto", description="activations kept in a step, the rest recomputed; auto: 4, or half of a GPU"
    )

    def count_threads(self) -> int:
        """The launcher exports OMP_NUM_THREADS=1 unasked, so that variable is not consulted."""
        if self.threads != "auto":
            return self.threads
        from joblib import cpu_count

        return max(1, cpu_count() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))


class WandbConfig(Section):
    mode: Literal["offline", "online", "disabled"] | None = Field(
        None, description="offline, online or disabled; none: WANDB_MODE, else offline"
    )
    project: str = Field("stk_train", pattern=r"^[^/\\#?%:]{1,128}$", description="the wandb project")


class Recipe(Section):
    name: str = Field("evaluate", pattern=r"^[^/\\]+$", description="names the run folder; a recipe's file name")
    seed: int = Field(0, ge=0, lt=2**32, description="fixes the batches, dropout, samples and maps")
    data: DataConfig = DataConfig()
    model: ModelConfig = ModelConfig()
    train: TrainConfig = TrainConfig()
    cluster: ClusterConfig = ClusterConfig()
    select: SelectConfig = SelectConfig()
    run: RunConfig = RunConfig()
    hardware: HardwareConfig = HardwareConfig()
    wandb: WandbConfig = WandbConfig()

    def defining_settings(self) -> dict[str, Any]:
        """What makes this run the same run wherever it is resumed. Files count by their content, not their path."""
        origin = ("data.path", "data.dataset", "data.subset", "data.split", "data.embeddings", "data.encoding")
        incidental = ("name", "run.", "hardware.", "wandb.", *origin)
        settings = flatten(self.model_dump(mode="json"))
        return {key: value for key, value in settings.items() if not key.startswith(incidental)}


def flatten(tree: dict[Any, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for key, value in tree.items():
        flat.update(flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value})
    return flat


def describe_keys(section: type[Section] = Recipe, prefix: str = "") -> dict[str, str]:
    described = {}
    for name, field in section.model_fields.items():
        if isinstance(field.default, Section):
            described.update(describe_keys(type(field.default), f"{name}."))
        else:
            default = "none" if field.default in (None, ()) else "required" if field.is_required() else field.default
            described[prefix + name] = f"{field.description} [{default}]"
    return described
