"""The values that the parts hand to each other, and that result.json holds."""

from math import hypot
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

FORMAT = 2
NONE = -1
"""In an array of distinct texts, clusters or classes, the entry of whatever has none."""

Tuning = Literal["helped", "within_spread", "did_not_help", "not_trained"]
Criterion = Literal["word_silhouette", "topic_silhouette", "map_silhouette"]
Task = Literal["grouping", "search"]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class FileCounts(Value):
    """Of one file, or of one sheet or split."""

    file: str
    format: str
    encoding: str | None
    columns: tuple[str, ...]
    records: int
    empty: int
    duplicates: int
    titles_only: int
    with_title: int = 0
    with_abstract: int = 0
    with_year: int = 0
    fields: dict[str, tuple[str, ...]] = {}
    """The columns that gave the title, keywords, abstract, year and id."""
    guessed: tuple[str, ...] = ()
    """The fields whose column has no known name, and was told by its values."""
    skipped: dict[str, int] = {}
    """How many rows or lines were no records, for each reason."""
    encoding_sample: str = Field("", exclude=True)
    """Words to check the encoding by. They are the user's text, so they are printed and not saved."""


class CorpusCounts(Value):
    file: str
    encoding: str | None
    columns: tuple[str, ...]
    records: int
    empty: int
    duplicates: int
    distinct: int
    equations: int
    titles_only: int = 0
    """Records that have text, but no abstract."""
    distinct_abstracts: int = 0
    families: int | None = None
    """How many are left when each patent family, or group of near-copies, counts once."""
    family_columns: tuple[str, ...] = ()
    listed_families: int | None = None
    """By those columns alone. Texts that repeat each other join some of them."""
    long_texts: int = 0
    """Records that are read by pieces from all over them."""
    with_shared_passages: int = 0
    passage_samples: tuple[str, ...] = Field((), exclude=True)
    """How the commonest of those passages begin. They are the user's text, so they are printed and not saved."""
    files: tuple[FileCounts, ...] = ()
    skipped: tuple[str, ...] = ()
    """Each file or sheet that was left out, with the reason."""


class Coverage(Value):
    max_length: int
    cut_share: float
    train_length: int
    train_cut_share: float
    unknown_share: float


class Spread(Value):
    """A score's mean and standard deviation over seeds."""

    mean: float
    std: float

    def __sub__(self, other: Spread) -> Spread:
        return Spread(mean=self.mean - other.mean, std=hypot(self.std, other.std))

    def __str__(self) -> str:
        return f"{self.mean:.3f} ± {self.std:.3f}"


class SpaceScores(Value):
    """KMeans in one space: the 2-D map, or the embeddings."""

    silhouette: Spread
    floor: Spread
    agreement: dict[str, Spread]
    """Accuracy, NMI, AMI and ARI against the labels; empty without labels."""
    texts: int | None = None

    @property
    def margin(self) -> Spread:
        """How far the silhouette lies above its floor."""
        return self.silhouette - self.floor


class Scores(Value):
    texts: int
    k: int
    perplexity: float
    map: SpaceScores
    embeddings: SpaceScores
    topic_silhouette: Spread | None = None
    """Of the embeddings' clusters, measured on the held-back texts in the untuned model's topic space."""
    word_silhouette: Spread | None = None
    """Of the map's and the embeddings' clusters, measured on the held-back texts by the words that they share."""
    search: float | None = None
    """The share of the held-back texts whose title, or first part, finds their own rest first."""

    def get_criterion(self, name: Criterion) -> Spread:
        """The score that `select.by=name` picks a checkpoint by. The run must have measured it."""
        return self.map.silhouette if name == "map_silhouette" else getattr(self, name)


class Change(Value):
    """One score of the base model and of a tuned one, on the same held-back texts."""

    base: float
    tuned: float
    low: float
    high: float
    """The ends of the 95% interval for the tuned score less the base's."""
    verdict: Literal["better", "no clear difference", "worse"]


class Comparison(Value):
    """The best trained checkpoint against the base model."""

    step: int
    texts: int
    grouping: Change
    search: Change

    def list_tasks(self, verdict: str) -> tuple[Task, ...]:
        """The tasks at which the checkpoint has this verdict, such as "better"."""
        changes: dict[Task, Change] = {"grouping": self.grouping, "search": self.search}
        return tuple(task for task, change in changes.items() if change.verdict == verdict)


class Checkpoint(Value):
    step: int
    scores: Scores | None = None
    failure: str | None = None
    topic_share: float | None = None
    """The share of a vector's squared length that the topic layer takes, where there is one."""


class Elbow(Value):
    inertia: tuple[float, ...]
    """For k = 1, 2, 3 and so on."""
    k: int

    @property
    def is_sharp(self) -> bool:
        """Whether the inertia falls more than twice as far on the way to k as just after it.

        On a smooth curve, the elbow says more about the range of k that was tried than about the data.
        """
        if self.k == len(self.inertia):
            return False
        before, at, after = self.inertia[self.k - 2 : self.k + 1]
        return before - at > 2 * (at - after)


class KCurve(Value):
    """How well each number of clusters that was tried fits the topic space."""

    counts: tuple[int, ...]
    scores: tuple[float, ...]
    k: int
    runners_up: tuple[int, ...]


class CutCheck(Value):
    """The test for structure, repeated at a k that the run's own test did not have."""

    k: int
    untuned: SpaceScores
    shuffled_margin: float | None
    structure_found: bool


class Result(Value):
    format: int = FORMAT
    model: str | None
    selected_step: int
    best_trained_step: int | None
    k: int
    silhouette: float
    noise_silhouette: float
    structure_found: bool
    weak_encoder: bool = False
    """The structure was found in the texts' words, and not in the untuned embeddings."""
    finer_structure: bool = False
    """It was found only at twice the first checkpoint's k."""
    tuning: Tuning
    helped_at: tuple[Task, ...] = ()
    comparison: Comparison | None = None
    selected_by: Criterion
    final: Scores
    checkpoints: tuple[Checkpoint, ...]
    cluster_sizes: tuple[int, ...]
    """In the order of the clusters' ids, less the retired ones."""
    agreement: dict[str, float]
    """Of clusters.csv with the labels; empty without labels."""
    curve: Elbow | KCurve
    shuffled_margin: float | None
    """How far the untuned silhouette on the embeddings lies above its floor once the words are shuffled."""
    corpus: CorpusCounts
    coverage: Coverage | None
    cluster_stability: tuple[float | None, ...] = ()
    """For each cluster, its mean Jaccard overlap with its best match under other seeds. None if a user made it."""
    cluster_silhouette: float | None = None
    """Of the clusters in clusters.csv, on the embeddings."""
    levels: tuple[int, ...]
    """The number of topics at each level of the tree, broad to fine. One of them is k."""
    cut_check: CutCheck | None = None
    edited: bool = False
    """The topics are not simply a cut of the data: edits, an update or the user's categories shaped them."""
    reclustered: bool = False
    """The clusters were made again from a finished run, whose checkpoints and verdict on tuning stand."""
