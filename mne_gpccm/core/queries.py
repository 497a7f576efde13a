"""What is asked of the series."""

from typing import NamedTuple


class Query(NamedTuple):
    """Does the seed drive the target, beyond the given series? All are rows."""

    seed: int
    target: int
    given: tuple[int, ...] = ()
