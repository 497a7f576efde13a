"""Transfer entropy from histograms with equally filled bins."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from ..core.checks import check_integer
from ..core.frame import Frame
from ..core.typing import Array
from ..kernels.jit import kernel
from ..kernels.products import (
    CauseColumns,
    EffectColumns,
    cause_columns,
    effect_columns,
    jackknife_products,
    surrogate_products,
)
from .base import Measure, Scores
from .te import SCHREIBER


@dataclass(frozen=True)
class TEBinned(Measure):
    """Binned transfer entropy, ``method="te_binned"``.

    One past value of the effect and one of the cause predict the effect; the result is
    the mean over the cause's ``dim - 1`` lags. Time reversal is used as in :class:`TE`.

    Parameters
    ----------
    n_bins : int
        Four, as in Bauwens et al.
    """

    n_bins: int = 4

    label = "time-reversal-corrected binned transfer entropy"
    reference = SCHREIBER
    mirrored = True

    def __post_init__(self) -> None:
        check_integer(self.n_bins, "n_bins", 2, 8)

    def effect(self, x: Array, frame: Frame) -> tuple[EffectColumns, Array]:
        """Mark the rows of each (past bin, present bin)."""
        present, past = frame.past(binned(x, x[frame.rows], self.n_bins))[:2]
        cells = past * self.n_bins + present
        effect_side = effect_columns(cells == np.arange(self.n_bins**2)[:, None], frame)
        ones = np.ones((1, len(cells)), np.float32)
        return effect_side, jackknife_products(ones, effect_side.columns, frame.blocks)[0]

    def cause(self, x: Array, frame: Frame) -> CauseColumns:
        """Mark the rows of each bin but the last, which takes the remainder."""
        past = frame.past(binned(frame.versions(x), x[frame.rows], self.n_bins))
        return cause_columns(past[:, None, 1:] == np.arange(self.n_bins - 1)[:, None, None], frame)

    def score(self, cause: CauseColumns, effect: tuple, frame: Frame) -> Scores:
        """Count joint occurrences as sums of products of the marks."""
        effect_side, totals = effect
        table = _count_log_count(len(frame.rows))
        observed = jackknife_products(cause.columns, effect_side.columns, frame.blocks)
        surrogate = surrogate_products(cause, effect_side, frame)
        return Scores(
            _transfer(observed, totals, self.n_bins, table),
            _transfer(surrogate, totals[:, :1].repeat(surrogate.shape[2], 1), self.n_bins, table),
        )


def binned(x: Array, sample: Array, n_bins: int) -> Array:
    """Assign values to bins that hold equal shares of the sample; ties stay together."""
    ordered = np.sort(sample)
    edges = ordered[np.arange(1, n_bins) * len(ordered) // n_bins]
    # An edge on the least value would leave nothing below it.
    edges = np.where(edges > ordered[0], edges, np.nextafter(ordered[0], np.inf))
    return sum((x >= edge for edge in edges), np.zeros(x.shape, int))


@lru_cache(maxsize=8)
def _count_log_count(n: int) -> Array:
    counts = np.arange(n + 1.0)
    return special.xlogy(counts, counts)


@kernel
def _transfer(counts: Array, totals: Array, n_bins: int, table: Array) -> Array:
    """H(present | own past) - H(present | both pasts), as the mean over lags."""
    n_lags, n_lanes = len(counts) // (n_bins - 1), counts.shape[2]
    out, n = np.zeros(n_lanes), np.zeros(n_lanes)
    cells = np.empty((n_bins, n_bins, n_lanes), np.uint32)  # cause's bin, present bin
    margin = np.zeros(n_lanes, np.uint32)

    def add(group: Array, sign: float) -> None:
        for present in range(n_bins):
            for m in range(n_lanes):
                margin[m] += group[present, m]
            for m in range(n_lanes):
                out[m] += sign * table[group[present, m]]
        for m in range(n_lanes):
            out[m] -= sign * table[margin[m]]
            margin[m] = 0

    for past in range(n_bins):
        for lag in range(n_lags):
            for present in range(n_bins):
                cell = past * n_bins + present
                for m in range(n_lanes):
                    cells[-1, present, m] = totals[cell, m]
                    n[m] += totals[cell, m]
            if lag == 0:
                add(cells[-1], -float(n_lags))
            for value in range(n_bins - 1):
                for present in range(n_bins):
                    source = counts[value * n_lags + lag, past * n_bins + present]
                    sink, rest = cells[value, present], cells[-1, present]
                    for m in range(n_lanes):
                        count = np.uint32(source[m] + np.float32(0.5))
                        sink[m] = count
                        rest[m] -= count
            for value in range(n_bins):
                add(cells[value], 1.0)
    return out / n
