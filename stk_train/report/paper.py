"""figures/: the map and the trends with the clusters' names, and the curves, as PNG and SVG for a paper."""

import re
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from stk_train.console import say
from stk_train.report.figures import (
    plot_criterion,
    plot_curve,
    plot_loss,
    save_figure,
    scatter_clusters,
)
from stk_train.report.finished_run import FinishedRun, shorten
from stk_train.report.fonts import fit_names
from stk_train.report.language import get_catalogue, speaking, tr
from stk_train.report.trends import Trends, count_incomplete

_DPI = 300
_WIDTH = 7.2
# What fits on a page.
_MAX_NAMED, _MAX_TRENDS, _NAME_CHARACTERS = 60, 40, 52
_MAX_HOLDERS, _HOLDER_CHARACTERS = 15, 24


def write_figures(finished: FinishedRun) -> None:
    """Writes each figure of the `finished` run to figures/ in its folder, as PNG and as SVG."""
    for name, figure in plot_figures(finished).items():
        save_figure(figure, finished.store.folder / f"figures/{name}.png", _DPI)
        # The layout is settled, and working it out takes as long as drawing.
        figure.set_layout_engine("none")
        save_figure(figure, finished.store.folder / f"figures/{name}.svg", _DPI)


def plot_figures(finished: FinishedRun) -> dict[str, Figure]:
    """The figures of the `finished` run by name: map and elbow, and any of trends, applicants, loss and criterion."""
    with speaking(finished.language):
        own_words, families = fit_names([re.sub(r"\s", "", "".join(get_catalogue().values()))])
    # With no font for them, the figures' own words stay English.
    with speaking(finished.language if own_words[0] else "en"), rc_context({"font.family": families}):
        return _plot_all(finished)


def _plot_all(finished: FinishedRun) -> dict[str, Figure]:
    largest = sorted(finished.tree.clusters, key=lambda one: -one.size)[:_MAX_NAMED]
    result, named = finished.result, sorted(largest, key=lambda one: one.number)
    names, families = fit_names([shorten(one.name, _NAME_CHARACTERS) for one in named])
    if None in names:
        say(
            "No font here has the letters of some clusters' names, so figures/ gives their numbers. For Chinese, "
            f"install Noto Sans CJK (fonts-noto-cjk), then: stk report run.dir={finished.store.folder.root}"
        )
    labels = {
        one.number: f"{one.number}  {name}" if name and name != f"Cluster {one.number}" else f"Cluster {one.number}"
        for one, name in zip(named, names, strict=True)
    }
    figures = {"map": _plot_map(finished, labels, families), "elbow": plot_curve(result.curve, result.k)}
    rows = {number: labels[number] for number in sorted(one.number for one in largest[:_MAX_TRENDS])}
    if finished.trends:
        figures["trends"] = _plot_trends(finished, finished.trends, rows, families)
    if finished.holders is not None:
        figures["applicants"] = _plot_holders(finished.holders, rows, families)
    if result.tuning != "not_trained":
        figures["loss"] = plot_loss(finished.store.read_losses(), result.selected_step)
        figures["criterion"] = plot_criterion(result)
    return figures


def _plot_map(finished: FinishedRun, labels: dict[int, str], families: list[str]) -> Figure:
    figure = Figure(figsize=(_WIDTH, 5.6 + 0.075 * len(labels)), layout="constrained")
    axes = figure.subplots()
    scatter_clusters(axes, finished.points, finished.tree.cluster_labels)
    axes.set_axis_off()
    legend = figure.legend(
        [Line2D([], [], marker="o", linestyle="", color=finished.colours[one]) for one in labels],
        [f"{labels[one.number]} ({one.size:,})" for one in finished.tree.clusters if one.number in labels],
        title=_note_largest(len(labels), len(finished.tree.clusters)),
        loc="outside lower center",
        ncols=2,
        frameon=False,
        prop={"family": families, "size": 7},
        handletextpad=0.2,
        columnspacing=0.8,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _plot_trends(finished: FinishedRun, trends: Trends, labels: dict[int, str], families: list[str]) -> Figure:
    counts = trends.counts[numbers := np.array(list(labels))]
    figure = Figure(figsize=(_WIDTH, 1.2 + 0.22 * len(labels)), layout="constrained")
    axes = figure.subplots()
    rows, columns = counts.nonzero()
    scale = 200 / counts.max(initial=1)
    axes.scatter(
        columns,
        rows,
        s=scale * counts[rows, columns],
        c=np.array(finished.colours)[numbers[rows]].tolist(),
        linewidths=0,
        alpha=0.75,
    )
    axes.set_yticks(range(len(labels)), labels.values(), fontfamily=families, fontsize=7, parse_math=False)
    ticks = range(0, len(trends.years), 1 + len(trends.years) // 9)
    axes.set_xticks(ticks, [trends.years[tick] for tick in ticks], fontsize=8)
    margin = 0.5 + len(trends.years) / 40
    axes.set(xlim=(-margin, len(trends.years) - 1 + margin), ylim=(len(labels) - 0.3, -0.7))
    axes.set_title(_note_largest(len(labels), len(finished.tree.clusters)), fontsize=9)
    incomplete = len(trends.years) - count_incomplete(finished.result.corpus) - 0.5
    shade = axes.axvspan(incomplete, axes.get_xlim()[1], color="0.93", zorder=0)
    axes.spines[["top", "right"]].set_visible(False)
    examples = [int(one) for one in MaxNLocator(4, integer=True).tick_values(0, counts.max(initial=1))[1:-1]] or [1]
    handles = [axes.scatter([], [], s=scale * one, color="0.6", linewidths=0) for one in examples]
    texts = [f"{one:,}" for one in examples]
    style = {"ncols": 5, "frameon": False, "fontsize": 8, "title_fontsize": 8}
    figure.legend(
        [*handles, shade],
        [*texts, tr("incomplete")],
        title=tr("families in a year"),
        loc="outside lower right",
        **style,
    )
    return figure


def _plot_holders(crossed: pd.DataFrame, labels: dict[int, str], families: list[str]) -> Figure:
    counts = crossed.iloc[:_MAX_HOLDERS][list(labels)].to_numpy().T
    names, fonts = fit_names([shorten(one, _HOLDER_CHARACTERS) for one in crossed.index[:_MAX_HOLDERS]])
    figure = Figure(figsize=(_WIDTH, 2.2 + 0.22 * len(labels)), layout="constrained")
    axes = figure.subplots()
    axes.pcolormesh(np.sqrt(counts), cmap="Blues", vmin=0, vmax=1.7 * counts.max(initial=1) ** 0.5, edgecolors="white")
    for row, column in zip(*counts.nonzero(), strict=True):
        axes.text(column + 0.5, row + 0.5, counts[row, column], ha="center", va="center", fontsize=6, in_layout=False)
    style: dict[str, Any] = {"fontsize": 7, "parse_math": False}
    axes.set_yticks(np.arange(len(labels)) + 0.5, labels.values(), fontfamily=families, **style)
    ranked = [name or f"Number {rank}" for rank, name in enumerate(names, 1)]
    axes.set_xticks(
        np.arange(len(names)) + 0.5, ranked, fontfamily=fonts, rotation=50, ha="right", rotation_mode="anchor", **style
    )
    axes.invert_yaxis()
    axes.set_title(tr(t"Families of the {len(names)} largest {tr(str(crossed.index.name))}s"), fontsize=9)
    axes.spines[:].set_visible(False)
    return figure


def _note_largest(shown: int, total: int) -> str:
    return tr(t"The {shown} largest of {total} clusters") if shown < total else ""
