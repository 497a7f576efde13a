"""A group's mean response curves."""

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..stats.response import group_response
from ..stats.rows import Results
from .group_style import add_key, facets, series_colours, series_labels
from .style import GREY, MICRO, chosen, finish

DASHES = ("-", "--", "-.", ":")


def plot_group_response(
    response: pd.DataFrame | Results,
    *,
    target: str | None = None,
    band: str | None = None,
    chromophore: str | None = None,
    show: bool = True,
) -> Figure:
    """Draw mean responses with their 95% bands, a panel per target and band.

    Each group, session and condition has a curve. At a negative lag the haemoglobin comes first.

    Parameters
    ----------
    response : pandas.DataFrame | dict | list
        From :func:`~mne_gpccm.stats.group_response`, or results by subject to give to it.
    target, band, chromophore : str | None
        Draw these alone.
    show : bool
        Whether to show the figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.
    """
    curves = response if isinstance(response, pd.DataFrame) else group_response(response)
    if not {"lag", "response", "n_subjects"} <= set(curves):
        raise ValueError(
            "This table holds no mean curves. Pass the results themselves to group_response, "
            "not their table, and leave curves=True."
        )
    table = chosen(curves, target=target, band=band, chromophore=chromophore)
    table = table.fillna(dict.fromkeys(("session", "condition", "seed"), ""))
    table = table.assign(series=series_labels(table))
    colours = series_colours(table.series.unique().tolist())
    figure, parts = facets(
        table, ("method", "seed", "time", "target", "band"), (2.5, 1.9), sharey=True
    )
    key: dict[str, Artist] = {}
    for axes, _, rows in parts:
        axes.axhline(0, color=GREY, lw=0.5)
        axes.axvline(0, color=GREY, lw=0.5)
        for name, own in rows.groupby("series", sort=False):
            colour, dash = colours[name], DASHES[list(colours).index(name) % len(DASHES)]
            axes.fill_between(
                own.lag, MICRO * own.low, MICRO * own.high, color=colour, alpha=0.2, lw=0
            )
            label = _label(name, table.n_subjects[table.series == name])
            (key[label],) = axes.plot(
                own.lag, MICRO * own.response, dash, color=colour, label=label
            )
        axes.set_xmargin(0)
        axes.set_xlabel("Lag after the EEG (s)")
    seed = "log power" if curves.attrs.get("log_power", True) else "power"
    figure.supylabel(f"Response (µM per\nunit of {seed} × s)", fontsize="medium", ma="center")
    add_key(figure, key | {"95% interval of the mean": Patch(color=GREY, alpha=0.3, lw=0)})
    return finish(figure, show)


def _label(name: str, counts: pd.Series) -> str:
    least, most = counts.min(), counts.max()
    return f"{name or 'mean'} (n = {most if least == most else f'{least}–{most}'})"
