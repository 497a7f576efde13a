"""What all plots share: Okabe and Ito's colours, and shapes that say the same."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..core.checks import check_choice

FORWARD, REVERSE, GREY = "#D55E00", "#0072B2", "#777777"
COLOURS = [REVERSE, FORWARD, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "black"]
MARKS: dict[str, dict[str, Any]] = {
    "forward": {"marker": "^", "color": FORWARD},
    "reverse": {"marker": "v", "color": REVERSE},
    "global": {"marker": "P", "color": "#009E73"},
    "undirected": {"marker": "D", "color": "black", "markersize": 4},
    "none": {"marker": "o", "color": GREY, "markerfacecolor": "white"},
    "not tested": {"marker": "s", "color": GREY, "markerfacecolor": "white"},
    "not computed": {"marker": "x", "color": GREY},
}
MAX_PANELS = 24


def literal(name: Any) -> str:
    """Keep a user's name from being read as mathematics."""
    return str(name).replace("$", r"\$")


def panels(
    n_rows: int, n_columns: int, size: tuple[float, float], **shared: Any
) -> tuple[Figure, Any]:
    """Make a grid of axes, each about ``size`` inches."""
    if n_rows * n_columns > 2 * MAX_PANELS:
        raise ValueError(f"{n_rows * n_columns} panels are too many to draw. Choose fewer.")
    inches = n_columns * size[0] + 1, n_rows * size[1] + 0.9
    return plt.subplots(
        n_rows, n_columns, figsize=inches, squeeze=False, layout="constrained", **shared
    )


def mark(axes: Any, x: Any, y: Any, verdicts: Any, **style: Any) -> None:
    """Draw points in the shape and colour of their verdicts."""
    for verdict, look in MARKS.items():
        if np.any(own := np.asarray(verdicts) == verdict):
            axes.plot(np.asarray(x)[own], np.asarray(y)[own], ls="", label=verdict, **look | style)


def colour_scale(directions: pd.Series) -> dict[str, Any]:
    """Centre the colours on zero, and stop short of those too dark for a mark."""
    limit = 1.4 * max(directions.abs().fillna(0).max(), 0.01)
    return {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}


def verdict_legend(figure: Figure, neurovascular: bool) -> None:
    """Explain both arrows, and the other verdicts that are drawn."""
    a, b = ("EEG", "fNIRS") if neurovascular else ("seed", "target")
    words = {"forward": f"{a} → {b}", "reverse": f"{b} → {a}", "none": "nothing found"}
    drawn = {line.get_label() for axes in figure.axes for line in axes.lines}
    shown = {"forward", "reverse", *drawn}
    handles = [
        Line2D([], [], ls="", label=words.get(verdict, verdict), **look)
        for verdict, look in MARKS.items()
        if verdict in shown
    ]
    columns = min(len(handles), int(figure.get_figwidth() / 1.5))
    figure.legend(handles=handles, loc="outside lower center", ncols=columns, frameon=False)


def chosen(table: pd.DataFrame, **names: Any) -> pd.DataFrame:
    """Keep the rows that have the given values; None leaves a column free."""
    for column, name in names.items():
        if name is not None:
            check_choice(name, column, table[column].dropna().unique().tolist())
            table = table[table[column] == name]
    return table


def pair_title(row: Any) -> str:
    """Name a row's pair and band."""
    band = "" if pd.isna(row["band"]) else f" {row['band']}"
    return literal(f"{row['seed']}{band} → {row['target']}")


def finish(figure: Figure, show: bool) -> Figure:
    """Show the figure, as MNE's plots do."""
    if show and figure.canvas.required_interactive_framework:
        plt.show()
    return figure
