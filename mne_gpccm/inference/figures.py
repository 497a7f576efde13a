"""What a test says of its pairs."""

from dataclasses import dataclass, fields

import numpy as np

from ..core.typing import Array


@dataclass
class Figures:
    """A value per pair, or per pair and window; a single one stands for all.

    The names are those of a result's columns. What was not computed is NaN.
    """

    direction: Array
    forward: Array
    reverse: Array
    p_surrogate: Array
    n_surrogates: Array | float
    null: Array
    """The surrogates' direction indices, along a last axis."""
    p_value: Array | float = np.nan
    p_forward: Array | float = np.nan
    p_reverse: Array | float = np.nan
    folded: Array | float = 0
    dim: Array | float = np.nan
    lag: Array | float = np.nan
    n_states: Array | float = np.nan


class Table:
    """Gathers figures by pair and window."""

    def __init__(self, n_pairs: int, n_windows: int, n_kept_surrogates: int) -> None:
        shape = n_pairs, n_windows
        self.columns = {f.name: np.full(shape, np.nan) for f in fields(Figures) if f.name != "null"}
        self.null = np.full((*shape, n_kept_surrogates), np.nan, np.float32)

    def enter(self, pairs: list[int], window: int, figures: Figures) -> None:
        """Fill in some pairs of one window."""
        for name, column in self.columns.items():
            column[pairs, window] = getattr(figures, name)
        null = figures.null[:, : self.null.shape[2]]
        self.null[pairs, window, : null.shape[1]] = null

    @property
    def figures(self) -> Figures:
        """All of them, shape (n_pairs, n_windows)."""
        return Figures(**self.columns, null=self.null)
