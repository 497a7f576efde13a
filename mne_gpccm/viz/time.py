"""Signals, windows and moments over time."""

from collections.abc import Sequence

import mne
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ..core.typing import Array
from ..results import Result, get_settings, pair_names, to_dataframe
from ..results.annotations import moments_settings
from ..results.containers import pair_indices
from ..results.schema import Settings
from ..signals.containers import Signals
from ..signals.generic import any_signals
from .style import (
    FORWARD,
    GREY,
    MAX_PANELS,
    REVERSE,
    chosen,
    finish,
    literal,
    mark,
    pair_title,
    panels,
)
from .verdicts import colour_scale, opacity, verdict_key


def plot_signals(
    signals: Signals,
    *,
    seed: str | None = None,
    target: str | None = None,
    band: str | None = None,
    show: bool = True,
) -> Figure:
    """Draw one pair's cleaned series, with gaps where data were left out.

    Parameters
    ----------
    signals : NeurovascularSignals
        From :func:`~mne_gpccm.neurovascular_signals`. Epochs are joined end to end.
    seed, target, band : str | None
        The first pair that fits these is drawn.
    show : bool
        Whether to show the figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.
    """
    if not isinstance(signals, Signals):
        raise TypeError(f"Pass the output of neurovascular_signals, got {type(signals).__name__}.")
    rows = [(*pair, name) for pair in signals.pairs for name in signals.settings["bands"]]
    table = chosen(
        pd.DataFrame(rows, columns=["seed", "target", "band"]), seed=seed, target=target, band=band
    )
    series, pair = signals.series, signals.rows.reshape(-1, 2)[table.index[0]]
    times = np.arange(len(series.times)) / series.sfreq if series.epoched else series.times
    figure, grid = panels(1, 1, (8, 2.4))
    _traces(grid[0, 0], times, series.data[pair], [series.names[row] for row in pair])
    grid[0, 0].set_xlabel("Time (s)")
    return finish(figure, show)


def plot_windows(
    con: Result,
    *,
    seed: str | None = None,
    target: str | None = None,
    band: str | None = None,
    show: bool = True,
) -> Figure:
    """Draw the direction index of each window, in the shape of its verdict.

    Parameters
    ----------
    con : TemporalConnectivity | SpectroTemporalConnectivity
        A result computed with ``window=``.
    seed, target, band : str | None
        Draw only the pairs that fit these. Up to six get a panel each; more make an image.
    show : bool
        Whether to show the figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.
    """
    settings, table = get_settings(con), to_dataframe(con)
    if not settings.get("window"):
        raise ValueError("This result has no windows. Compute it with window=(length, step).")
    table, times = chosen(table, seed=seed, target=target, band=band), np.atleast_1d(con.times)
    titles = [pair_title(row) for row in table.iloc[:: len(times)].to_dict("records")]
    values, verdicts = (
        table[c].to_numpy().reshape(-1, len(times)) for c in ("direction", "verdict")
    )
    if len(titles) <= 6:
        figure, grid = panels(len(titles), 1, (7, 1.8), sharex=True, sharey=True)
        for axes, title, row, own in zip(grid[:, 0], titles, values, verdicts):
            axes.axhline(0, color=GREY, lw=0.5)
            axes.plot(times, row, color=GREY, lw=1)
            mark(axes, times, row, own)
            axes.set_title(title, fontsize="medium")
            axes.set_ylabel("Direction index")
    else:
        figure, grid = panels(1, 1, (9, min(0.2 * len(titles) + 1, 9)))
        axes = grid[0, 0]
        colours = colour_scale(table.direction, table.verdict)
        axes.pcolormesh(times, range(len(titles)), values, alpha=opacity(verdicts), **colours)
        rows, columns = np.nonzero(verdicts != "none")
        mark(axes, times[columns], rows, verdicts[rows, columns], markeredgecolor="black")
        every = len(titles) // (2 * MAX_PANELS) + 1
        axes.set_yticks(range(0, len(titles), every), titles[::every], fontsize="small")
        axes.invert_yaxis()
        figure.colorbar(ScalarMappable(**colours), ax=axes, label="Direction index")
    axes.set_xlabel("Centre of the window (s)")
    key = verdict_key(table.verdict, settings)
    figure.legend(handles=key, loc="outside lower center", ncols=4, frameon=False)
    return finish(figure, show)


def plot_moments(
    con: Result,
    data: mne.io.BaseRaw | Signals | ArrayLike | None = None,
    *,
    pair: int = 0,
    show: bool = True,
) -> Figure:
    """Draw when a seed drives its target, under the two signals.

    Parameters
    ----------
    con : TemporalConnectivity
        From :func:`~mne_gpccm.interaction_moments`.
    data : Raw | array-like | NeurovascularSignals | None
        What it was computed from. Of phases, the wrapped difference is drawn.
    pair : int
        Which of the result's pairs.
    show : bool
        Whether to show the figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.
    """
    settings = moments_settings(con)
    names, times, on = pair_names(con)[pair], np.asarray(con.times), con.xarray.values[pair]
    figure, grid = panels(1 + (data is not None), 1, (8, 1.9), sharex=True)
    top, bottom = grid[0, 0], grid[-1, 0]
    if data is not None:
        values = _pair_of(data, _recorded_names(con, settings, pair), settings)
        if settings["signal"] == "phase" and settings["band"] is None:
            top.plot(times, np.angle(np.exp(1j * (values[0] - values[1]))), ",", color="black")
            top.set_ylabel("Phase difference (rad)")
        else:
            _traces(top, times, values, names)
        shade = {"color": FORWARD, "alpha": 0.15, "lw": 0, "transform": top.get_xaxis_transform()}
        top.fill_between(times, 0, 1, where=on > 0.5, **shade)
    bottom.plot(times, on, color=FORWARD)
    bottom.axhline(0.5, color=GREY, lw=0.5, ls="--")
    bottom.set(xlabel="Time (s)", ylabel="P(link on)", ylim=(-0.04, 1.04))
    top.set_title(literal(" → ".join(names)))
    return finish(figure, show)


def _recorded_names(con: Result, settings: Settings, pair: int) -> tuple[str, str]:
    """Name a pair as its data do, whatever ``rename_nodes`` has done since."""
    names = settings.get("names", con.names)
    seed, target = pair_indices(con)[:, pair]
    return names[seed], names[target]


def _pair_of(
    data: mne.io.BaseRaw | Signals | ArrayLike, names: tuple[str, str], settings: Settings
) -> Array:
    if not isinstance(data, Signals):
        given = None if hasattr(data, "info") else settings["names"]
        data = any_signals(data, ([names[0]], [names[1]]), 1.0, given, None)
    return data.series.data[data.named_rows(([names[0]], [names[1]]))[0]]


def _traces(axes: Axes, times: Array, values: Array, names: Sequence[str]) -> None:
    lines = []
    for row, colour, level in zip(np.ma.masked_invalid(values), (FORWARD, REVERSE), (2.5, -2.5)):
        lines += axes.plot(times, (row - row.mean()) / row.std() + level, color=colour, lw=0.7)
    axes.set(yticks=[], ylabel="Standardised", ylim=(-6.5, 8.5))
    axes.legend(
        lines, map(literal, names), ncols=2, loc="upper right", frameon=False, fontsize="small"
    )
