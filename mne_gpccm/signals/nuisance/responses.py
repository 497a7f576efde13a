"""Piecewise linear responses to events, as regressors."""

from typing import NamedTuple

import numpy as np

from ...core.typing import Array
from .design import Design

LEAD, TAIL = 3.0, 30.0  # s; how early a response may start, and how long it takes to settle
WIDENING = 1.55


class Response(NamedTuple):
    """A response that is zero up to its first knot, and has a free value at the others."""

    onsets: Array
    knots: Array
    """In s from an onset."""
    ends: Array | None = None
    """With these it settles at its last value, and is undone at each end. Otherwise its
    last value is zero."""

    @property
    def n_rows(self) -> int:
        """The number of free values."""
        return len(self.knots) - (2 if self.ends is None else 1)

    def at(self, times: Array) -> Array:
        """Return a regressor for each free value, at ordered times."""
        rows = _steps(times, self.onsets, self.knots)
        return rows[:-1] if self.ends is None else rows - _steps(times, self.ends, self.knots)


def even_knots(length: float, spacing: float) -> Array:
    """Space knots evenly, for a response of any shape."""
    return np.arange(np.ceil((length + LEAD) / spacing) + 1) * spacing - LEAD


def widening_knots(spacing: float) -> Array:
    """Space a few knots ever wider, for the response to a step: fast at first, then slow."""
    count = max(int(np.log(TAIL / (3 * spacing)) / np.log(WIDENING)), 0) + 1
    return spacing * np.r_[-1.5, 0, 1.5, 3 * WIDENING ** np.arange(count)]


def response_design(responses: list[Response], times: Array) -> Design:
    """Evaluate responses at the times of a series' samples, which may be in any order."""

    def at(samples: Array) -> Array:
        order = np.argsort(times[samples], kind="stable")
        rows = [response.at(times[samples[order]]) for response in responses]
        block = np.vstack([np.empty((0, len(samples))), *rows])
        return block if np.all(np.diff(order) > 0) else block[:, np.argsort(order)]

    return Design(sum(response.n_rows for response in responses), at)


def _steps(times: Array, onsets: Array, knots: Array) -> Array:
    """Sum a tent at each knot but the first over the onsets; the last tent stays up."""
    starts, stops = (times.searchsorted(onsets + lag) for lag in knots[[0, -1]])
    counts, n = stops - starts, len(times)
    columns = np.arange(counts.sum()) + (starts - (counts.cumsum() - counts)).repeat(counts)
    place = np.interp(times[columns] - onsets.repeat(counts), knots, np.arange(len(knots)))
    knot = np.minimum(place.astype(int), len(knots) - 2)
    cells, part = knot * n + columns, place - knot
    rows = np.bincount(np.r_[cells, cells + n], np.r_[1 - part, part], len(knots) * n)
    rows = rows.astype(float, copy=False).reshape(len(knots), n)
    rows[-1] += np.bincount(stops, minlength=n + 1).cumsum()[:-1]
    return rows[1:]
