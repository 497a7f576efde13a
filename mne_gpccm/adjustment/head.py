"""Regress the rest of the head out of each target: other sites' blood, the eyes and muscle.

Systemic physiology reaches every site. It hides local links, and wherever it reaches the EEG
too it makes arrows. A target that is freed of it shares none of it with any seed, so the seeds
stay as they are.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft, linalg

from ..core.drift import without_drift
from ..core.grid import MEMORY, Grid, filled
from ..core.head import Head
from ..core.limits import check_series
from ..core.nodes import Modality
from ..core.rows import Rows
from ..core.series import Series
from ..core.threads import map_rows
from ..core.typing import Array
from .components import MAX_COMPONENTS, find_components
from .regression import Fitted, LaggedRegression
from .sites import distant_sites, linked_sites, shown_artefacts

# Ticks either way, for the two leading components and for the others. Every tick between is a
# lag too: with gaps, the fit at high frequencies would disturb that at low ones.
LONG_REACH, SHORT_REACH = 9, 1
ARTEFACT_LAGS = range(-2, 15)  # it acts on the blood from at once to as late as a response
TICKS_A_REGRESSOR = 6  # so that the regression takes a sixth of the data at most


class Adjusted(NamedTuple):
    """Targets without the rest of the head, a value per pair."""

    targets: Array
    """Rows."""
    n_sites: Array
    """How many other sites were regressed out."""
    n_components: int = 0
    regression: LaggedRegression | None = None
    fitted: Fitted | None = None
    fits: Array = np.empty(0, int)
    """Each pair's row of ``fitted``."""

    def residual(self, spectra: Array, pairs: Array) -> Array:
        """Return what the regression would leave of some spectra in those pairs' targets."""
        if self.regression is None or self.fitted is None:
            return spectra
        return spectra - self.regression.predict(spectra, self.fitted, self.fits[pairs])

    @property
    def n_regressors(self) -> int:
        """For each target."""
        return 0 if self.regression is None else len(self.regression.index)


def head_rows(head: Head) -> Array:
    """Return a row per site: of HbO, which holds the most systemic signal, or else of HbR."""
    kinds = np.array([node.chromophore for node in head.series.nodes])
    hbo, hbr = (np.flatnonzero(kinds == kind) for kind in ("hbo", "hbr"))
    return hbo if 2 * len(hbo) >= len(hbr) else hbr


def adjust_for_head(
    rows: Rows, seeds: Array, targets: Array, head: Head | None, artefacts: Series | None
) -> Adjusted:
    """Regress out of each pair's target the distant sites' components and the artefacts, with lags.

    ``seeds`` has the rows that each pair's seed may be, shape (n_pairs, n_choices).
    """
    series, white, grid = rows.series, rows.whitened, rows.grid
    channels, lags = np.empty((0, len(grid.freqs)), "c8"), []
    weights, usable = np.empty((0, 0), "f4"), np.empty((len(targets), 0), bool)
    if head is not None and len(sites := head_rows(head)) > 1:
        blood, good = on_grid(head.series.data[sites], series, grid)
        reaches = _reaches(int(good.any(axis=0).sum()) // TICKS_A_REGRESSOR)
        components = find_components(blood, good, len(reaches))
        weights = components.weights
        channels, lags = fft.rfft(blood), [range(-own, own + 1) for own in reaches[: len(weights)]]
        distinct, which = np.unique(targets, return_inverse=True)
        nodes = [series.nodes[row] for row in distinct]
        names = [head.series.nodes[row].members[0] for row in sites]
        usable = np.zeros((len(nodes), len(sites)), bool)
        if optical := [k for k, node in enumerate(nodes) if node.modality is Modality.HAEMOGLOBIN]:
            usable[optical] = distant_sites(
                [nodes[k].members for k in optical], names, head.positions
            )
        usable = usable[which] & ~linked_sites(white.white, seeds, blood, good, components, grid)
    n_components, n_sites = len(weights), usable.sum(axis=1)
    colour = np.mean(np.abs(channels if n_components else white.spectrum[targets]) ** 2, axis=0)
    count = 0 if artefacts is None else len(artefacts.data)
    if artefacts is not None and count:
        noises = fft.rfft(on_grid(artefacts.data, series, grid)[0])
        channels = np.vstack([channels, noises])
        lags = lags + [ARTEFACT_LAGS] * count
        weights = linalg.block_diag(weights, np.eye(count, dtype="f4"))
        usable = np.pad(usable, ((0, 0), (0, count)))
    if not (usable.any() or count):
        return Adjusted(targets, n_sites)
    keys = np.c_[targets, np.packbits(usable, axis=1)]
    _, firsts, fits = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    check_series(len(firsts), len(series.times))
    regression = LaggedRegression(channels, colour, lags, grid)

    def regress(part: slice) -> tuple[Array, Fitted]:
        own = targets[firsts[part]]
        spectra, good = white.spectrum[own], white.good[own]
        fitted = regression.prepared(weights * usable[firsts[part], None], good)
        explained = regression.predict(spectra, fitted)
        if count:
            left = fft.irfft((spectra - explained) * white.gain[own]) * good
            shown = shown_artefacts(noises, left, grid)
            if len(some := np.flatnonzero(shown.any(axis=1))):
                fitted.mixes[some, n_components:] = weights[n_components:] * shown[some, :, None]
                again = regression.prepared(fitted.mixes[some], good[some])
                fitted.inverse[some], explained[some] = (
                    again.inverse,
                    regression.predict(spectra[some], again),
                )
        shared = grid.samples(explained)
        return series.data[own] - white.scale[own, None] * shared, fitted

    width = regression.index.size // 8
    data, parts = zip(*map_rows(regress, len(firsts), width, rows.n_jobs, "Rest of the head"))
    fitted = Fitted(*map(np.concatenate, zip(*parts)))
    added = rows.add(targets[firsts], np.vstack(data))
    return Adjusted(added[fits], n_sites, n_components, regression, fitted, fits)


def _reaches(budget: int) -> list[int]:
    """Give as many components their reach as a budget of regressors allows, and one at least."""
    long, short = 2 * LONG_REACH + 1, 2 * SHORT_REACH + 1
    n_long = 2 if budget >= 2 * long + 3 * short else 1
    n_short = max(budget - n_long * long, 0) // short
    return ([LONG_REACH] * n_long + [SHORT_REACH] * n_short)[:MAX_COMPONENTS]


def on_grid(data: Array, series: Series, grid: Grid) -> tuple[Array, Array]:
    """Return standardised channels by tick. In its own gaps, a channel follows the others."""
    data = without_drift(data, series.runs, series.drift_lag)[0]
    present = np.isfinite(data)
    if (present != present[0]).any():
        values = np.where(present, data, 0)
        loading = values @ values.sum(axis=0) / present.sum(axis=1)
        seen = loading**2 @ present
        common = np.outer(loading, loading @ values / np.where(seen > 0, seen, np.nan))
        data = common + filled((data - common).astype(np.float32, order="C"), MEMORY * series.pace)
    return fft.irfft(grid.slow_part(grid.spectra(data))), grid.ticks(present)
