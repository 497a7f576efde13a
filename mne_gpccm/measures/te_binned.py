"""Transfer entropy from histograms with equally filled bins."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from ..core.checks import check_integer
from ..core.frame import Frame
from ..core.jit import kernel
from ..core.typing import Array
from ..kernels.products import (
    CauseColumns,
    EffectColumns,
    cause_columns,
    effect_columns,
    jackknife_products,
    surrogate_scores,
)
from .base import BatchedMeasure, Scores
from .te import SCHREIBER


@dataclass(frozen=True)
class TEBinned(BatchedMeasure):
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

    def effects(self, data: Array, frame: Frame) -> tuple[EffectColumns, Array]:
        """Mark the rows of each (past bin, present bin), and count them."""
        states = frame.past(binned(data, data.take(frame.rows, 1), self.n_bins))
        cells = states[:, 1:2] * self.n_bins + states[:, :1]
        marks = effect_columns(cells == np.arange(self.n_bins**2)[:, None], frame)
        ones = np.ones((1, 1, len(frame.rows)), np.float32)
        each = np.c_[np.zeros(len(data), int), np.arange(len(data))]
        return marks, jackknife_products(ones, marks.columns, each, frame.blocks)[:, 0]

    def causes(self, data: Array, frame: Frame) -> CauseColumns:
        """Mark the rows of each bin but the last, which takes the remainder."""
        sample = data.take(frame.rows, 1)[:, None]
        past = frame.past(binned(frame.versions(data), sample, self.n_bins))[:, :, None, 1:]
        return cause_columns(past == np.arange(self.n_bins - 1)[:, None, None], frame)

    def scores(
        self, causes: CauseColumns, effects: tuple[EffectColumns, Array], pairs: Array, frame: Frame
    ) -> Scores:
        """Count joint occurrences as sums of products of the marks."""
        (marks, totals), table = effects, _count_log_count(len(frame.rows))

        def transfer(counts: Array, cells: Array) -> Array:
            return np.array([_transfer(a, b, self.n_bins, table) for a, b in zip(counts, cells)])

        def shifted(counts: Array, which: Array) -> Array:
            return transfer(counts, totals[which[:, 1], :, :1].repeat(counts.shape[3], 2))

        counts = jackknife_products(causes.columns, marks.columns, pairs, frame.blocks)
        return Scores(
            transfer(counts, totals[pairs[:, 1]]),
            surrogate_scores(causes, marks, pairs, frame, shifted),
        )


def binned(x: Array, sample: Array, n_bins: int) -> Array:
    """Assign values to bins that hold equal shares of the sample; ties stay together."""
    ordered = np.sort(sample)
    edges, least = ordered[..., np.arange(1, n_bins) * sample.shape[-1] // n_bins], ordered[..., :1]
    # An edge on the least value would leave nothing below it.
    edges = np.where(edges > least, edges, np.nextafter(least, np.inf))
    return np.sum(x[..., None, :] >= edges[..., None], axis=-2)


@lru_cache(maxsize=8)
def _count_log_count(n: int) -> Array:
    counts = np.arange(n + 1.0)
    return special.xlogy(counts, counts)


@kernel
def _transfer(counts: Array, totals: Array, n_bins: int, table: Array) -> Array:
    """H(present | own past) - H(present | both pasts), as the mean over lags."""
    n_lags, n_batch = len(counts) // (n_bins - 1), counts.shape[2]
    out, n = np.zeros(n_batch), np.zeros(n_batch)
    cells = np.empty((n_bins, n_bins, n_batch), np.uint32)  # cause's bin, present bin
    margin = np.zeros(n_batch, np.uint32)

    def add(group: Array, sign: float) -> None:
        for present in range(n_bins):
            for m in range(n_batch):
                margin[m] += group[present, m]
            for m in range(n_batch):
                out[m] += sign * table[group[present, m]]
        for m in range(n_batch):
            out[m] -= sign * table[margin[m]]
            margin[m] = 0

    for past in range(n_bins):
        for lag in range(n_lags):
            for present in range(n_bins):
                cell = past * n_bins + present
                for m in range(n_batch):
                    cells[-1, present, m] = totals[cell, m]
                    n[m] += totals[cell, m]
            if lag == 0:
                add(cells[-1], -float(n_lags))
            for value in range(n_bins - 1):
                for present in range(n_bins):
                    source = counts[value * n_lags + lag, past * n_bins + present]
                    sink, rest = cells[value, present], cells[-1, present]
                    for m in range(n_batch):
                        count = np.uint32(source[m] + np.float32(0.5))
                        sink[m] = count
                        rest[m] -= count
            for value in range(n_bins):
                add(cells[value], 1.0)
    return out / n
