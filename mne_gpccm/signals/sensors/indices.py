"""Read ``indices=(seeds, targets)`` and ``given=``."""

from collections.abc import Sequence, Set
from itertools import combinations

import numpy as np

from ...core.checks import check_choice, check_integer, check_pair
from ...core.limits import check_tests
from ...core.typing import Array

Indices = tuple[Sequence[int | str], Sequence[int | str]]
Given = str | Sequence[int | str] | None


def index_pairs(
    indices: Indices | None,
    names: Sequence[str],
    bad: Set[int] = frozenset(),
    stim: Set[int] = frozenset(),
) -> list[tuple[int, int]]:
    """List pairs of rows, without bad ones; by default each once, without stim."""
    if indices is None:
        rows = [k for k in range(len(names)) if k not in bad | stim]
        check_tests(len(rows) * (len(rows) - 1) // 2)
        pairs = list(combinations(rows, 2))
    else:
        sides = check_pair(indices, "indices", "(seeds, targets)")
        seeds, targets = (
            [_row(i, names) for i in np.atleast_1d(np.array(s, object))] for s in sides
        )
        if len(seeds) != len(targets) or any(np.equal(seeds, targets)):
            raise ValueError(
                "indices must be (seeds, targets) of one length, with no signal paired "
                f"with itself, got {indices!r}."
            )
        pairs = [pair for pair in zip(seeds, targets) if bad.isdisjoint(pair)]
    if not pairs:
        raise ValueError("There is no pair to test. Pass two signals that are not marked bad.")
    return pairs


def given_rows(
    given: Given, names: Sequence[str], bad: Set[int] = frozenset(), stim: Set[int] = frozenset()
) -> Array:
    """List the rows that pairs are tested beyond."""
    if isinstance(given, str) and given == "all":
        return np.array([k for k in range(len(names)) if k not in bad | stim], int)
    items = np.atleast_1d(np.array([] if given is None else given, object))
    rows = np.unique([_row(item, names) for item in items]).astype(int)
    if marked := [names[row] for row in rows if row in bad]:
        raise ValueError(f"The given signals {marked} are marked bad. Leave them out of given.")
    return rows


def _row(item: int | str, names: Sequence[str]) -> int:
    if isinstance(item, str):
        check_choice(item, "signal", names)
        return names.index(item)
    check_integer(item, "An index", 0, len(names) - 1)
    return int(item)
