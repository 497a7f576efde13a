"""Regressors that are computed a few samples at a time, so that long series fit in memory."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...core.typing import Array

VALUES_AT_ONCE = 2**22


class Design(NamedTuple):
    """Rows of regressors over the samples of a series."""

    n_rows: int
    at: Callable[[Array], Array]
    """Takes samples in order, and returns an array of shape (n_rows, n_samples)."""

    @staticmethod
    def of(rows: Array) -> "Design":
        """Wrap regressors that are already computed."""
        return Design(len(rows), lambda samples: rows[:, samples])

    @staticmethod
    def stacked(parts: "list[Design]") -> "Design":
        """Join the rows of several designs."""

        def at(samples: Array) -> Array:
            return np.vstack([np.empty((0, len(samples))), *(part.at(samples) for part in parts)])

        return Design(sum(part.n_rows for part in parts), at)

    def chunks(self, samples: Array) -> Iterator[tuple[Array, Array]]:
        """Yield some of the samples at a time, with the rows there."""
        size = max(VALUES_AT_ONCE // max(self.n_rows, 1), 1)
        for start in range(0, len(samples), size):
            yield samples[start : start + size], self.at(samples[start : start + size])

    def cached(self, n_times: int) -> "Design":
        """Compute the rows once and for all, if they are small."""
        if self.n_rows * n_times > VALUES_AT_ONCE:
            return self
        return Design.of(self.at(np.arange(n_times)))
