"""The haemoglobin's response to band power."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..core.checks import check_choice
from ..core.typing import Array
from ..results import Result, get_response, get_settings, to_dataframe
from .style import (
    CHROMOPHORES,
    FORWARD,
    GREY,
    MICRO,
    REVERSE,
    chosen,
    figure_of,
    finish,
    given_axes,
    has_gains,
    literal,
    seed_unit,
)
from .verdicts import COLUMN, FINDINGS, FONT, PAGE, verdict_words

MOST_PANELS = 6
LOOKS = {"hbo": (FORWARD, "-"), "hbr": (REVERSE, "--"), "hbt": ("#009E73", "-.")}


def plot_response(
    con: Result,
    *,
    seed: str | None = None,
    target: str | Sequence[str] | None = None,
    band: str | None = None,
    axes: Axes | Sequence[Axes] | Array | None = None,
    show: bool = True,
) -> Figure:
    """Draw the responses of HbO and HbR to band power, in µM, with their 95% bands.

    There is a panel for each site and band that has a finding, up to the six of least p, or
    else for the one of least p. The key gives each curve's verdict. At a negative lag the
    haemoglobin comes first.

    Parameters
    ----------
    con : SpectralConnectivity | SpectroTemporalConnectivity
        A result of :func:`~mne_gpccm.neurovascular_connectivity`.
    seed, band : str | None
        Choose among the tests that have these.
    target : str | list of str | None
        Sites such as ``"S1_D1"`` or regions, each of which is drawn whatever was found. A
        target such as ``"S1_D1 hbo"`` draws that chromophore alone.
    axes : Axes | list of Axes | None
        Draw into these, one for each panel.
    show : bool
        Whether to show the figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.
    """
    curves, settings = get_response(con), get_settings(con)
    table = chosen(to_dataframe(con), seed=seed, band=band)
    if not has_gains(table):
        raise ValueError(
            "These tests have no responses: they were not computed, or the fNIRS was filtered to a "
            "band that holds none. Choose others, or keep the default nirs_band."
        )
    # The curves follow the table's rows, a lag at a time.
    curves.index = curves.index // len(settings["response_lags"])
    if target is None:
        parts = _strongest(table)
    else:
        names = [target] if isinstance(target, str) else list(target)
        parts = [part for name in names for part in _strongest(_of_target(table, name))]
    titles = [_title(rows.iloc[0]) for rows in parts]
    listed = _new_axes(len(parts)) if axes is None else given_axes(axes, titles)
    words = verdict_words(settings)
    for one, title, rows in zip(listed, titles, parts):
        for row in rows.itertuples():
            label = f"{CHROMOPHORES.get(row.chromophore, 'Response')}: {words[row.verdict]}"
            _draw_curve(one, curves.loc[[row.Index]], label)
        one.set_title(literal(title), fontsize=FONT, pad=4 + 10 * len(rows))
        _decorate(one, f"Response (µM per\n{seed_unit(settings)} × s)")
        if axes is None and not one.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            one.set_ylabel("")
    return finish(figure_of(listed[0]), show)


def _of_target(table: pd.DataFrame, name: str) -> pd.DataFrame:
    check_choice(name, "target", dict.fromkeys([*table.site, *table.target]))
    return table[(table.site == name) | (table.target == name)]


def _strongest(table: pd.DataFrame) -> list[pd.DataFrame]:
    """Return the rows of each panel."""
    keys = [key for key in ("seed", "site", "band", "time") if key in table]
    found = table[table.verdict.isin(FINDINGS)]
    most = MOST_PANELS if len(found) else 1
    best = (found if len(found) else table).sort_values("p_value", kind="stable")
    groups = table.groupby(keys, sort=False)
    heads = best.drop_duplicates(keys).head(most).sort_index()
    return [groups.get_group(key) for key in heads[keys].itertuples(index=False, name=None)]


def _title(row: pd.Series) -> str:
    window = f", at {row.time:g} s" if "time" in row else ""
    return f"{row.site}, {row.band}{window}\n{row.seed}"


def _new_axes(count: int) -> list[Axes]:
    columns = 2 if count == 4 else min(count, 3)
    n_rows = -(-count // columns)
    size = COLUMN if count == 1 else PAGE, 2.6 * n_rows
    figure = plt.figure(figsize=size, layout="constrained")
    first = figure.add_subplot(n_rows, columns, 1)
    others = [figure.add_subplot(n_rows, columns, k, sharey=first) for k in range(2, count + 1)]
    return [first, *others]


def _draw_curve(axes: Axes, curve: pd.DataFrame, label: str) -> None:
    colour, dashes = LOOKS.get(curve.chromophore.iloc[0], ("black", "-"))
    low, high = MICRO * curve.low, MICRO * curve.high
    axes.fill_between(curve.lag, low, high, color=colour, alpha=0.2, lw=0)
    axes.plot(curve.lag, MICRO * curve.response, dashes, color=colour, lw=1.2, label=label)


def _decorate(axes: Axes, label: str) -> None:
    axes.axhline(0, color=GREY, lw=0.5, zorder=0)
    axes.axvline(0, color=GREY, lw=0.5, zorder=0)
    axes.set_xmargin(0)
    axes.set_xlabel("Lag after the EEG (s)", fontsize=FONT)
    axes.set_ylabel(label, fontsize=FONT)
    axes.tick_params(labelsize=FONT - 1)
    axes.spines[["top", "right"]].set_visible(False)
    above: dict[str, Any] = {
        "loc": "lower center",
        "bbox_to_anchor": (0.5, 1),
        "borderaxespad": 0,
        "borderpad": 0.1,
    }
    axes.legend(frameon=False, fontsize=FONT - 1, labelspacing=0.2, **above)
