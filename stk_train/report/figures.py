"""The map and the curve for k. They hold no user text, so they need no particular font."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stk_train.results import Elbow, KCurve, Scores
from stk_train.runs import replacing

_TAB20 = colormaps["tab20"](np.arange(20))
_COLOURS = np.concatenate([_TAB20[::2], _TAB20[1::2]])


def draw_map(path: Path, points: np.ndarray, clusters: np.ndarray, scores: Scores) -> None:
    figure = Figure(figsize=(7, 5.6), layout="constrained")
    axes = figure.subplots()
    area = float(np.clip(30_000 / len(points), 1, 24))
    axes.scatter(points[:, 0], points[:, 1], s=area, c=_COLOURS[clusters % len(_COLOURS)], linewidths=0, alpha=0.8)
    badge = {"boxstyle": "round", "facecolor": "white", "edgecolor": "0.6", "alpha": 0.9}
    for cluster in np.unique(clusters):
        x, y = np.median(points[clusters == cluster], axis=0)
        axes.text(x, y, str(cluster), ha="center", va="center", fontweight="bold", bbox=badge)
    axes.set_title(
        f"t-SNE map of {len(points):,} texts\n"
        f"silhouette on the map {scores.map.silhouette}, noise floor {scores.map.floor}\n"
        f"on the embeddings {scores.embeddings.silhouette}, noise floor {scores.embeddings.floor}",
        fontsize=10,
    )
    axes.set(xticks=[], yticks=[])
    axes.set_aspect("equal", adjustable="datalim")
    _save(figure, path)


def draw_curve(path: Path, curve: Elbow | KCurve, k: int) -> None:
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    if isinstance(curve, Elbow):
        axes.plot(range(1, len(curve.inertia) + 1), curve.inertia, marker="o")
        axes.set_ylabel("sum of squared distances to the centres")
        axes.set_title("Elbow curve of KMeans on the embeddings, before any training", fontsize=10)
    else:
        axes.plot(curve.counts, curve.silhouettes, marker="o")
        axes.set_ylabel("silhouette")
        axes.set_title("KMeans in the topic space", fontsize=10)
        for index, other in enumerate(curve.runners_up):
            label = None if index else f"runners-up: {', '.join(map(str, curve.runners_up))}"
            axes.axvline(other, color="0.6", linestyle=":", label=label)
    axes.axvline(curve.k, color="tab:red", linestyle="--", label=f"suggested: k = {curve.k}")
    if k != curve.k:
        axes.axvline(k, color="tab:green", label=f"used: k = {k}")
    axes.set_xlabel("number of clusters, k")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as partial:
        figure.savefig(partial, dpi=130)
