"""A cell for each test, where there are no positions to draw it at."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..core.typing import Array
from .style import MAX_PANELS, given_axes, literal, mark
from .verdicts import COLOURED, COLUMN, FONT, PAGE, ColourScale, Drawing, opacity

MAX_LABELS = 60
CELL = 0.13  # inches, which a label needs


def lay_out_matrices(table: pd.DataFrame, axes: Axes | Sequence[Axes] | Array | None) -> Drawing:
    """Set pairs against bands where each target has one seed, or else seeds against targets."""
    has_bands, note = table.band.notna().all(), ""
    if has_bands and table.groupby("target").seed.nunique().max() == 1:
        rows = table.assign(y=table.seed + ", " + table.target, x=table.band, panel="")
        found = rows.verdict.isin(COLOURED).groupby(rows.y).transform("any")
        if rows.y.nunique() > MAX_LABELS and found.any() and not found.all():
            note = f"Nothing was found in the other {rows.y[~found].nunique()} pairs."
            rows = rows[found]
    else:
        rows = table.assign(y=table.seed, x=table.target, panel=table.band if has_bands else "")
    titles = list(rows.panel.unique())
    listed = _new_axes(rows, len(titles)) if axes is None else given_axes(axes, titles)
    for one, title in zip(listed, titles):
        one.set_title(literal(title), fontsize=FONT + 1)
    return Drawing(listed, rows, note)


def draw_matrices(drawing: Drawing, colours: ColourScale) -> None:
    """Draw the rows' ``value`` and verdict."""
    ys, xs = (pd.Index(drawing.rows[column].unique()) for column in "yx")
    for axes, (_, rows) in zip(drawing.axes, drawing.rows.groupby("panel", sort=False)):
        y, x = ys.get_indexer(rows.y), xs.get_indexer(rows.x)
        values, alpha = np.full((len(ys), len(xs)), np.nan), np.zeros((len(ys), len(xs)))
        values[y, x], alpha[y, x] = rows.value, opacity(rows.verdict)
        axes.imshow(values, aspect="auto", interpolation="nearest", alpha=alpha, **colours)
        own = (rows.verdict != "none").to_numpy()
        size = 5 * min(1, max(MAX_LABELS / max(values.shape), 0.5))
        look = {"markerfacecolor": "white", "markeredgecolor": "black", "markeredgewidth": 0.6}
        mark(axes, x[own], y[own], rows.verdict[own], markersize=size, **look)
        for axis, names in ((axes.xaxis, xs), (axes.yaxis, ys)):
            every = -(-len(names) // MAX_LABELS)
            labels = [literal(name) for name in names[::every]]
            axis.set_ticks(range(0, len(names), every), labels, fontsize=FONT - 1)
        axes.tick_params("x", labelrotation=90 if len(xs) > 3 else 0)
        if rows.x.equals(rows.target):
            axes.set_xlabel("Target", fontsize=FONT)
            axes.set_ylabel("Seed", fontsize=FONT)


def _new_axes(rows: pd.DataFrame, count: int) -> list[Axes]:
    if count > MAX_PANELS:
        raise ValueError(f"{count} matrices are too many to draw. Choose fewer with bands=.")
    labels_y, labels_x = (0.06 * rows[column].str.len().max() for column in "yx")
    n_y, n_x = (min(rows[column].nunique(), MAX_LABELS) for column in "yx")
    width = np.clip(labels_y + 1 + max(CELL * n_x, 1), COLUMN, PAGE + 1)
    height = count * (max(CELL * n_y, 1.2) + labels_x + 0.4) + 0.4
    _, grid = plt.subplots(count, figsize=(width, height), squeeze=False, layout="constrained")
    return list(grid.flat)
