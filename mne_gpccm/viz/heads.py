"""A mark for each test, on a head for each band and chromophore."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import mne
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.spatial import KDTree

from ..core.checks import check_choice
from ..core.nodes import Modality, Node
from ..core.typing import Array
from ..signals.sensors.channels import check_kinds, good_electrodes, optical_sites
from ..signals.sensors.pairing import site_positions
from ..signals.sensors.positions import LayoutError, head_positions
from .layout import draw_outline, flattened
from .style import CHROMOPHORES, GREY, MARKS, MAX_PANELS, figure_of, given_axes, literal
from .verdicts import COLOURED, COLUMN, FINDINGS, FONT, PAGE, ColourScale, Drawing

ELECTRODE: dict[str, Any] = {
    "marker": "o",
    "markersize": 1.5,
    "color": "black",
    "markeredgewidth": 0,
    "ls": "",
}


class Places(NamedTuple):
    """Points on the flat head, by name."""

    electrodes: dict[str, Array]
    seeds: dict[str, Array]
    sites: dict[str, Array]


def find_places(nodes: list[Node], table: pd.DataFrame, eeg: mne.Info, nirs: mne.Info) -> Places:
    """Place the table's sites, and seeds that share a site, at the centre of their channels."""
    if not isinstance(eeg, mne.Info) or not isinstance(nirs, mne.Info):
        raise TypeError("Pass the recordings' info, as in (con, eeg.info, nirs.info).")
    check_kinds(eeg, nirs)
    seeds = {node.name: node.members for node in nodes if node.modality is Modality.NEURAL}
    sites: dict[str, set[str]] = {}
    for node in nodes:
        if node.site is not None:
            sites.setdefault(node.site, set()).update(node.members)
    used = [set().union(*groups.values()) for groups in (seeds, sites)]
    if absent := (used[0] - set(eeg.ch_names)) | (used[1] - set(optical_sites(nirs))):
        raise ValueError(f"The info lacks {sorted(absent)}. Pass that of the result's recordings.")
    try:
        electrodes = head_positions(eeg, sorted({*used[0], *good_electrodes(eeg)}), "EEG")
    except LayoutError:  # as for components and sources, whose sites can be drawn all the same
        electrodes = {}
    points = site_positions(nirs, sorted(used[1]), eeg if electrodes else None)
    # A seed needs a place only to tell it from the other seeds of its site.
    rivals = table.seed[table.groupby("site").seed.transform("nunique") > 1].unique()
    needed = {name for seed in rivals for name in seeds[seed]}
    if unplaced := (needed - set(electrodes)) | (used[1] - set(points)):
        raise LayoutError(f"Channels {sorted(unplaced)} have no position.")
    return Places(
        {name: flattened(point) for name, point in electrodes.items()},
        {seed: _centre(seeds[seed], electrodes) for seed in rivals},
        {name: _centre(members, points) for name, members in sites.items()},
    )


def lay_out_heads(
    table: pd.DataFrame, free: list[str], axes: Axes | Sequence[Axes] | Array | None
) -> Drawing:
    """Make a panel for each band and chromophore; ``free`` ones are kept if they hold a finding."""
    found = table.verdict.isin(COLOURED)
    kinds, bands = (pd.factorize(table[key])[0] for key in ("chromophore", "band"))
    panel = pd.Series(kinds * (bands.max() + 1) + bands, table.index)
    # Whatever the user named gets a panel even if that is empty, and so does a bare result.
    named = [table[key] for key in ("chromophore", "band") if key not in free] or [0 * panel]
    is_first = panel == panel.groupby(named).transform("min")
    is_bare = ~found.groupby(named).transform("any")
    kept = found.groupby(panel).transform("any") | (is_first & is_bare)
    if axes is not None and np.size(np.array(axes, object)) == panel.nunique():
        kept[:] = True
    rows = table[kept].assign(panel=panel[kept].rank(method="dense").astype(int) - 1)
    titles = [_title(own.iloc[0]) for _, own in rows.groupby("panel")]
    listed = _new_axes(rows, len(titles)) if axes is None else given_axes(axes, titles)
    for one, title in zip(listed, titles):
        one.set_title(literal(title), fontsize=FONT + 1, pad=2)
    others = " and ".join(f"{key}s" for key in free)
    note = "" if kept.all() else f"Nothing was found in the other {others}."
    return Drawing(listed, rows, note)


def draw_heads(
    drawing: Drawing, places: Places, colours: ColourScale, labels: bool | Sequence[str]
) -> None:
    """Draw the rows' ``value`` and verdict."""
    dots, sites = (
        np.reshape(list(own.values()), (-1, 2)) for own in (places.electrodes, places.sites)
    )
    reach = max(1.2, 0.08 + np.abs([*dots, *sites]).max())
    spacing = np.median(KDTree(sites).query(sites, [2])[0]) / (2 * reach)
    for axes, (_, rows) in zip(drawing.axes, drawing.rows.groupby("panel")):
        draw_outline(axes, reach)
        axes.plot(*dots.T, label="electrode", zorder=1, **ELECTRODE)
        points_wide = 72 * axes.get_position().width * figure_of(axes).get_figwidth()
        size = float(np.clip(spacing * points_wide, 4, 10))
        _draw_marks(axes, rows, places, colours, size)
        _draw_labels(axes, _labelled(rows, places, labels), reach)


def _draw_labels(axes: Axes, points: dict[str, Array], reach: float) -> None:
    """Stack names beside the head, since between close sites they would hide each other."""
    line = {"arrowstyle": "-", "color": GREY, "lw": 0.4, "shrinkA": 0, "shrinkB": 2}
    for side, align in ((-1, "right"), (1, "left")):
        names = [name for name, (x, _) in points.items() if np.copysign(1, x) == side]
        names.sort(key=lambda name: points[name][1])
        if not names:
            continue
        half = min(0.08 * (len(names) - 1), reach)
        middle = np.clip(np.mean([points[name][1] for name in names]), half - reach, reach - half)
        for name, y in zip(names, np.linspace(middle - half, middle + half, len(names))):
            axes.annotate(
                literal(name),
                tuple(points[name]),
                (side * reach, y),
                ha=align,
                va="center",
                fontsize=FONT - 2,
                arrowprops=line | {"relpos": ((1 - side) / 2, 0.5)},
                zorder=0,
            )


def _centre(names: Collection[str], points: dict[str, Array]) -> Array:
    return flattened(np.mean([points[name] for name in sorted(names)], axis=0))


def _title(row: pd.Series) -> str:
    return ", ".join(filter(None, [row.band, CHROMOPHORES.get(row.chromophore)]))


def _new_axes(rows: pd.DataFrame, count: int) -> list[Axes]:
    if count > MAX_PANELS:
        raise ValueError(f"{count} heads are too many to draw. Choose fewer with bands=.")
    is_full = count == rows.band.nunique() * rows.chromophore.nunique()
    columns = count if count <= 3 else 3
    if is_full and count > 3 and rows.band.nunique() <= 5:
        columns = rows.band.nunique()
    n_rows, width = -(-count // columns), COLUMN if count == 1 else PAGE
    side = min((width - 0.8) / columns, 2.7)
    size = side * columns + 0.8, (side + 0.2) * n_rows + 0.6
    figure = plt.figure(figsize=size, layout="constrained")
    return [figure.add_subplot(n_rows, columns, k + 1) for k in range(count)]


def _draw_marks(
    axes: Axes, rows: pd.DataFrame, places: Places, colours: ColourScale, size: float
) -> None:
    sites = np.array([places.sites[site] for site in rows.site])
    seeds = np.array([places.seeds.get(seed, site) for seed, site in zip(rows.seed, sites)])
    # A site with several seeds has a mark for each finding, on a line toward its seed.
    moved = (rows.site.duplicated(keep=False) & rows.verdict.isin(COLOURED)).to_numpy()
    points = np.where(moved[:, None], (sites + seeds) / 2, sites)
    axes.plot(*np.stack([sites[moved], seeds[moved]], axis=1).T, color=GREY, lw=0.4, zorder=1)
    for verdict, look in reversed(MARKS.items()):
        if not (own := (rows.verdict == verdict).to_numpy()).any():
            continue
        if verdict in COLOURED:
            scale = 1.0 if verdict in ("forward", "reverse") else 0.65
            style = {"c": rows.value[own], "edgecolors": "black", "plotnonfinite": True, **colours}
        elif verdict == "none":
            scale, style = 0.4, {"facecolors": "white", "edgecolors": GREY}
        else:
            scale, style = 0.5, {"color": GREY}
        x, y = points[own].T
        axes.scatter(
            x, y, (scale * size) ** 2, marker=look["marker"], lw=0.5, label=verdict, **style
        )


def _labelled(rows: pd.DataFrame, places: Places, labels: bool | Sequence[str]) -> dict[str, Array]:
    known = places.electrodes | places.sites
    if isinstance(labels, bool):
        names = rows.site[rows.verdict.isin(FINDINGS)] if labels else []
    else:
        names = [labels] if isinstance(labels, str) else labels
    for name in names:
        check_choice(name, "site or electrode", known)
    return {name: known[name] for name in names}
