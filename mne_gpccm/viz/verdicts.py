"""How verdicts and their values are drawn: a shape for the one, a colour for the other."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from ..core.typing import Array
from ..results.schema import Settings
from .style import GREY, MARKS, figure_of

FINDINGS = ("forward", "reverse", "global", "undirected")
# A statistic without a test has no verdict to show, only its value.
COLOURED = (*FINDINGS, "not tested")
FONT = 8  # pt; figures are made at the size at which they are printed
COLUMN, PAGE = 3.4, 7.0  # inches; a journal's usual widths


class ColourScale(TypedDict):
    """Keywords for any of Matplotlib's mappables."""

    cmap: str
    norm: Normalize


class Drawing(NamedTuple):
    """Panels that still lack their colour bar and their key."""

    axes: list[Axes]
    rows: pd.DataFrame  # those that were drawn
    note: str  # what was left out


def colour_scale(values: pd.Series, verdicts: pd.Series, vmax: float | None = None) -> ColourScale:
    """Centre the colours on zero and fit them to the findings, so that noise stays pale."""
    sizes = values.abs().fillna(0)
    coloured = sizes[verdicts.isin(COLOURED)]
    limit = vmax or (1.15 * coloured.max() if coloured.any() else 5 * sizes.max()) or 1.0
    return {"cmap": "RdBu_r", "norm": Normalize(-limit, limit)}


def opacity(verdicts: ArrayLike) -> Array:
    """Fade the cells of an image in which nothing was found."""
    return np.where(np.isin(verdicts, COLOURED), 1.0, 0.15)


def verdict_words(settings: Settings) -> dict[str, str]:
    """Say what each verdict means, in a few words."""
    a, b = ("EEG", "fNIRS") if "members" in settings else ("seed", "target")
    words = {"forward": f"{a} → {b}", "reverse": f"{b} → {a}", "none": "nothing found"}
    return {verdict: words.get(verdict, verdict) for verdict in MARKS}


def verdict_key(verdicts: ArrayLike, settings: Settings) -> list[Line2D]:
    """Explain both directions, and the other verdicts that are drawn."""
    shown, words = {"forward", "reverse", *np.ravel(verdicts)}, verdict_words(settings)
    return [
        Line2D([], [], ls="", label=words[verdict], **look)
        for verdict, look in MARKS.items()
        if verdict in shown
    ]


def shape_key(verdicts: ArrayLike, settings: Settings) -> list[Line2D]:
    """Explain the shapes alone, where colour stands for a value."""
    key, nothing = verdict_key(verdicts, settings), verdict_words(settings)["none"]
    for line in key:
        line.set(markerfacecolor="white", markeredgecolor="black", markeredgewidth=0.6)
        if line.get_label() == nothing:
            line.set(markersize=3, markeredgecolor=GREY)
    return key


def add_colour_bar(axes: Sequence[Axes], colours: ColourScale, label: str) -> None:
    """Put a colour bar of a modest length beside the panels."""
    figure = figure_of(axes[0])
    height = np.ptp([one.get_position().intervaly for one in axes]) * figure.get_figheight()
    bar = figure.colorbar(ScalarMappable(**colours), ax=axes, shrink=min(0.8, 1.8 / height))
    bar.set_label(label, fontsize=FONT)
    bar.ax.tick_params(labelsize=FONT - 1)
    bar.ax.yaxis.get_offset_text().set_fontsize(FONT - 1)
