"""Prequential code lengths: each sample is coded by a model that has not seen it."""

import math
from typing import Any

import numpy as np

from ..core.checks import check_choice
from ..core.jit import kernel
from ..core.typing import Array

BURN_IN = 150  # samples; until then a code pays mostly for learning its weights
OWN_PRECISION = 0.01  # of the weights' prior, in units of the noise's: vague, as a past can say all
SOURCE_PRECISION = 10.0  # a link is presumed weak, so that an idle source costs few bits
TRAINING = 3000  # the latest samples that a regressor is fitted to, which bounds each fit's time


def check_model(model: Any) -> None:
    """Refuse anything but a model's name or a scikit-learn regressor."""
    if not hasattr(model, "predict"):
        check_choice(model, "model (a scikit-learn regressor also serves)", ("bayes", "svr"))


@kernel
def nested_lengths(rows: Array, precisions: Array, ends: Array, train: Array) -> Array:
    """Code the last column by Bayesian regression on the first ``ends[e]`` others.

    Returns bits of shape (n_ends, n_rows). Only rows marked in ``train`` teach. The noise
    variance is learned too, from one prior sample of 1, so the code is Student's t. One
    update of an LDL' factorisation serves every nested model.
    """
    n, p = len(rows), ends[-1]
    bits, squares = np.empty((len(ends), n)), np.ones(len(ends))
    pivots, upper, x = precisions[:p].copy(), np.zeros((p, p + 1)), np.empty(p + 1)
    degrees, constant = 1.0, -math.log(math.pi)
    for t in range(n):
        for j in range(p):
            x[j] = rows[t, j]
        x[p], inflation, e = rows[t, -1], 1.0, 0
        for i in range(p):
            value, before = x[i], inflation
            inflation += value * value / pivots[i]
            gain = value / (pivots[i] * inflation) if train[t] else 0.0
            pivots[i] *= inflation / before if train[t] else 1.0
            for j in range(i + 1, p + 1):
                x[j] -= value * upper[i, j]
                upper[i, j] += gain * x[j]
            if i + 1 == ends[e]:
                surprise = x[p] * x[p] / inflation
                nats = math.log(squares[e] * inflation) / 2 - constant
                nats += (degrees + 1) / 2 * math.log1p(surprise / squares[e])
                bits[e, t] = nats / math.log(2)
                squares[e] += surprise * train[t]
                e += 1
        if train[t]:  # Γ((ν + 1) / 2) / (Γ(ν / 2) √π), by its recurrence
            constant = math.log(degrees / (2 * math.pi)) - constant
            degrees += 1
    return bits


def mixed(bits: Array) -> Array:
    """Code with the Bayesian mixture of models, which soon follows the shortest code."""
    totals = bits.cumsum(axis=1)
    least = totals.min(axis=0)
    return np.diff(least - np.log2(np.exp2(least - totals).mean(axis=0)), prepend=0)


def regressor_lengths(model: Any, rows: Array, train: Array) -> Array:
    """Code the last column with a regressor and Gaussian errors, as Bauwens et al. do.

    ``"svr"`` takes the parameters that code the first 1000 rows most briefly.
    """
    from sklearn.svm import SVR

    if isinstance(model, str):
        width = 1 / rows.shape[1]
        grid = [SVR(C=c, gamma=g * width, epsilon=0.5) for c in (0.1, 3) for g in (0.1, 1)]
        model = min(grid, key=lambda m: _refitted(m, rows[:1000], train[:1000]).sum())
    return _refitted(model, rows, train)


def _refitted(model: Any, rows: Array, train: Array) -> Array:
    """Refit each time that the past has grown by half, or by half of ``TRAINING``."""
    from sklearn.base import clone

    errors, start = rows[:, -1].copy(), 50
    while start < len(rows):
        stop = start + min(start, TRAINING) // 2
        seen = rows[:start][train[:start]][-TRAINING:]
        if len(seen) >= 20:
            fitted = clone(model).fit(seen[:, :-1], seen[:, -1])
            errors[start:stop] -= np.ravel(fitted.predict(rows[start:stop, :-1]))
        start = stop
    # Early errors overstate later ones, so the variance weighs each by its place.
    weights = train * np.arange(len(rows))
    sums = [np.r_[0, np.cumsum(terms)[:-1]] + 100 for terms in (weights * errors**2, weights)]
    variance = sums[0] / sums[1]
    return (np.log(2 * np.pi * variance) + errors**2 / variance) / (2 * np.log(2))
