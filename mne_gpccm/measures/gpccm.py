"""Gaussian-process cross mapping between states that occurred together."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from ..core.algebra import inverse_root, whitened
from ..core.checks import check_integer
from ..core.frame import Frame
from ..core.typing import Array
from ..kernels.jit import kernel
from ..kernels.lanes import determinant, eliminate, joint_products, spread, swapped
from ..kernels.products import (
    CauseColumns,
    EffectColumns,
    cause_columns,
    effect_columns,
    jackknife_products,
    own_products,
    surrogate_products,
)
from .base import Measure, Scores

SIGNAL_TO_NOISE = 10.0 ** np.arange(-2.5, 4.1)
N_INDUCING, HAEMODYNAMIC_INDUCING = 64, 24
LOW_RATIOS = 2
LEAST_PRIOR = 0.02
GHOUSE = (
    "Ghouse, Faes and Valenza (2021). Inferring directionality of coupled dynamical "
    "systems using Gaussian process priors: Application on neurovascular systems. "
    "Physical Review E 104, 064208."
)


class _Basis(NamedTuple):
    vectors: Array  # orthonormal, strongest first
    leading: Callable[[int], EffectColumns]  # prepares so many of them for the null
    prior: Array  # variance of each vector's weight, by signal-to-noise ratio


class _Target(NamedTuple):
    states: CauseColumns
    observed: Array
    surrogate: Array


@dataclass(frozen=True)
class GPCCM(Measure):
    """The default measure, ``method="gpccm"``.

    A sparse Gaussian process maps the effect's state from each moment onward to the
    cause's state up to that moment. The strength is its gain in log evidence per
    sample, at the best of seven signal-to-noise ratios. For EEG and fNIRS, a Gaussian-process
    prior over haemodynamic responses is tested beside this state map; see :doc:`/methods`.

    Parameters
    ----------
    n_inducing : int | None
        Inducing states of the squared-exponential kernel. By default 64, and 24 for EEG and
        fNIRS, whose noise leaves the finer directions switched off.
    """

    n_inducing: int | None = None

    label = "Gaussian-process convergent cross mapping"
    reference = GHOUSE

    def __post_init__(self) -> None:
        if self.n_inducing is not None:
            check_integer(self.n_inducing, "n_inducing", 1, 256)

    def for_haemodynamics(self) -> "GPCCM":
        """Resolve the defaults for band power and haemoglobin."""
        return replace(self, n_inducing=self.n_inducing or HAEMODYNAMIC_INDUCING)

    def effect(self, x: Array, frame: Frame) -> _Basis:
        """Find the kernel's eigenvectors over the future states."""
        vectors, variances = kernel_basis(whitened(frame.future(x)), self.n_inducing or N_INDUCING)
        prior = SIGNAL_TO_NOISE[:, None] * variances * (len(frame.rows) / frame.lag)
        return _Basis(vectors, cache(lambda count: effect_columns(vectors[:count], frame)), prior)

    def cause(self, x: Array, frame: Frame) -> _Target:
        """Take the past states; the determinants whiten them."""
        states = frame.past(frame.versions(x))[:, None] / np.sqrt(len(frame.rows))
        observed, surrogate = own_products(states, frame)
        ridge = np.float32(1e-3) * np.eye(frame.dim, dtype=np.float32)[..., None]
        return _Target(cause_columns(states, frame), observed + ridge, surrogate + ridge)

    def score(self, cause: _Target, effect: _Basis, frame: Frame) -> Scores:
        """Compare the evidence with that of no map at all."""
        power = frame.dim * frame.lag / len(frame.rows)
        observed, winner = _observed_gain(
            cause.states.columns, cause.observed, effect.vectors, effect.prior, frame.blocks, power
        )
        # Where a low ratio wins as recorded, the surrogates need only the low ratios too.
        # At those the prior switches most vectors off: leaving them out moves a gain by
        # a few hundredths of the null's spread.
        levels = LOW_RATIOS if winner < LOW_RATIOS else len(SIGNAL_TO_NOISE)
        count = int(np.count_nonzero(effect.prior[levels - 1] > LEAST_PRIOR)) or 1
        prior = effect.prior[:levels, :count].copy()
        cross = surrogate_products(cause.states, effect.leading(count), frame)
        return Scores(observed, _best_gain(cross, cause.surrogate, prior, power)[0])


def kernel_basis(states: Array, n_inducing: int) -> tuple[Array, Array]:
    """Diagonalise a sparse squared-exponential plus linear kernel over white states.

    Returns
    -------
    vectors : ndarray, shape (n_vectors, n_states)
        Orthonormal eigenvectors of the centred kernel, strongest first.
    variances : ndarray, shape (n_vectors,)
        Their eigenvalues per state.
    """
    dim, n = states.shape
    features, inducing = _farthest_points(states.astype(np.float32), n_inducing)
    np.exp(features[:-dim], out=features[:-dim])
    # Nyström's approximation K_nm K_mm⁻¹ K_mn, with the linear kernel beside it
    among = np.diag(np.repeat([1e-5, dim], [n_inducing, dim]))
    among[:-dim, :-dim] += features[:-dim, inducing]
    root = inverse_root(among)
    precise = _centred(features)
    values, vectors = np.linalg.eigh(root @ (precise @ precise.T) @ root.T)
    keep = np.flatnonzero(values > 1e-6 * values[-1])[::-1]
    rotation = (vectors[:, keep] / np.sqrt(values[keep])).T @ root
    return rotation.astype(np.float32) @ features, values[keep] / n


@kernel
def _centred(rows: Array) -> Array:
    """Centre rows in place, and return them in double precision too."""
    out = np.empty(rows.shape)
    for k in range(len(rows)):
        row, total = rows[k], np.float32(0)
        for i in range(len(row)):
            total += row[i]
        mean = np.float32(total / len(row))
        for i in range(len(row)):
            row[i] -= mean
            out[k, i] = row[i]
    return out


@kernel
def _farthest_points(states: Array, n_inducing: int) -> tuple[Array, Array]:
    """Return the log kernel to each inducing state, then the states; and the picks."""
    dim, n = states.shape
    out = np.zeros((n_inducing + dim, n), np.float32)
    inducing, nearest = np.zeros(n_inducing, np.int64), np.full(n, 2**31 - 1, np.int32)
    pick, scale = 0, np.float32(0.5 / dim)
    for k in range(n_inducing):
        inducing[k], row = pick, out[k]
        for d in range(dim):
            centre, coordinate = states[d, pick], states[d]
            for i in range(n):
                row[i] += (coordinate[i] - centre) * (coordinate[i] - centre)
        # Positive floats sort as their bits do, and integers' maxima vectorise.
        farthest = np.int64(0)
        for i in range(n):
            nearest[i] = min(nearest[i], np.float32(row[i]).view(np.int32))
            farthest = max(farthest, np.int64(nearest[i]) << 32 | i)
        pick = int(farthest) & 0xFFFFFFFF
        for i in range(n):
            row[i] *= -scale
    for d in range(dim):
        for i in range(n):
            out[n_inducing + d, i] = states[d, i]
    return out, inducing


@kernel
def _best_gain(cross: Array, total: Array, prior: Array, power: float) -> tuple[Array, int]:
    """Return -½ log(penalty · |total - cross shrinkage cross'| / |total|) at its best.

    Also returns the signal-to-noise ratio that won in the last lane.
    """
    dim, n_vectors, n_lanes = cross.shape
    shrinkage, penalty = np.empty(prior.shape, np.float32), np.zeros(len(prior))
    for s in range(len(prior)):
        for b in range(n_vectors):
            shrinkage[s, b] = prior[s, b] / (1 + prior[s, b])
            penalty[s] += np.log1p(prior[s, b])
        penalty[s] = np.exp(power * penalty[s])  # Occam's factor
    residual = np.empty((len(penalty), dim, dim, n_lanes), np.float32)
    before = np.empty((dim, dim, n_lanes), np.float32)
    products = np.zeros((8, n_lanes), np.float32)
    weights = np.zeros(8, np.float32)
    for j in range(dim):
        for k in range(j + 1):
            spread(total[j, k], before[j, k])
            for s in range(len(penalty)):
                spread(total[j, k], residual[s, j, k])
            # Eight vectors a pass: their products stay in cache for every ratio.
            for first in range(0, n_vectors, 8):
                width = min(8, n_vectors - first)
                for b in range(width):
                    left, right = cross[j, first + b], cross[k, first + b]
                    for m in range(n_lanes):
                        products[b, m] = left[m] * right[m]
                for s in range(len(penalty)):
                    for b in range(8):
                        weights[b] = shrinkage[s, first + b] if b < width else 0
                    _subtract_eight(residual[s, j, k], products, weights)
    eliminate(before, dim)
    baseline = determinant(before, dim)
    least, winner = np.full(n_lanes, np.inf), 0
    for s in range(len(penalty)):
        eliminate(residual[s], dim)
        left_over = determinant(residual[s], dim)
        if left_over[-1] * penalty[s] < least[-1]:
            winner = s
        for m in range(n_lanes):
            least[m] = min(least[m], left_over[m] * penalty[s])
    for m in range(n_lanes):
        least[m] = -0.5 * np.log(least[m] / baseline[m])
    return least, winner


@kernel
def _subtract_eight(sink: Array, rows: Array, weights: Array) -> None:
    w0, w1, w2, w3 = weights[0], weights[1], weights[2], weights[3]
    w4, w5, w6, w7 = weights[4], weights[5], weights[6], weights[7]
    for m in range(len(sink)):
        low = w0 * rows[0, m] + w1 * rows[1, m] + w2 * rows[2, m] + w3 * rows[3, m]
        high = w4 * rows[4, m] + w5 * rows[5, m] + w6 * rows[6, m] + w7 * rows[7, m]
        sink[m] -= low + high


@kernel
def _observed_gain(
    states: Array,
    total: Array,
    vectors: Array,
    prior: Array,
    blocks: Array,
    power: float,
) -> tuple[Array, int]:
    """Return the gain as recorded, then without each block at its best ratio; and that ratio."""
    dim, cross = len(states), jackknife_products(states, vectors, blocks)
    gain, winner = _best_gain(cross[:, :, :1].copy(), total[:, :, :1].copy(), prior, power)
    # Vectors that the prior all but switches off add the same to every block's gain.
    size = 1
    while size < prior.shape[1] and prior[winner, size] > 0.01:
        size += 1
    own = jackknife_products(vectors[:size], vectors[:size], blocks)
    joint = joint_products(own, swapped(cross)[:size], total)
    for b in range(size):
        for m in range(joint.shape[2]):
            joint[b, b, m] += 1 / prior[winner, b]
    eliminate(joint, size + dim)
    before = total.copy()
    eliminate(before, dim)
    baseline, left_over = determinant(before, dim), determinant(joint, dim)
    out = np.empty(len(baseline))
    for m in range(len(out)):
        occam = 1.0
        for b in range(size):
            occam *= joint[b, b, m] / joint[b, b, 0]
        out[m] = -0.5 * (np.log(left_over[m] / baseline[m]) + power * np.log(occam))
    for m in range(len(out) - 1, -1, -1):
        out[m] += gain[0] - out[0]
    return out, winner
