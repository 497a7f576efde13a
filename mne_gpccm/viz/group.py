"""Results across people."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..core.checks import check_choice
from ..stats.paired import VALUES, Regions, per_subject
from .style import COLOURS, GREY, MAX_PANELS, chosen, finish, literal, panels


def plot_group(
    results: Any,
    *,
    value: str = "direction",
    regions: Regions = None,
    target: str | None = None,
    significant_only: bool = False,
    tests: pd.DataFrame | None = None,
    show: bool = True,
) -> Figure:
    """Draw people's values by band and condition, a panel per target or region.

    Parameters
    ----------
    results, regions, significant_only
        As in :func:`~mne_gpccm.stats.per_subject`.
    value : "direction" | "forward" | "reverse"
        What to draw.
    target : str | None
        Draw this target alone.
    tests : pandas.DataFrame | None
        From :func:`~mne_gpccm.stats.group_direction`, whose findings get a star over
        their box, or from :func:`~mne_gpccm.stats.contrast_conditions`, over their band.
    show : bool
        Whether to show the figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.
    """
    check_choice(value, "value", VALUES)
    table = per_subject(results, regions=regions, significant_only=significant_only)
    table = chosen(table, target=target).fillna({"condition": "", "band": ""})
    if "time" in table:
        raise ValueError(
            "These results have windows. Keep one time's rows of their table, without that column."
        )
    bands, conditions = list(table.band.unique()), list(table.condition.unique())
    figure, parts = _facets(
        table, [key for key in ("method", "seed", "target") if key in table], (3.2, 2.3)
    )
    offsets = dict(zip(conditions, np.linspace(-0.4, 0.4, 2 * len(conditions) + 1)[1::2]))
    colours = dict(zip(conditions, np.resize(COLOURS, len(conditions))))
    for axes, names, rows in parts:
        for (band, condition), own in rows.dropna(subset=value).groupby(["band", "condition"]):
            x, line = bands.index(band) + offsets[condition], {"color": colours[condition]}
            look = {f"{part}props": line for part in ("box", "whisker", "cap", "median")}
            axes.boxplot(
                own[value], positions=[x], widths=0.65 / len(conditions), showfliers=False, **look
            )
            axes.plot(x + np.linspace(-0.06, 0.06, len(own)), own[value], ".", markersize=3, **line)
        if tests is not None:
            found = tests[
                (tests.p_corrected < 0.05) & (tests[list(names)] == pd.Series(names)).all(axis=1)
            ]
            for row in found.to_dict("records"):
                x = bands.index(row["band"]) + offsets.get(row.get("condition"), 0)
                axes.plot(x, 0.96, "k*", transform=axes.get_xaxis_transform(), label="significant")
        axes.axhline(0, color=GREY, lw=0.5)
        axes.set_xticks(range(len(bands)), map(literal, bands))
        axes.set_ymargin(0.12)
    figure.supylabel(
        "Direction index" if value == "direction" else f"Strength, {value}", fontsize="medium"
    )
    if any(conditions):
        handles = [Patch(color=colour) for colour in colours.values()]
        labels = [literal(name) for name in conditions]
        figure.legend(handles, labels, loc="outside lower center", ncols=4, frameon=False)
    return finish(figure, show)


def plot_band_comparison(
    table: pd.DataFrame, *, target: str | None = None, show: bool = True
) -> Figure:
    """Draw the corrected p-value of every two bands; a star marks those below 0.05.

    Parameters
    ----------
    table : pandas.DataFrame
        From :func:`~mne_gpccm.stats.compare_bands`.
    target : str | None
        Draw this target alone.
    show : bool
        Whether to show the figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.
    """
    table = chosen(table, target=target)
    bands = pd.Index(pd.concat([table.band, table.other]).unique())
    keys = [key for key in ("method", "condition", "seed", "target", "time") if key in table]
    figure, parts = _facets(table, keys, (2.5, 2.5))
    for axes, _, rows in parts:
        x, y = bands.get_indexer(rows.band), bands.get_indexer(rows.other)
        values = np.full((len(bands), len(bands)), np.nan)
        values[y, x] = values[x, y] = rows.p_corrected
        image = axes.imshow(values, cmap="cividis", norm=LogNorm(1e-3, 1))
        axes.plot(
            np.r_[x, y][np.tile(rows.significant, 2)],
            np.r_[y, x][np.tile(rows.significant, 2)],
            "w*",
        )
        axes.set_xticks(range(len(bands)), map(literal, bands), rotation=90)
        axes.set_yticks(range(len(bands)), map(literal, bands))
    figure.colorbar(image, ax=[axes for axes, *_ in parts], label="Corrected p-value", shrink=0.8)
    return finish(figure, show)


def _facets(table: pd.DataFrame, keys: list[str], size: tuple[float, float]) -> tuple[Figure, list]:
    """Give each combination of the keys a titled panel."""
    groups = list(table.groupby(keys, sort=False))
    if not 0 < len(groups) <= MAX_PANELS:
        raise ValueError(
            f"Cannot draw {len(groups)} panels: 1 to {MAX_PANELS} fit. Give regions or a target."
        )
    columns = len(groups) if len(groups) < 4 else 2 if len(groups) == 4 else 4
    # Methods differ in scale.
    figure, grid = panels(
        -(-len(groups) // columns), columns, size, sharey=table.method.nunique() == 1
    )
    for axes in grid.flat[len(groups) :]:
        axes.remove()
    parts = []
    for axes, (values, rows) in zip(grid.flat, groups):
        names = dict(zip(keys, values))
        shown = [
            str(name) for key, name in names.items() if key == "target" or table[key].nunique() > 1
        ]
        axes.set_title(literal(", ".join(shown)), fontsize="medium")
        parts.append((axes, names, rows))
    return figure, parts
