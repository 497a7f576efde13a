"""A group's figures on a head."""

from collections.abc import Mapping, Sequence

import mne
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..core.typing import Array
from ..inference.verdicts import ALPHA
from ..signals.sensors.channels import good_electrodes, optical_sites
from ..signals.sensors.pairing import site_positions
from ..signals.sensors.positions import LayoutError, head_positions
from ..stats.matching import Regions
from .group_style import SIGNIFICANT, Look, add_key, check_columns, facets, scale_and_label
from .layout import draw_outline, flattened
from .style import GREY, MARKS, chosen, finish, literal

PANELS = ("method", "term", "group", "session", "condition", "seed", "time", "chromophore", "band")
# The column to colour by in each kind of table, and what it is of the value.
FIGURES = {"estimate": "Effect on", "difference": "Difference in", "gain": "", "direction": ""}
STAR: Look = {"marker": "*", "markersize": 8, "color": "black", "markeredgewidth": 0}


def plot_group_map(
    tests: pd.DataFrame,
    eeg_info: mne.Info | None = None,
    nirs_info: mne.Info | None = None,
    *,
    term: str | None = None,
    band: str | None = None,
    chromophore: str | None = None,
    regions: Regions = None,
    show: bool = True,
) -> Figure:
    """Colour each site by the group's gain or effect, and mark the significant ones.

    There is a head for each term, group, session, condition, chromophore and band. Without an
    info, the sites are drawn as a list.

    Parameters
    ----------
    tests : pandas.DataFrame
        From :func:`~mne_gpccm.stats.group_response`, :func:`~mne_gpccm.stats.linear_model`,
        :func:`~mne_gpccm.stats.contrast_conditions` or
        :func:`~mne_gpccm.stats.group_direction`.
    eeg_info, nirs_info : mne.Info | None
        Of a recording that has every site. One info of the fNIRS, or of both kinds, is enough.
    term, band, chromophore : str | None
        Draw these alone.
    regions : dict | None
        The channels of each region, if the table was read from a file.
    show : bool
        Whether to show the figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.
    """
    source = "group_response, linear_model, contrast_conditions or group_direction"
    column = next((name for name in FIGURES if name in getattr(tests, "columns", ())), "gain")
    check_columns(tests, ["target", "p_corrected", column], source)
    if "site" not in tests or "other" in tests:
        raise ValueError("This table compares regions or bands, so it has no one figure a site.")
    if term is not None:
        check_columns(tests, ["term"], "linear_model")
    table = chosen(tests, term=term, band=band, chromophore=chromophore)
    keys = [key for key in PANELS if key in table]
    table = table.fillna(dict.fromkeys(keys, "")).drop_duplicates([*keys, "site"])
    value = str(table.value.iloc[0]) if "value" in table else column
    scale, label = scale_and_label(value, tests.attrs.get("log_power", True))
    table = table.assign(shown=scale * table[column])
    sites = table.site.unique().tolist()
    on_head = eeg_info is not None or nirs_info is not None
    if on_head:
        members = {**tests.attrs.get("sites", {}), **(regions or {})}
        places = _places(sites, members, eeg_info if nirs_info is None else nirs_info)
    else:
        places = {site: np.array([0, -k]) for k, site in enumerate(sites)}
    size = (2.3, 2.2) if on_head else (2.3, 0.5 + 0.2 * len(sites))
    figure, parts = facets(table, keys, size)
    limit = 1.6 * table.shown.abs().fillna(0).max() or 1.0  # so that a black star shows
    norm = CenteredNorm(halfrange=limit)
    electrodes, key = _electrodes(eeg_info), dict[str, Artist]()
    for axes, _, rows in parts:
        x, y = np.array([places[site] for site in rows.site]).T
        if on_head:
            draw_outline(axes, max(1.2, 0.1 + np.abs([*electrodes, *places.values()]).max()))
        else:
            axes.set(xticks=[], ylim=(0.3 - len(sites), 0.7), frame_on=False)
            axes.set_yticks(-np.arange(len(sites)), map(literal, sites), fontsize="small")
        if len(electrodes):
            (key["electrode"],) = axes.plot(*electrodes.T, ".", color=GREY, markersize=2, zorder=0)
        disc: Look = {"s": 130 if len(sites) <= 24 else 70, "edgecolors": GREY, "linewidths": 0.5}
        axes.scatter(x, y, c=rows.shown, cmap="RdBu_r", norm=norm, **disc)
        for name, (marked, look) in _marks(rows).items():
            if marked.any():
                (key[name],) = axes.plot(x[marked], y[marked], ls="", label=name, **look)
    if FIGURES[column]:
        label = f"{FIGURES[column]} {label[0].lower()}{label[1:]}"
    if "term" in table and table.term.nunique() == 1:
        figure.suptitle(literal(table.term.iloc[0]), fontsize="medium")
    bar = figure.colorbar(
        ScalarMappable(norm, "RdBu_r"), ax=[part.axes for part in parts], shrink=0.8, aspect=25
    )
    bar.set_label(label.replace(" (", "\n("), fontsize="small")
    bar.ax.tick_params(labelsize="small")
    always: dict[str, Artist] = {
        "fNIRS site": Line2D([], [], ls="", marker="o", color=GREY, markerfacecolor="white"),
        SIGNIFICANT: Line2D([], [], ls="", **STAR),
    }
    add_key(figure, always | key)
    return finish(figure, show)


def _marks(rows: pd.DataFrame) -> dict[str, tuple[Array, Look]]:
    """Return which rows get each mark, and its look."""
    verdict = rows.get("verdict", pd.Series("", rows.index))
    return {
        SIGNIFICANT: ((rows.p_corrected < ALPHA).to_numpy(), STAR),
        "global": ((verdict == "global").to_numpy(), MARKS["global"]),
        "not tested": (rows.p_corrected.isna().to_numpy(), MARKS["not computed"]),
    }


def _places(
    sites: list[str], members: Mapping[str, Sequence[str]], info: mne.Info
) -> dict[str, Array]:
    """Place each site at the centre of its channels."""
    if not isinstance(info, mne.Info):
        raise TypeError("Pass the recordings' info, as in (tests, eeg.info, nirs.info).")
    known = optical_sites(info)
    placed = site_positions(info, known) if known else {}
    places = {}
    for site in sites:
        points = [placed[name] for name in members.get(site, [site]) if name in placed]
        if not points:
            raise ValueError(
                f"The info has no position for {site!r}. Pass that of an fNIRS recording with "
                "every site, and regions= if the table was read from a file."
            )
        places[site] = flattened(np.mean(points, axis=0))
    return places


def _electrodes(info: mne.Info | None) -> Array:
    """Place the electrodes, which are only landmarks here and may be missing."""
    if info is None or "eeg" not in info.get_channel_types():
        return np.empty((0, 2))
    try:
        points = head_positions(info, good_electrodes(info), "EEG")
    except LayoutError:
        return np.empty((0, 2))
    return np.array(list(map(flattened, points.values())))
