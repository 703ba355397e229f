"""One coloured map for each combination of reduction and clusterer. No title holds user text, so any font will do."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

from stk_train.report.colours import choose_colours
from stk_train.report.figures import save_figure

Panel = tuple[str, np.ndarray, np.ndarray]
"""A title, points, and their clusters, with -1 for an outlier."""

_INCHES = 3
_OUTLIER_COLOUR = "0.85"


def draw_grid(path: Path, rows: Sequence[Sequence[Panel]]) -> None:
    """Draws the `rows` of panels as one picture to `path`. Points in over two dimensions are projected by PCA."""
    figure = Figure(figsize=(_INCHES * len(rows[0]), _INCHES * len(rows)), layout="constrained")
    places = figure.subplots(len(rows), len(rows[0]), squeeze=False).flat
    for axes, (title, points, clusters) in zip(places, (panel for row in rows for panel in row), strict=True):
        if points.shape[1] > 2:
            points = PCA(2, random_state=0).fit_transform(points)
            axes.set_xlabel("drawn by PCA", fontsize=8)
        colours = to_rgba_array([*choose_colours(points, clusters, clusters.max() + 1), _OUTLIER_COLOUR])[clusters]
        axes.scatter(*points.T, s=float(np.clip(6000 / len(points), 1, 12)), c=colours, linewidths=0)
        axes.set_title(title, fontsize=9)
        axes.set(xticks=[], yticks=[])
    save_figure(figure, path, dpi=110)
