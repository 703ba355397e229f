"""The map and the curves. They hold no user text, so they need no particular font, and wandb may have them."""

from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stk_train.atomic import replacing
from stk_train.report.colours import choose_colours, find_middle
from stk_train.report.language import tr
from stk_train.report.verdicts import CRITERIA
from stk_train.results import NONE, Elbow, KCurve, Result, Scores

# More dots than this make an SVG too heavy to open, so they become one picture inside it.
_MAX_VECTOR_DOTS = 10_000
# Both are shares of the map's width.
_SMALL_REACH, _LABEL_GAP = 0.03, 0.022


def draw_map(
    path: Path, points: np.ndarray, clusters: np.ndarray, scores: Scores, own_silhouette: float | None = None
) -> None:
    """Draws `points` in their `clusters` to `path`, under the protocol's `scores` and their `own_silhouette`."""
    figure = Figure(figsize=(7, 5.6), layout="constrained")
    axes = figure.subplots()
    scatter_clusters(axes, points, clusters)
    own = "" if own_silhouette is None else f"; these clusters' silhouette on the embeddings is {own_silhouette:.3f}"
    axes.set_title(
        f"t-SNE map of {np.count_nonzero(clusters != NONE):,} texts{own}\n"
        f"the paper's score, KMeans on the map: {scores.map.silhouette}, noise floor {scores.map.floor}\n"
        f"KMeans on the embeddings: {scores.embeddings.silhouette}, noise floor {scores.embeddings.floor}",
        fontsize=10,
    )
    save_figure(figure, path)


def draw_curve(path: Path, curve: Elbow | KCurve, k: int) -> None:
    """Draws the `curve` that suggests a number of clusters to `path`, and marks the `k` that was used."""
    save_figure(plot_curve(curve, k), path)


def scatter_clusters(axes: Axes, points: np.ndarray, clusters: np.ndarray) -> None:
    """Draws `points` of the shape (texts, 2) on `axes`, with a colour and a number for each of their `clusters`."""
    size, numbers = float(np.clip(30_000 / len(points), 1, 24)) ** 0.5, np.setdiff1d(clusters, [NONE])
    dots = {"markersize": size, "markeredgewidth": 0, "alpha": 0.8, "rasterized": len(points) > _MAX_VECTOR_DOTS}
    badge = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": "0.6", "linewidth": 0.6, "alpha": 0.9}
    font_size = 10 if len(numbers) <= 20 else 7
    colours, span = choose_colours(points, clusters, clusters.max() + 1), np.ptp(points, axis=0).max()
    for cluster in numbers:
        members = points[clusters == cluster]
        axes.plot(*members.T, "o", color=colours[cluster], **dots)
        x, y = find_middle(members)
        # A label would hide a small cluster, so it stands just above it.
        if (reach := np.quantile(np.linalg.norm(members - (x, y), axis=1), 0.8)) < _SMALL_REACH * span:
            y += reach + _LABEL_GAP * span
        axes.text(x, y, str(cluster), ha="center", va="center", fontweight="bold", fontsize=font_size, bbox=badge)
    axes.set(xticks=[], yticks=[])
    axes.set_aspect("equal", adjustable="datalim")


def plot_curve(curve: Elbow | KCurve, k: int) -> Figure:
    """A figure of the `curve` over the numbers of clusters, which marks its suggestion and the `k` that was used."""
    figure, axes = _start_chart(tr("number of clusters, k"))
    if isinstance(curve, Elbow):
        axes.plot(range(1, len(curve.inertia) + 1), curve.inertia, marker="o", markersize=4)
        axes.set_ylabel(tr("sum of squared distances to the centres"))
        axes.set_title(tr("Elbow curve of KMeans on the untuned embeddings"), fontsize=10)
    else:
        axes.plot(curve.counts, curve.scores, marker="o", markersize=4)
        axes.set_ylabel(tr("fit: variance explained, stability, fewness"))
        axes.set_title(tr("KMeans in the topic space"), fontsize=10)
        for index, other in enumerate(curve.runners_up):
            label = None if index else tr(t"runners-up: {', '.join(map(str, curve.runners_up))}")
            axes.axvline(other, color="0.6", linestyle=":", label=label)
    axes.axvline(curve.k, color="tab:red", linestyle="--", label=tr(t"suggested: k = {curve.k}"))
    if k != curve.k:
        axes.axvline(k, color="tab:green", label=tr(t"used: k = {k}"))
    axes.legend()
    return figure


def plot_loss(losses: dict[int, float], winner: int) -> Figure:
    """A figure of the training `losses` by step, which marks the chosen step `winner`."""
    figure, axes = _start_chart(tr("training step"))
    axes.plot(list(losses), list(losses.values()), linewidth=1, marker="o" if len(losses) < 20 else "", markersize=4)
    axes.set_ylabel(tr("training loss"))
    _mark_winner(axes, winner)
    return figure


def plot_criterion(result: Result) -> Figure:
    """A figure of the selection criterion at each checkpoint of `result`, which marks the chosen and failed steps."""
    figure, axes = _start_chart(tr("training step"))
    scored = {one.step: one.scores for one in result.checkpoints if one.scores}
    lines = {tr("mean ± spread over seeds"): [one.get_criterion(result.selected_by) for one in scored.values()]}
    if result.selected_by == "map_silhouette":
        lines[tr("noise floor")] = [one.map.floor for one in scored.values()]
    for (label, spreads), colour in zip(lines.items(), ("tab:blue", "0.6"), strict=False):
        means, errors = [one.mean for one in spreads], [one.std for one in spreads]
        axes.errorbar(list(scored), means, errors, color=colour, marker="o", markersize=4, capsize=3, label=label)
    for failed in (one.step for one in result.checkpoints if one.failure):
        axes.axvline(failed, color="0.3", linestyle=":", label=tr(t"step {failed} failed"))
    axes.set_ylabel(tr(CRITERIA[result.selected_by]))
    _mark_winner(axes, result.selected_step)
    return figure


def save_figure(figure: Figure, path: Path, dpi: int = 130) -> None:
    """Writes `figure` to `path`, in the format that its suffix names."""
    # With no date and no random ids, the same run writes the same bytes.
    with replacing(path) as partial, rc_context({"svg.hashsalt": "stk", "svg.fonttype": "path"}):
        figure.savefig(partial, dpi=dpi, metadata={"Date": None})


def _start_chart(across: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5, 3.5), layout="constrained")
    axes = figure.subplots()
    axes.set_xlabel(across)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _mark_winner(axes: Axes, step: int) -> None:
    axes.axvline(
        step, color="tab:red", linestyle="--", label=tr(t"chosen: step {step}") + ("" if step else tr(" (untuned)"))
    )
    axes.legend()
