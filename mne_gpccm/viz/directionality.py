"""Verdicts on a head, or in a matrix."""

from collections.abc import Sequence

import mne
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from mne.utils import logger

from ..core.checks import check_choice, check_positive
from ..core.typing import Array
from ..results import Result, get_nodes, get_settings, to_dataframe
from ..results.schema import Settings
from ..signals.sensors.positions import LayoutError
from .heads import ELECTRODE, Places, draw_heads, find_places, lay_out_heads
from .matrix import draw_matrices, lay_out_matrices
from .style import MICRO, figure_of, finish, has_gains, seed_unit
from .verdicts import COLOURED, FONT, Drawing, add_colour_bar, colour_scale, shape_key


def plot_directionality(
    con: Result,
    eeg_info: mne.Info | None = None,
    nirs_info: mne.Info | None = None,
    *,
    bands: str | Sequence[str] | None = None,
    chromophores: str | Sequence[str] | None = None,
    labels: bool | Sequence[str] = False,
    vmax: float | None = None,
    axes: Axes | Sequence[Axes] | Array | None = None,
    colorbar: bool = True,
    legend: bool = True,
    show: bool = True,
) -> Figure:
    """Draw a mark for each test at its fNIRS site, on a head for each band and chromophore.

    A mark's shape is its verdict: ▲ where the EEG drives the fNIRS, and ▼ for the reverse. Its
    colour is the signed gain, or the direction index in a result that has no gain. Only
    findings are coloured. Where a site has several seeds, each finding lies on a line to its
    seed. Without positions, and for :func:`~mne_gpccm.directed_connectivity`, the result is
    drawn as a matrix.

    Parameters
    ----------
    con : Connectivity
        A result without windows.
    eeg_info, nirs_info : mne.Info | None
        Of the recordings. The first serves for both if it holds both kinds.
    bands, chromophores : str | list of str | None
        Draw these, such as ``"alpha"`` and ``"hbo"``. By default, a head is drawn only if
        something was found on it.
    labels : bool | list of str
        True names the sites that have a finding; a list names those sites and electrodes.
    vmax : float | None
        The end of the colour bar, in its unit, so that several figures can share a scale.
    axes : Axes | list of Axes | None
        Draw into these, one for each head: all bands of one chromophore, then the next.
        If there are axes for the empty heads too, they are drawn.
    colorbar, legend : bool
        Whether to add the colour bar, and the key to the shapes.
    show : bool
        Whether to show the figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which is 3.4 inches wide for one head and at most 7 for several.
    """
    settings, table = get_settings(con), to_dataframe(con)
    if "time" in table:
        raise ValueError("This result runs over time. Draw it with plot_windows or plot_moments.")
    if vmax is not None:
        check_positive(vmax, "vmax")
    choices = {"band": bands, "chromophore": chromophores}
    for column, names in choices.items():
        table = _chosen(table, column, names)
    table, label = _with_value(table, settings)
    places = _places(con, settings, table, eeg_info, nirs_info)
    if places is None:
        drawing = lay_out_matrices(table, axes)
    else:
        free = [column for column, names in choices.items() if names is None]
        drawing = lay_out_heads(table.fillna({"chromophore": ""}), free, axes)
    is_alone = len(figure_of(drawing.axes[0]).axes) == len(drawing.axes)
    if not table.verdict.isin(COLOURED).any():
        drawing = drawing._replace(note=f"Nothing was found in {table.p_value.count()} tests.")
    colours = colour_scale(drawing.rows.value, drawing.rows.verdict, vmax)
    if colorbar:
        add_colour_bar(drawing.axes, colours, label)
    verdicts = drawing.rows.verdict
    if places is None:
        draw_matrices(drawing, colours)
        key = shape_key(verdicts[verdicts != "none"], settings)
    else:
        draw_heads(drawing, places, colours, labels)
        key = shape_key(verdicts, settings)
        if places.electrodes:
            key.append(Line2D([], [], label="electrode", **ELECTRODE))
    if legend:
        _add_key(drawing, key, is_alone)
    return finish(figure_of(drawing.axes[0]), show)


def _chosen(table: pd.DataFrame, column: str, names: str | Sequence[str] | None) -> pd.DataFrame:
    """Keep the rows that have these names, in their order."""
    if names is None:
        return table
    listed = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    known = table[column].dropna().unique().tolist() if column in table else []
    if not listed:
        raise ValueError(f"The list of {column}s is empty. Name at least one, or pass None.")
    for name in listed:
        check_choice(name, column, known)
    return pd.concat([table[table[column] == name] for name in listed])


def _with_value(table: pd.DataFrame, settings: Settings) -> tuple[pd.DataFrame, str]:
    if has_gains(table):
        return table.assign(value=MICRO * table.gain), f"Gain (µM per {seed_unit(settings)})"
    return table.assign(value=table.direction), "Direction index"


def _places(
    con: Result,
    settings: Settings,
    table: pd.DataFrame,
    eeg: mne.Info | None,
    nirs: mne.Info | None,
) -> Places | None:
    if eeg is None or "members" not in settings:
        return None
    try:
        return find_places(get_nodes(con, settings), table, eeg, eeg if nirs is None else nirs)
    except LayoutError as error:
        logger.info(f"Drawing a matrix. {error}")
        return None


def _add_key(drawing: Drawing, key: list[Line2D], is_alone: bool) -> None:
    """Put the key under the figure, or by the first panel if the figure holds more."""
    first, figure = drawing.axes[0], figure_of(drawing.axes[0])
    look = {"handles": key, "frameon": False, "fontsize": FONT - 1, "handletextpad": 0.1}
    look |= {"columnspacing": 0.8, "title": drawing.note, "title_fontsize": FONT - 1}
    if is_alone:
        figure.legend(loc="outside lower center", ncols=max(int(figure.get_figwidth()), 1), **look)
    elif first.axison:  # a matrix, which has its labels below
        first.legend(loc="lower center", bbox_to_anchor=(0.5, 1.05), ncols=2, **look)
    else:
        first.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, **look | {"title": ""})
