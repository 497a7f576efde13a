"""Named series on one clock: what signal extraction hands to the measures."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from .faults import Fault
from .jit import kernel
from .nodes import Node
from .timescale import SECONDS, Timescale
from .typing import Array


@dataclass(frozen=True, eq=False)
class Series:
    """Series on one clock, in unbroken segments that are joined end to end.

    Attributes
    ----------
    data : ndarray, shape (n_series, n_times)
        NaN marks samples that must not be used.
    nodes : tuple of Node
        Who each series is.
    sfreq : float
        Samples per second.
    times : ndarray, shape (n_times,)
        In s. For epochs, the time from each epoch's event.
    edges : ndarray of int
        Where each segment starts, then ``n_times``. No state straddles an edge.
    runs : ndarray of int
        The same for runs, each of which is normalised as a whole.
    selected : ndarray of bool, shape (n_times,)
        The samples to test: those of a condition or of a window.
    epoched : bool
        Whether the segments are exchangeable epochs of one length.
    leverage : float
        The share of the degrees of freedom that regression has used up.
    faults : dict
        By row, why a series holds no data.
    timescale : Timescale
        How slow the responses are that are sought.
    evoked : ndarray | None
        The mean responses to a task, which were subtracted from ``data``.
    """

    data: Array
    nodes: tuple[Node, ...]
    sfreq: float
    times: Array
    edges: Array
    runs: Array
    selected: Array
    epoched: bool = False
    leverage: float = 0.0
    faults: dict[int, Fault] = field(default_factory=dict)
    timescale: Timescale = SECONDS
    evoked: Array | None = None

    @property
    def pace(self) -> float:
        """Samples per unit of the timescale."""
        return self.sfreq * self.timescale.unit

    @property
    def drift_lag(self) -> float:
        """The lag in samples that says what counts as drift beside a response."""
        return self.timescale.drift * self.pace

    @property
    def names(self) -> list[str]:
        """A name per series."""
        return [node.label for node in self.nodes]

    def pick(self, rows: Array) -> "Series":
        """Keep some rows."""
        return self.derived(rows.tolist(), self.data[rows])

    def derived(self, rows: Collection[int], data: Array) -> "Series":
        """Give each row of ``data`` the node and the fault of the row that it was made from."""
        faults = {k: self.faults[row] for k, row in enumerate(rows) if row in self.faults}
        nodes = tuple(self.nodes[row] for row in rows)
        evoked = None if self.evoked is None else self.evoked[list(rows)]
        return replace(self, data=data, nodes=nodes, faults=faults, evoked=evoked)

    def joined(self, *others: "Series") -> "Series":
        """Append the rows of series on the same clock."""
        parts = [self, *others]
        starts = edges_of([len(part.nodes) for part in parts]).tolist()
        evoked = [part.evoked for part in parts if part.evoked is not None]
        return replace(
            self,
            data=np.vstack([part.data for part in parts]),
            nodes=tuple(node for part in parts for node in part.nodes),
            faults={k + row: f for part, k in zip(parts, starts) for row, f in part.faults.items()},
            evoked=np.vstack(evoked) if len(evoked) == len(parts) else None,
        )

    def selecting(self, selected: Array) -> "Series":
        """Select other samples."""
        return replace(self, selected=selected)

    def during(self, start: float, length: float) -> "Series":
        """Select ``length`` seconds from ``start`` on."""
        elapsed = (self.times - start) * self.sfreq + 0.5
        inside = (elapsed >= 0) & (elapsed < round(length * self.sfreq))
        return replace(self, selected=self.selected & inside)


def slices(edges: Array) -> list[slice]:
    """Turn edges into the slices between them."""
    return [slice(start, stop) for start, stop in pairwise(edges)]


def edges_of(lengths: list[int]) -> Array:
    """Return the edges of pieces that are joined end to end."""
    return np.cumsum([0, *lengths])


def stretches(mask: Array, edges: Array | None = None) -> Array:
    """Find the (start, stop) of each unbroken stretch of True, cut at the edges."""
    joined = np.zeros(len(mask) + 1, bool)
    joined[1:-1] = mask[1:] & mask[:-1]
    if edges is not None:
        joined[edges] = False
    starts, lasts = mask & ~joined[:-1], mask & ~joined[1:]
    return np.array([starts.nonzero()[0], lasts.nonzero()[0] + 1]).T


def covered(spans: Array, n_times: int) -> Array:
    """Mark the samples inside any (start, stop) span."""
    marks = np.zeros(n_times, bool)
    for start, stop in np.maximum(spans, 0).astype(int).reshape(-1, 2).tolist():
        marks[start:stop] = True
    return marks


def by_gaps(good: Array) -> Iterator[tuple[Array, Array]]:
    """Yield the rows that have the same ``good`` samples, if any, with a mask of those."""
    groups: dict[bytes, list[int]] = {}
    for row, pattern in enumerate(np.packbits(good, axis=1)):
        groups.setdefault(pattern.tobytes(), []).append(row)
    for pattern, rows in groups.items():
        if any(pattern):
            yield np.array(rows), good[rows[0]]


def bridged(data: Array) -> Array:
    """Draw straight lines across gaps, so that a filter cannot smear their content."""
    out = np.array(data, np.result_type(data, 0.0), order="C")
    _bridge(out)
    return out


@kernel
def _bridge(data: Array) -> None:
    """Hold the nearest value in a gap at either end; a row without any becomes zeros."""
    n = data.shape[1]
    for row in range(len(data)):
        x, left = data[row], -1
        for right in range(n + 1):
            if right < n and not np.isfinite(x[right]):
                continue
            if right - left > 1:
                last = x[right] if right < n else x[left] if left >= 0 else 0.0
                first = x[left] if left >= 0 else last
                for i in range(left + 1, right):
                    x[i] = first + (last - first) * ((i - left) / (right - left))
            left = right


def lagged(data: Array, lags: Array, edges: Array) -> Array:
    """Delay rows by each lag, shape (..., n_lags, n_times); a segment's ends are held."""
    lengths = np.diff(edges)
    first, last = edges[:-1].repeat(lengths), edges[1:].repeat(lengths) - 1
    return data.take(np.clip(np.arange(edges[-1]) - lags[:, None], first, last), axis=-1)


def emphasised(data: Array, emphasis: float, step: int, edges: Array) -> Array:
    """Subtract a share of the value ``step`` samples earlier, which whitens slow series roughly."""
    out = data - emphasis * np.roll(data, step, axis=-1)
    out[..., covered(np.c_[edges, edges + step], data.shape[-1])] = np.nan
    return out
