"""Textbook transfer entropy between two plain arrays."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ...core.algebra import standardised
from ...core.checks import check_choice, check_integer, plain_signals
from ...core.frame import delay_states
from ...core.jit import kernel
from ...core.limits import MAX_DIM
from ...core.typing import Array
from ..te_binned import binned

FAR = 2**31 - 1  # the largest int32, beyond any distance


def transfer_entropy(
    source: ArrayLike,
    target: ArrayLike,
    *,
    estimator: str = "ksg",
    history: int = 1,
    lag: int = 1,
    k: int = 4,
    theiler: int = 0,
    n_bins: int = 4,
) -> float:
    """Estimate I(target's present; source's past | target's past), in nats.

    It is no test of direction: a source shared at zero lag gives transfer entropy too.

    Parameters
    ----------
    source, target : array-like, shape (n_times,)
        The signals, which are only z-scored.
    estimator : "ksg" | "gaussian" | "binned"
        Kraskov's first estimator, linear regression, or equally filled bins.
    history, lag : int
        Each past is ``history`` values, ``lag`` samples apart, from ``t - lag`` back.
    k, theiler : int
        For ``"ksg"``: neighbours, and how many samples apart two states may be and still
        not count. Tied values are parted by a fixed jitter that keeps the others' order.
    n_bins : int
        For ``"binned"``.

    Returns
    -------
    float
        Kraskov's estimate can be slightly negative.

    Examples
    --------
    >>> import numpy as np
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 5000))
    >>> round(transfer_entropy(x, np.roll(x, 1) + noise), 1)  # log(2) / 2
    0.3
    """
    check_choice(estimator, "estimator", ("ksg", "gaussian", "binned"))
    check_integer(history, "history", 1, MAX_DIM)
    data = plain_signals(source=source, target=target)
    if estimator == "binned":
        check_integer(n_bins, "n_bins", 2, 32)
        data = np.array([binned(x, x, n_bins) for x in data])
    elif estimator == "ksg":
        data = _untied(data)
    sources, targets = delay_states(data, history + 1, lag)
    # Rows: the target's present, its past, and the source's past.
    columns = np.vstack([targets, sources[1:]])
    if estimator == "ksg":
        return _kraskov(columns, k, theiler)
    entropy = _counted_entropy if estimator == "binned" else _gaussian_entropy
    own = history + 1
    alone = entropy(columns[:own]) - entropy(columns[1:own])
    return float(alone - entropy(columns) + entropy(columns[1:]))


def _gaussian_entropy(columns: Array) -> float:
    scores = standardised(columns)
    covariance = scores @ scores.T / scores.shape[1] + 1e-12 * np.eye(len(scores))
    return np.linalg.slogdet(covariance)[1] / 2


def _counted_entropy(columns: Array) -> float:
    cells = columns[0]
    for column in columns[1:]:
        cells = cells * (column.max() + 1) + column
        if cells.max() > 4 * len(cells):
            cells = np.unique(cells, return_inverse=True)[1]
    return special.entr(np.bincount(cells) / len(cells)).sum()


def _untied(data: Array) -> Array:
    data = standardised(data)
    for row, steps in enumerate(np.diff(np.sort(data))):
        if np.mean(steps == 0) > 0.01:
            size = min(np.median(steps[steps > 0]) / 2, 1e-3)
            data[row] += np.random.default_rng(row).uniform(0, size, data.shape[1])
    return data


def _kraskov(columns: Array, k: int, theiler: int) -> float:
    n = columns.shape[1]
    check_integer(theiler, "theiler", 0, max((n - 2) // 2, 0))
    check_integer(k, "k", 1, min(n - 2 * theiler - 1, 100))
    order = columns[1].argsort().astype(np.int32)
    # Integers of 30 bits resolve 1e-8 SD, and their minima vectorise.
    points = (columns.take(order, axis=1) * (2**29 / np.abs(columns).max())).astype(np.int32)
    counts = _neighbour_counts(points, order, k, theiler)
    digamma = special.digamma(np.arange(1.0, counts.max() + 2))
    own, with_present, with_source = digamma[counts].mean(axis=1)
    return float(special.digamma(k) + own - with_present - with_source)


@kernel
def _neighbour_counts(points: Array, times: Array, k: int, theiler: int) -> Array:
    """Count within each point's kth distance, in the three marginal spaces.

    Points are sorted by the target's latest past value, which every space holds. So all
    that matter lie in a strip around the point, which is widened until it is enough.
    """
    n, key = len(times), points[1]
    counts, work = np.empty((3, n), np.int64), np.empty((4, n), np.int32)
    reach = 32 * (1 + int(n ** (2 / 3) * k ** (1 / 3) / 32))
    for i in range(n):
        low = max(min(i - reach, n - 2 * reach), 0)
        high = min(low + 2 * reach, n)
        while True:
            _distances(points, times, i, low, high, np.int32(theiler), work)
            radius = _kth_least(work[3, : high - low], k)
            short_below = low > 0 and key[i] - key[low - 1] < radius
            short_above = high < n and key[high] - key[i] < radius
            if not short_below and not short_above:
                break
            width = high - low
            low, high = (max(low - short_below * width, 0), min(high + short_above * width, n))
        a = b = c = np.int32(0)
        for j in range(high - low):
            a = np.int32(a + (work[0, j] < radius))
            b = np.int32(b + (work[1, j] < radius))
            c = np.int32(c + (work[2, j] < radius))
        counts[0, i], counts[1, i], counts[2, i] = a, b, c
    return counts


@kernel
def _distances(
    points: Array, times: Array, i: int, low: int, high: int, theiler: np.int32, work: Array
) -> None:
    """Fill in distances in: the own past; with the present; with the source; all."""
    history, width = len(points) // 2, high - low
    own, with_present, with_source, joint = work[0], work[1], work[2], work[3]
    when, now = times[low:high], times[i]
    for d in range(1, history + 1):
        past, source = points[d, low:high], points[history + d, low:high]
        past_i, source_i = points[d, i], points[history + d, i]
        if d == 1:
            for j in range(width):
                gap = _gap(past[j], past_i)
                own[j] = gap if _gap(when[j], now) > theiler else np.int32(FAR)
                with_source[j] = _gap(source[j], source_i)
        else:
            for j in range(width):
                own[j] = max(own[j], _gap(past[j], past_i))
                with_source[j] = max(with_source[j], _gap(source[j], source_i))
    present, present_i = points[0, low:high], points[0, i]
    for j in range(width):
        a, b = max(own[j], _gap(present[j], present_i)), max(own[j], with_source[j])
        with_present[j], with_source[j], joint[j] = a, b, max(a, b)


@kernel
def _gap(a: int, b: int) -> np.int32:
    return np.int32(abs(np.int32(a - b)))


@kernel
def _kth_least(values: Array, k: int) -> np.int32:
    """Step to the next larger value k times; smaller ones wrap around and drop out."""
    floor = np.uint32(0)
    for _ in range(k):
        step, passed = np.uint32(FAR), np.int32(0)
        for j in range(len(values)):
            step = min(step, np.uint32(np.uint32(values[j]) - floor))
            passed = np.int32(passed + (np.uint32(values[j]) < floor))
        if passed >= k:  # a gap in the present recurs as one in the past, so some tie
            break
        floor = np.uint32(min(np.int64(floor) + step + 1, FAR))
    return np.int32(floor - 1)
