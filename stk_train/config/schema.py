"""Every setting, with its default and its line of help."""

import os
from typing import Annotated, Any, Literal

from pydantic import Field
lazy from joblib import cpu_count

from stk_train.config.hub import HubConfig
from stk_train.config.names import NamesConfig
from stk_train.config.section import AbsolutePath, Auto, Section
from stk_train.config.training import Names, TrainConfig, TranslateConfig
from stk_train.results import Criterion


class DataConfig(Section):
    path: AbsolutePath | None = Field(None, description="a file, folder, pattern or zip; none: the sample")
    dataset: str | None = Field(None, description="a dataset on the Hub, as ORG/NAME, in place of data.path")
    subset: str | None = Field(None, description="which of the dataset's configurations; none: its default")
    split: str | None = Field(None, description="which of the dataset's splits; none: all")
    text: Names = Field((), description="columns to join, such as name,claims; none: found by name")
    year: str | None = Field(None, description="column of the year or date; none: found by name")
    id: str | None = Field(None, description="column that identifies a record; none: found by name")
    family: str | None = Field(None, description="column that joins a patent family, or off; none: found by name")
    record: Literal["auto", "line", "file"] = Field("auto", description="one record of plain text: auto, line or file")
    label: str | None = Field(None, description="column of known classes; for scoring, and recipe=fcl trains on a few")
    encoding: str | None = Field(None, description="the files' encoding, such as gbk; none: recognised")
    embeddings: AbsolutePath | None = Field(None, description="a .npy file to score in place of a model (evaluate)")

    @property
    def is_given(self) -> bool:
        """Whether a path or a dataset is named."""
        return bool(self.path or self.dataset)


class ModelConfig(Section):
    name: str = Field(
        "auto",
        min_length=1,
        description="Hub name or folder; by language, auto: BERT, auto-small: MiniLM",
    )
    pooling: Literal["auto", "mean", "cls"] = Field("auto", description="mean or cls; auto: the model's own, else mean")
    max_length: Annotated[int, Field(ge=4)] | Auto = Field(
        "auto", description="tokens of each text that are embedded; auto: the model's own limit"
    )
    prompt: str = Field("auto", description="put before every text; auto: what the model asks for; none: nothing")
    max_unknown_share: float = Field(0.25, ge=0, le=1, description="refuse a model that cannot read this share")


class TopicsConfig(Section):
    neighbours: int = Field(30, ge=2, le=1000, description="links from each text in the topic space's graph")
    word_weight: float = Field(0.4, ge=0, lt=1, description="TF-IDF's share in the first graph, beside the embeddings")
    smoothing: float = Field(0.93, ge=0, lt=1, description="how much of a text's place comes from its neighbours")
    size: int = Field(20_000, ge=10, description="texts in the topic space; the rest join their neighbours' clusters")


class ClusterConfig(Section):
    space: Literal["map", "topics"] = Field("map", description="where the final clusters are found: map or topics")
    k: Annotated[int, Field(ge=2)] | Auto = Field("auto", description="number of clusters; auto: from the data")
    categories: AbsolutePath | None = Field(None, description="a table of your own topics: name, description, parent")
    max_k: int = Field(15, ge=3, description="largest k that auto considers")
    runs: int = Field(10, ge=2, description="seeds that each score is averaged over")
    perplexity: float = Field(30, ge=1, description="t-SNE perplexity; lowered for a small corpus")
    iterations: int = Field(300, gt=250, description="t-SNE iterations, the 250 exaggerated ones included")
    map_size: int = Field(10_000, ge=10, description="texts that t-SNE lays out; the rest go beside their neighbours")


class SelectConfig(Section):
    by: Criterion = Field(
        "word_silhouette",
        description="picks the checkpoint: word_silhouette, topic_silhouette, or the paper's map_silhouette",
    )
    sample_size: int = Field(1000, ge=10, description="texts in the fixed sample that checkpoints are scored on")


class ReportConfig(Section):
    by: Names = Field((), description="further columns to break the topics down by, such as inventor")
    language: Literal["auto", "en", "zh"] = Field(
        "auto", description="of the page, figures and headings: en, zh or auto"
    )


class RunConfig(Section):
    dir: AbsolutePath | None = Field(None, description="the run folder; none: checkpoints/RECIPE-CORPUS-HASH")
    save_minutes: float = Field(10, ge=0, description="longest time between two saves to resume from")


class HardwareConfig(Section):
    device: Literal["auto", "cpu", "cuda", "mps"] = Field(
        "auto", description="cpu, cuda or mps; auto: a GPU that works"
    )
    fast: bool = Field(True, description="false runs the stock model, with none of this package's kernels")
    precision: Literal["auto", "fp32", "bf16"] = Field(
        "auto", description="fp32 or bf16; auto: bf16 and int8 where they are fast"
    )
    threads: Annotated[int, Field(ge=1)] | Auto = Field("auto", description="for each process; auto: every core")
    activation_gb: Annotated[float, Field(ge=0)] | Auto = Field(
        "auto", description="activations kept in a step, the rest recomputed; auto: 4, or half of a GPU"
    )
    cuda_graphs: bool = Field(False, description="true replays a GPU's steps as CUDA graphs; not yet run on a GPU")

    def count_threads(self) -> int:
        """The threads for each process: as set, or else an equal share of this machine's cores.

        The launcher exports OMP_NUM_THREADS=1 unasked, so that variable is not consulted.
        """
        if self.threads != "auto":
            return self.threads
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
    translate: TranslateConfig = TranslateConfig()
    topics: TopicsConfig = TopicsConfig()
    cluster: ClusterConfig = ClusterConfig()
    select: SelectConfig = SelectConfig()
    report: ReportConfig = ReportConfig()
    names: NamesConfig = NamesConfig()
    run: RunConfig = RunConfig()
    hardware: HardwareConfig = HardwareConfig()
    wandb: WandbConfig = WandbConfig()
    hub: HubConfig = HubConfig()

    @property
    def needs_topics(self) -> bool:
        """Whether the run needs a topic space: to train, to cluster or to select a checkpoint."""
        return self.train.needs_topics or self.cluster.space == "topics" or self.select.by == "topic_silhouette"

    @property
    def groups_in_topic_space(self) -> bool:
        """Whether the checkpoints' grouping is judged in the topic space, and not by the texts' words."""
        return self.needs_topics and self.select.by != "word_silhouette"

    def defining_settings(self) -> dict[str, Any]:
        """The settings, by dotted key, that make this run the same run wherever it is resumed.

        The data's paths are left out, since files count by their content.
        """
        origin = ("data.path", "data.dataset", "data.subset", "data.split", "data.embeddings", "data.encoding")
        incidental = (
            "name",
            "run.",
            "hardware.",
            "wandb.",
            "hub.",
            "translate.cache",
            "translate.batch_size",
            *origin,
        )
        settings = flatten(self.model_dump(mode="json"))
        return {key: value for key, value in settings.items() if not key.startswith(incidental)}


def flatten(tree: dict[Any, Any], prefix: str = "") -> dict[str, Any]:
    """The values of the nested dict `tree` under dotted keys, each of which starts with `prefix`."""
    flat = {}
    for key, value in tree.items():
        flat.update(flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value})
    return flat


def describe_keys(section: type[Section] = Recipe, prefix: str = "") -> dict[str, str]:
    """The line of help, with the default, for each dotted key of `section`. Its own keys start with `prefix`."""
    described = {}
    for name, field in section.model_fields.items():
        if isinstance(field.default, Section):
            described.update(describe_keys(type(field.default), f"{name}."))
        else:
            default = "none" if field.default in (None, ()) else "required" if field.is_required() else field.default
            default = ",".join(default) if isinstance(default, tuple) else default
            described[prefix + name] = f"{field.description} [{default}]"
    return described
