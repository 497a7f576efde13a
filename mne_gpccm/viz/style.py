"""What all plots share: Okabe and Ito's colours, and shapes that say the same."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ..core.checks import check_choice
from ..core.typing import Array
from ..results.schema import Settings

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
MICRO = 1e6  # from M to µM
CHROMOPHORES = {"hbo": "HbO", "hbr": "HbR", "hbt": "HbT"}


def literal(name: object) -> str:
    """Keep a user's name from being read as mathematics."""
    return str(name).replace("$", r"\$")


def panels(
    n_rows: int, n_columns: int, size: tuple[float, float], **shared: Any
) -> tuple[Figure, Array]:
    """Make a grid of axes, each about ``size`` inches."""
    if n_rows * n_columns > 2 * MAX_PANELS:
        raise ValueError(f"{n_rows * n_columns} panels are too many to draw. Choose fewer.")
    inches = n_columns * size[0] + 1, n_rows * size[1] + 0.9
    return plt.subplots(
        n_rows, n_columns, figsize=inches, squeeze=False, layout="constrained", **shared
    )


def given_axes(axes: Axes | Sequence[Axes] | Array, titles: Sequence[str]) -> list[Axes]:
    """List the user's axes, of which there must be one for each panel."""
    listed = list(np.ravel(np.array(axes, object)))
    if not all(isinstance(one, Axes) for one in listed):
        raise TypeError(f"axes must be Matplotlib axes or a list of them, got {axes!r}.")
    if len(listed) != len(titles):
        raise ValueError(
            f"Got {len(listed)} axes for the panels {list(titles)}. Pass one for each, or choose "
            "what to draw."
        )
    return listed


def figure_of(axes: Axes) -> Figure:
    """Return the whole figure, also of axes that lie in a subfigure."""
    return cast(Figure, axes.figure.figure)


def mark(axes: Axes, x: ArrayLike, y: ArrayLike, verdicts: ArrayLike, **style: Any) -> None:
    """Draw points in the shape and colour of their verdicts."""
    for verdict, look in MARKS.items():
        if np.any(own := np.asarray(verdicts) == verdict):
            axes.plot(np.asarray(x)[own], np.asarray(y)[own], ls="", label=verdict, **look | style)


def chosen(table: pd.DataFrame, **names: str | None) -> pd.DataFrame:
    """Keep the rows that have the given values; None leaves a column free."""
    for column, name in names.items():
        if name is not None:
            check_choice(name, column, table[column].dropna().unique().tolist())
            table = table[table[column] == name]
    return table


def pair_title(row: pd.Series | Mapping[str, object]) -> str:
    """Name a row's pair and band."""
    band = "" if pd.isna(row["band"]) else f" {row['band']}"
    return literal(f"{row['seed']}{band} → {row['target']}")


def has_gains(table: pd.DataFrame) -> bool:
    """Tell whether any row has a gain, and so a response."""
    return "gain" in table and bool(table.gain.notna().any())


def seed_unit(settings: Settings) -> str:
    """Name what a gain or a response is per."""
    return "unit of log power" if settings["preprocessing"]["log_power"] else "unit of power"


def finish(figure: Figure, show: bool) -> Figure:
    """Show the figure, as MNE's plots do."""
    if show and figure.canvas.required_interactive_framework:
        plt.show()
    return figure
