"""Find the clock that maps one list of triggers onto another, by their intervals."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy import special

from ...core.typing import Array
from .events import Events, nearest_in

MAX_DRIFT = 0.0025
VOTERS = 40
CANDIDATES = 12


class Match(NamedTuple):
    """``first time = offset + rate * second time``, and the triggers that say so."""

    offset: float
    rate: float
    first: Array
    second: Array
    residual: float


def match_triggers(first: Events, second: Events, tolerance: float) -> list[Match]:
    """Return the credible matches: none, the one, or rivals that fit about as well."""
    if min(len(first.onsets), len(second.onsets)) < 2:
        return []
    a, b = first.onsets, second.onsets
    matches = [_refine(a, b, *guess, tolerance) for guess in _guesses(a, b, tolerance)]
    scored = sorted(
        ((_agreement(first.names[m.first], second.names[m.second]), m) for m in matches),
        key=lambda item: (-item[0], item[1].residual),
    )
    top, best = scored[0]
    if not _beyond_chance(a, b, best, tolerance):
        return []
    rivals = [best]
    centre = b.mean()
    for score, match in scored[1:]:
        at = [m.offset + m.rate * centre for m in (match, *rivals)]
        distinct = np.abs(np.subtract(at[1:], at[0])).min() > tolerance
        if distinct and score >= max(top - max(2, 0.1 * top), 0.6 * top):
            rivals.append(match)
    return rivals


def _guesses(a: Array, b: Array, tolerance: float) -> list[tuple[float, float]]:
    """Let pairs of triggers vote for an offset, at each drift that makes a difference."""
    voters = b[np.unique(np.linspace(0, len(b) - 1, VOTERS).astype(int))]
    centre, distinct = voters.mean(), a[np.diff(a, prepend=-np.inf) > tolerance]
    steps = int(MAX_DRIFT * np.ptp(b) / tolerance) + 1
    found = []
    for rate in 1 + MAX_DRIFT * np.arange(-steps, steps + 1) / steps:
        middles = np.sort((distinct[:, None] - rate * (voters - centre)).ravel())
        ends = np.searchsorted(middles, middles + 1.5 * tolerance)
        votes = ends - np.arange(len(middles))
        for _ in range(CANDIDATES):
            k = votes.argmax()
            middle = (middles[k] + middles[ends[k] - 1]) / 2
            found.append((-votes[k], middles[ends[k] - 1] - middles[k], middle, rate))
            votes[slice(*np.searchsorted(middles, middle + tolerance * np.r_[-3, 3]))] = 0
    guesses: dict[float, float] = {}
    for _, _, middle, rate in sorted(found):
        if all(abs(middle - other) > 2 * tolerance for other in guesses):
            guesses[middle] = rate
        if len(guesses) == CANDIDATES:
            break
    return [(middle - rate * centre, rate) for middle, rate in guesses.items()]


def _refine(a: Array, b: Array, offset: float, rate: float, tolerance: float) -> Match:
    for _ in range(3):
        index, gaps = nearest_in(a, offset + rate * b)
        close = np.flatnonzero(np.abs(gaps) <= tolerance)
        close = close[np.argsort(np.abs(gaps[close]), kind="stable")]
        first, nearest = np.unique(index[close], return_index=True)
        second = close[nearest]
        if len(first) < 2:
            return Match(offset, rate, first, second, 0.0)
        x, y = b[second], a[first] - b[second]
        centred = x - x.mean()
        # Triggers that span little time cannot tell drift from jitter: assume little.
        jitter = y - y.mean() - centred * (centred @ y) / (centred @ centred)
        drift = centred @ y / (centred @ centred + jitter.var() / 5e-4**2)
        drift = np.clip(drift, -MAX_DRIFT, MAX_DRIFT)
        offset, rate = float(y.mean() - drift * x.mean()), float(1 + drift)
    residual = np.abs(a[first] - offset - rate * b[second]).max()
    return Match(offset, rate, first, second, float(residual))


def _agreement(first: Array, second: Array) -> float:
    """Count the matches that follow one renaming, so that names can break a tie."""
    counts = Counter(zip(first, second))
    total = 0
    for side in (0, 1):
        most: Counter = Counter()
        for names, count in counts.items():
            most[names[side]] = max(most[names[side]], count)
        total += most.total()
    return total / 2


def _beyond_chance(a: Array, b: Array, match: Match, tolerance: float) -> bool:
    n = len(match.first)
    if n == len(a) == len(b):
        return True
    mapped = match.offset + match.rate * b
    start, stop = max(a[0], mapped[0]) - tolerance, min(a[-1], mapped[-1]) + tolerance
    few, many = sorted(np.sum((t >= start) & (t <= stop)) for t in (a, mapped))
    if n < max(3, few / 3):
        return False
    hit = min(2 * tolerance * many / (stop - start), 1)
    tries = len(a) * len(b) * (1 + 2 * MAX_DRIFT * (stop - start) / tolerance)
    # One trigger matches by construction; the others would have to by luck.
    luck = special.bdtrc(n - 2, few - 1, hit)
    complete = n >= 0.8 * min(len(a), len(b))
    return bool(tries * luck < (0.5 if complete else 0.01))
