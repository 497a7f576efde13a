"""Read ``indices=(seeds, targets)``."""

from collections.abc import Sequence, Set
from itertools import combinations

import numpy as np

from ...core.checks import check_choice, check_integer, check_pair
from ...core.limits import check_tests

Indices = tuple[Sequence[int | str], Sequence[int | str]]


def index_pairs(
    indices: Indices | None,
    names: Sequence[str],
    bad: Set[int] = frozenset(),
    stim: Set[int] = frozenset(),
) -> list[tuple[int, int]]:
    """List pairs of rows, without bad ones; by default each once, without stim."""

    def row(item: int | str) -> int:
        if isinstance(item, str):
            check_choice(item, "signal", names)
            return names.index(item)
        check_integer(item, "An index", 0, len(names) - 1)
        return int(item)

    if indices is None:
        rows = [k for k in range(len(names)) if k not in bad | stim]
        check_tests(len(rows) * (len(rows) - 1) // 2)
        pairs = list(combinations(rows, 2))
    else:
        sides = check_pair(indices, "indices", "(seeds, targets)")
        seeds, targets = ([row(i) for i in np.atleast_1d(np.array(s, object))] for s in sides)
        if len(seeds) != len(targets) or any(np.equal(seeds, targets)):
            raise ValueError(
                "indices must be (seeds, targets) of one length, with no signal paired "
                f"with itself, got {indices!r}."
            )
        pairs = [pair for pair in zip(seeds, targets) if bad.isdisjoint(pair)]
    if not pairs:
        raise ValueError("There is no pair to test. Pass two signals that are not marked bad.")
    return pairs
