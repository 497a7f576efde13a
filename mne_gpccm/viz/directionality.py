"""Verdicts on a head, or in a matrix."""

from typing import Any

import mne
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from mne.utils import logger

from ..core.typing import Array
from ..results import Result, get_settings, to_dataframe
from ..signals.sensors.channels import check_kinds, good_electrodes, optical_sites
from ..signals.sensors.pairing import site_positions
from ..signals.sensors.positions import LayoutError, head_positions
from .layout import draw_outline, flattened
from .style import MARKS, colour_scale, finish, literal, mark, panels, verdict_legend

Places = dict[str, Array]
MAX_LABELS = 80


def plot_directionality(
    con: Result,
    eeg_info: mne.Info | None = None,
    nirs_info: mne.Info | None = None,
    *,
    show: bool = True,
) -> Figure:
    """Draw a head per band and chromophore, with an arrow for each directed verdict.

    Dots are electrodes, and each larger mark is an fNIRS channel in the shape of its
    verdict. An arrow points from the driver to the driven. Without positions, and for
    :func:`~mne_gpccm.directed_connectivity`, the result is drawn as a matrix.

    Parameters
    ----------
    con : Connectivity
        A result without windows.
    eeg_info, nirs_info : mne.Info | None
        Of the recordings. The first serves for both if it holds both kinds.
    show : bool
        Whether to show the figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.
    """
    settings, table = get_settings(con), to_dataframe(con)
    if "time" in table:
        raise ValueError("This result runs over time. Draw it with plot_windows or plot_moments.")
    figure = None
    if eeg_info is not None and "members" in settings:
        try:
            places = _places(settings, eeg_info, eeg_info if nirs_info is None else nirs_info)
        except LayoutError as error:
            logger.info(f"Drawing a matrix. {error}")
        else:
            figure = _heads(table, settings["members"], *places)
    figure = figure or _matrices(table)
    verdict_legend(figure, "members" in settings)
    return finish(figure, show)


def _places(settings: dict[str, Any], eeg: mne.Info, nirs: mne.Info) -> tuple[Places, Places]:
    if not isinstance(eeg, mne.Info) or not isinstance(nirs, mne.Info):
        raise TypeError("Pass the recordings' info, as in (con, eeg.info, nirs.info).")
    check_kinds(eeg, nirs)
    used = [{n for group in settings[key].values() for n in group} for key in ("members", "sites")]
    if absent := (used[0] - set(eeg.ch_names)) | (used[1] - set(optical_sites(nirs))):
        raise ValueError(f"The info lacks {sorted(absent)}. Pass that of the result's recordings.")
    electrodes = head_positions(eeg, sorted({*used[0], *good_electrodes(eeg)}), "EEG")
    sites = site_positions(nirs, used[1])
    if unplaced := (used[0] - set(electrodes)) | (used[1] - set(sites)):
        raise LayoutError(f"Channels {sorted(unplaced)} have no position.")
    targets = {
        target: flattened(np.mean([sites[name] for name in names], axis=0))
        for target, names in settings["sites"].items()
    }
    return {name: flattened(point) for name, point in electrodes.items()}, targets


def _heads(table: pd.DataFrame, members: dict, electrodes: Places, targets: Places) -> Figure:
    table = table.assign(kind=table.target.str[-3:].str.lower())
    kinds, bands = table.kind.unique(), table.band.unique()
    figure, grid = panels(len(kinds), len(bands), (2.5, 2.6) if len(bands) > 2 else (3.8, 3.6))
    dots = np.array(list(electrodes.values()))
    reach = max(1.2, 0.08 + np.abs([*dots, *targets.values()]).max())
    for kind, row in zip(kinds, grid):
        for band, axes in zip(bands, row):
            rows = table[(table.kind == kind) & (table.band == band)]
            draw_outline(axes, reach)
            axes.plot(*dots.T, ".", color="#333333", markersize=3)
            for verdict, step in (("forward", 1), ("reverse", -1)):
                ends = [
                    (electrodes[name], targets[target])[::step]
                    for seed, target in rows[rows.verdict == verdict][["seed", "target"]].to_numpy()
                    for name in members[seed]
                ]
                _arrows(axes, np.reshape(ends, (-1, 2, 2)), verdict)
            # A channel with several seeds shows its strongest verdict.
            rows = rows.iloc[rows.verdict.map(list(MARKS).index).argsort()].drop_duplicates(
                "target"
            )
            x, y = np.array([targets[name] for name in rows.target]).T
            mark(axes, x, y, rows.verdict)
            label = {"hbo": "HbO", "hbr": "HbR", "hbt": "HbT"}.get(kind, kind)
            axes.set_title(literal(f"{band}, {label}"), fontsize="medium")
    return figure


def _arrows(axes: Any, ends: Array, verdict: str) -> None:
    if len(ends):
        steps = ends[:, 1] - ends[:, 0]
        # Stop short of the marks at both ends, which would hide the head.
        gaps = steps * np.minimum(0.05 / (np.linalg.norm(steps, axis=1)[:, None] + 1e-9), 0.15)
        axes.quiver(
            *(ends[:, 0] + gaps).T,
            *(steps - 2 * gaps).T,
            color=MARKS[verdict]["color"],
            angles="xy",
            scale_units="xy",
            scale=1,
            width=0.007,
            headwidth=4.5,
            label=verdict,
        )


def _matrices(table: pd.DataFrame) -> Figure:
    banded = table.band.notna().all()
    if banded and table.groupby("target").seed.nunique().max() == 1:
        parts = {"": table.assign(y=table.seed + " → " + table.target, x=table.band)}
    else:
        table = table.assign(y=table.seed, x=table.target)
        parts = dict(list(table.groupby("band", sort=False))) if banded else {"": table}
    first = next(iter(parts.values()))
    ys, xs = (pd.Index(first[column].unique()) for column in "yx")
    size = np.clip(0.2 * len(xs) + 3.5, 4, 14), np.clip(0.18 * len(ys) + 0.8, 2, 14)
    figure, grid = panels(len(parts), 1, size)
    for axes, (title, rows) in zip(grid[:, 0], parts.items()):
        y, x = ys.get_indexer(rows.y), xs.get_indexer(rows.x)
        values = np.full((len(ys), len(xs)), np.nan)
        values[y, x] = rows.direction
        image = axes.imshow(values, aspect="auto", **colour_scale(table.direction))
        shown = (rows.verdict != "none").to_numpy()
        mark(axes, x[shown], y[shown], rows.verdict[shown], markeredgecolor="black", markersize=7)
        for axis, names in ((axes.xaxis, xs), (axes.yaxis, ys)):
            every = len(names) // MAX_LABELS + 1
            axis.set_ticks(
                range(0, len(names), every), map(literal, names[::every]), fontsize="small"
            )
        axes.tick_params("x", labelrotation=90 if len(xs) > 6 else 0)
        axes.set_title(literal(title))
        if rows.x.equals(rows.target):
            axes.set(xlabel="Target", ylabel="Seed")
    figure.colorbar(image, ax=grid, label="Direction index")
    return figure
