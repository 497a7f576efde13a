"""What plots of groups share: panels, labels and keys."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .style import CHROMOPHORES, COLOURS, MAX_PANELS, MICRO, literal, panels

Look: TypeAlias = dict[str, Any]  # keywords for Matplotlib
LABELS = {
    "direction": "Direction index",
    "forward": "Strength, forward",
    "reverse": "Strength, reverse",
    "delay": "Delay (s)",
    "explained": "Share of variance explained",
}
SIGNIFICANT = "corrected p < 0.05"


class Panel(NamedTuple):
    """Axes, the labels that its rows share, and those rows."""

    axes: Axes
    names: dict[str, object]
    rows: pd.DataFrame


def facets(
    table: pd.DataFrame, keys: Sequence[str], size: tuple[float, float], *, sharey: bool = False
) -> tuple[Figure, list[Panel]]:
    """Give each combination of the keys that the table has a titled panel."""
    keys = [key for key in keys if key in table]
    groups = list(table.groupby(keys, sort=False, dropna=False))
    if not 0 < len(groups) <= MAX_PANELS:
        raise ValueError(
            f"Cannot draw {len(groups)} panels: 1 to {MAX_PANELS} fit. Give regions, choose a "
            "target or a band, or keep fewer rows of the table."
        )
    columns = {4: 2, 6: 3, 9: 3, 10: 5, 15: 5}.get(len(groups), min(len(groups), 4))
    figure, grid = panels(-(-len(groups) // columns), columns, size, sharey=sharey)
    for axes in grid.flat[len(groups) :]:
        axes.remove()
    shown = [
        key for key in keys if key in ("target", "chromophore", "band") or table[key].nunique() > 1
    ]
    parts = []
    for axes, (values, rows) in zip(grid.flat, groups):
        names = dict(zip(keys, values))
        axes.set_title(title(rows.iloc[0], shown), fontsize="medium")
        parts.append(Panel(axes, names, rows))
    return figure, parts


def title(row: pd.Series, keys: Sequence[str]) -> str:
    """Join a row's labels, with chromophores as journals spell them."""
    words = dict(row)
    if kind := CHROMOPHORES.get(row.get("chromophore")):
        words["chromophore"] = kind
        if row.target == f"{row.get('site')} {row.chromophore}":
            words["target"] = f"{row.site} {kind}"
    if "time" in words:
        words["time"] = f"{row.time:g} s"
    return literal(", ".join(str(words[key]) for key in keys if words[key] != ""))


def scale_and_label(value: str, log_power: bool) -> tuple[float, str]:
    """Return what to multiply a value by for drawing, and its name and unit."""
    if value == "gain":
        return MICRO, f"Gain (µM per unit of {'log power' if log_power else 'power'})"
    return 1.0, literal(LABELS.get(value, value))


def series_colours(labels: Sequence[str]) -> dict[str, str]:
    """Give each series a colour of its own."""
    if len(labels) > len(COLOURS):
        raise ValueError(
            f"Cannot tell {len(labels)} groups, sessions and conditions apart: {len(COLOURS)} "
            "colours fit. Draw fewer at a time."
        )
    return dict(zip(labels, COLOURS))


def series_labels(table: pd.DataFrame) -> pd.Series:
    """Name each row's group, session and condition, as far as they vary."""
    keys = [key for key in ("group", "session", "condition") if key in table]
    varying = table[[key for key in keys if table[key].nunique() > 1]].to_numpy()
    names = [", ".join(str(name) for name in row if name != "") for row in varying]
    return pd.Series(names, table.index)


def add_key(figure: Figure, entries: dict[str, Artist]) -> None:
    """Explain the symbols under the figure, in as many columns as fit."""
    longest = 0.075 * max(map(len, entries)) + 0.55  # inches
    columns = int(np.clip(figure.get_figwidth() // longest, 1, len(entries)))
    figure.set_figheight(figure.get_figheight() + 0.2 * ((len(entries) - 1) // columns))
    figure.legend(
        list(entries.values()),
        list(map(literal, entries)),
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        fontsize="small",
    )


def check_columns(table: pd.DataFrame, columns: Sequence[str], source: str) -> None:
    """Refuse anything but a table that has the columns."""
    if not isinstance(table, pd.DataFrame) or not set(columns) <= set(table):
        raise TypeError(f"Pass the table that {source} returns.")
