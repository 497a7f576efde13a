"""Textbook simplex cross mapping, and the two diagnostics that go with it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...core.algebra import standardised
from ...core.checks import check_integer, plain_signals, real_array
from ...core.frame import delay_states
from ...core.jit import kernel
from ...core.limits import check_tests
from ...core.threads import thread_map
from ...core.typing import Array, Seed
from ...kernels.neighbours import nearest, simplex_weights


class SkillCurves(NamedTuple):
    """Cross-map skill in both directions, against library size or horizon."""

    against: str
    """``"library size"`` or ``"horizon"``."""
    values: Array
    """In samples."""
    forward: Array
    """Of x from the states of y, the evidence for x → y; shape (n_values, n_draws)."""
    reverse: Array
    """Of y from the states of x."""


def cross_map(
    cause: ArrayLike,
    effect: ArrayLike,
    *,
    dim: int,
    lag: int = 1,
    horizon: int = 0,
    theiler: int = 0,
) -> float:
    """Correlate a cause with its estimate from the ``dim + 1`` nearest states of the effect.

    Cross mapping runs against causation: high skill here suggests cause → effect. It is
    no test; a shared source gives it too.

    Parameters
    ----------
    cause, effect : array-like, shape (n_times,)
        Taken as they are.
    dim, lag : int
        The effect's state at t is ``effect[t], effect[t - lag], ...``.
    horizon : int
        The state at t estimates ``cause[t + horizon]``.
    theiler : int
        States up to this many samples apart are not neighbours. Of states that are
        equally far, the nearer in time is taken.

    Returns
    -------
    float
        Pearson's correlation.

    Examples
    --------
    >>> from mne_gpccm.simulation import logistic_maps
    >>> x, y = logistic_maps(coupling=(0.1, 0)).data[0]
    >>> cross_map(x, y, dim=2) > 0.8 > cross_map(y, x, dim=2)
    True
    """
    data = standardised(plain_signals(cause=cause, effect=effect))
    return float(_skills(data[0][:, None], data[1], dim, lag, horizon, theiler)[0])


def cross_map_matrix(
    data: ArrayLike,
    *,
    dim: int,
    lag: int = 1,
    horizon: int = 0,
    theiler: int = 0,
    n_jobs: int | None = None,
) -> Array:
    """Compute :func:`cross_map` of every series from every other.

    Parameters
    ----------
    data : array-like, shape (n_signals, n_times)
        The signals.
    dim, lag, horizon, theiler : int
        As in :func:`cross_map`.
    n_jobs : int | None
        Threads; None takes every core.

    Returns
    -------
    ndarray, shape (n_signals, n_signals)
        Rows are causes, and columns effects.
    """
    data = real_array(data, "data")
    if data.ndim != 2 or len(data) > data.shape[1]:
        raise ValueError(f"data must have shape (n_signals, n_times), got {data.shape}.")
    check_tests(len(data) ** 2)
    data = standardised(plain_signals(**{f"Row {k}": row for k, row in enumerate(data)}))
    causes = np.ascontiguousarray(data.T)
    columns = thread_map(
        lambda effect: _skills(causes, effect, dim, lag, horizon, theiler),
        list(data),
        n_jobs,
        "Cross maps",
    )
    return np.array(columns).T


def ccm_convergence(
    x: ArrayLike,
    y: ArrayLike,
    *,
    dim: int,
    lag: int = 1,
    horizon: int = 0,
    theiler: int = 0,
    sizes: Sequence[int] | None = None,
    n_draws: int = 20,
    rng: Seed = 0,
) -> SkillCurves:
    """Cross map with random libraries of growing size; under coupling, skill rises.

    Parameters
    ----------
    x, y : array-like, shape (n_times,)
        The signals.
    dim, lag, horizon, theiler : int
        As in :func:`cross_map`.
    sizes : list of int | None
        States in the library; by default ten sizes up to all of them.
    n_draws : int
        Libraries of each size.
    rng : int | numpy.random.Generator | None
        Seeds the draws.

    Returns
    -------
    SkillCurves
        Plot it with :func:`mne_gpccm.viz.plot_skill`.
    """
    data = standardised(plain_signals(x=x, y=y))
    check_integer(n_draws, "n_draws", 1, 10_000)
    n, least = len(_states(data[0], dim, lag, horizon)[1]), dim + 2 + 2 * theiler
    chosen = (
        np.unique(np.geomspace(min(2 * least, n), n, 10).round().astype(int))
        if sizes is None
        else np.array(sizes)
    )
    for size in chosen:
        check_integer(size, "A library's size", least, n)
    generator = np.random.default_rng(rng)
    orders = [generator.permutation(n) for _ in range(n_draws)]
    jobs = [(horizon, order[:size]) for size in chosen for order in orders]
    return SkillCurves("library size", chosen, *_both(data, dim, lag, theiler, jobs, n_draws))


def ccm_lag_profile(
    x: ArrayLike,
    y: ArrayLike,
    *,
    dim: int,
    lag: int = 1,
    theiler: int = 0,
    horizons: Sequence[int] | None = None,
) -> SkillCurves:
    """Cross map at many horizons; a true cause is best estimated in the past.

    Parameters
    ----------
    x, y : array-like, shape (n_times,)
        The signals.
    dim, lag, theiler : int
        As in :func:`cross_map`.
    horizons : list of int | None
        In samples; by default ``dim + 4`` lags either way.

    Returns
    -------
    SkillCurves
        Plot it with :func:`mne_gpccm.viz.plot_skill`.
    """
    data = standardised(plain_signals(x=x, y=y))
    chosen = lag * np.arange(-dim - 4, dim + 5) if horizons is None else np.array(horizons)
    forward, reverse = thread_map(
        lambda pair: _profile(pair[0], pair[1], dim, lag, theiler, chosen),
        [data, data[::-1]],
        None,
        "Cross maps",
    )
    return SkillCurves("horizon", chosen, forward, reverse)


def _profile(
    cause: Array, effect: Array, dim: int, lag: int, theiler: int, horizons: Array
) -> Array:
    """Search once. A horizon takes a few states away, and only their neighbours search anew."""
    check_integer(theiler, "theiler", 0)
    every, anchors = _states(effect, dim, lag, 0)
    distances, indices = nearest(every, anchors, dim + 1, theiler)
    skills = np.empty((len(horizons), 1))
    for skill, horizon in zip(skills, horizons):
        states, times = _states(effect, dim, lag, horizon)
        first = times[0] - horizon - anchors[0]
        near, own = (
            distances[first : first + len(times)].copy(),
            indices[first : first + len(times)] - first,
        )
        if len(lost := np.flatnonzero(((own < 0) | (own >= len(times))).any(axis=1))):
            near[lost], own[lost] = nearest(states, times, dim + 1, theiler, queries=lost)
        skill[:] = _correlations(cause[times, None], own, simplex_weights(near))
    return skills


def _both(data: Array, dim: int, lag: int, theiler: int, jobs: list, n_draws: int) -> Array:
    def run(job: tuple) -> list[float]:
        return [
            _skills(cause[:, None], effect, dim, lag, job[0], theiler, job[1])[0]
            for cause, effect in (data, data[::-1])
        ]

    return np.array(thread_map(run, jobs, None, "Cross maps")).T.reshape(2, -1, n_draws)


def _states(effect: Array, dim: int, lag: int, horizon: int) -> tuple[Array, Array]:
    """Return the states whose target exists, and the times of those targets."""
    states, n = delay_states(effect, dim, lag), len(effect)
    check_integer(horizon, "horizon", dim + 3 - n, states.shape[1] - dim - 3)
    times = np.arange(n - states.shape[1], n) + horizon
    inside = (times >= 0) & (times < n)
    return states[:, inside], times[inside]


def _skills(
    causes: Array,
    effect: Array,
    dim: int,
    lag: int,
    horizon: int,
    theiler: int,
    library: Array | None = None,
) -> Array:
    check_integer(theiler, "theiler", 0)
    states, times = _states(effect, dim, lag, horizon)
    distances, indices = nearest(states, times, dim + 1, theiler, library=library)
    targets = np.ascontiguousarray(causes[times[0] : times[-1] + 1])
    return _correlations(targets, indices, simplex_weights(distances))


@kernel
def _correlations(targets: Array, indices: Array, weights: Array) -> Array:
    n, n_causes = targets.shape
    estimate, sums = np.zeros(n_causes), np.zeros((5, n_causes))
    for i in range(n):
        for k in range(indices.shape[1]):
            weight, neighbour = weights[i, k], targets[indices[i, k]]
            for c in range(n_causes):
                estimate[c] += weight * neighbour[c]
        for c in range(n_causes):
            a, b = estimate[c], targets[i, c]
            sums[0, c] += a
            sums[1, c] += b
            sums[2, c] += a * a
            sums[3, c] += b * b
            sums[4, c] += a * b
            estimate[c] = 0
    for c in range(n_causes):
        spread = (n * sums[2, c] - sums[0, c] ** 2) * (n * sums[3, c] - sums[1, c] ** 2)
        estimate[c] = (n * sums[4, c] - sums[0, c] * sums[1, c]) / np.sqrt(spread)
    return estimate
