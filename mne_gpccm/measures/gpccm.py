"""Gaussian-process cross mapping between states that occurred together."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from ..core.algebra import whitened
from ..core.checks import check_integer
from ..core.frame import Frame
from ..core.jit import kernel
from ..core.typing import Array
from ..kernels.batched import diagonal, eliminate, joint_products
from ..kernels.products import (
    CauseColumns,
    EffectColumns,
    cause_columns,
    effect_columns,
    jackknife_products,
    own_products,
    shifted_own_products,
    surrogate_scores,
)
from .base import BatchedMeasure, Scores
from .basis import kernel_basis

# By decades, from a link too faint to find to a map without noise.
SIGNAL_TO_NOISE = 10.0 ** np.arange(-2.5, 4.1)
# Inducing states; haemoglobin is smooth and noisy, so fewer span what it can tell.
N_INDUCING, HAEMODYNAMIC_INDUCING = 64, 12
LOW_RATIOS = 2  # those below 0.1, at which weak links and nulls peak
# A vector whose prior variance is a smaller share of the noise's hardly moves a gain.
LEAST_PRIOR, LEAST_JACKKNIFE_PRIOR = 0.02, 0.01
GHOUSE = (
    "Ghouse, Faes and Valenza (2021). Inferring directionality of coupled dynamical "
    "systems using Gaussian process priors: Application on neurovascular systems. "
    "Physical Review E 104, 064208."
)


class _Bases(NamedTuple):
    vectors: Array  # orthonormal, strongest first
    prior: Array  # the variance of each vector's weight, by signal-to-noise ratio
    leading: Callable[[int], EffectColumns]  # prepares so many of them for the null
    products: Callable[[int], Array]  # multiplies so many of them, for the jackknife


class _Pasts(NamedTuple):
    states: CauseColumns
    observed: Array  # their own products
    shifted: Array


@dataclass(frozen=True)
class GPCCM(BatchedMeasure):
    """The default measure, ``method="gpccm"``.

    A sparse Gaussian process maps the effect's state from each moment onward to the
    cause's state up to that moment. The strength is its gain in log evidence per
    sample, at the best of seven signal-to-noise ratios. For EEG and fNIRS, a Gaussian-process
    prior over haemodynamic responses is tested beside this state map; see :doc:`/methods`.

    Parameters
    ----------
    n_inducing : int | None
        Inducing states of the squared-exponential kernel. By default 64, and 12 for EEG and
        fNIRS, whose noise leaves the finer directions switched off.
    """

    n_inducing: int | None = None

    label = "Gaussian-process convergent cross mapping"
    reference = GHOUSE
    with_response = True
    _faintest = 0.0  # prior variance, in units of the noise, that a vector must have to count

    def __post_init__(self) -> None:
        if self.n_inducing is not None:
            check_integer(self.n_inducing, "n_inducing", 1, 256)

    def for_haemodynamics(self) -> "GPCCM":
        """Resolve the defaults for band power and haemoglobin."""
        return _Haemodynamic(self.n_inducing or HAEMODYNAMIC_INDUCING)

    def effects(self, data: Array, frame: Frame) -> _Bases:
        """Find the kernel's eigenvectors over the future states."""
        states = whitened(frame.future(data))
        vectors, variances = kernel_basis(states, self.n_inducing or N_INDUCING)
        prior = SIGNAL_TO_NOISE[:, None] * variances[:, None] * (len(frame.rows) / frame.lag)
        return _Bases(
            vectors,
            prior * (prior > self._faintest),
            cache(lambda count: effect_columns(vectors[:, :count], frame)),
            cache(lambda count: own_products(vectors[:, :count], frame.blocks)),
        )

    def causes(self, data: Array, frame: Frame) -> _Pasts:
        """Take the past states; the determinants whiten them."""
        versions = (frame.versions(data) / np.sqrt(len(frame.rows))).astype(np.float32)
        states = frame.past(versions)[:, :, None]
        columns = cause_columns(states, frame)
        ridge = np.float32(1e-3) * np.eye(frame.dim, dtype=np.float32)[..., None]
        own = own_products(columns.columns, frame.blocks), shifted_own_products(states, frame)
        return _Pasts(columns, own[0] + ridge, own[1] + ridge)

    def scores(self, causes: _Pasts, effects: _Bases, pairs: Array, frame: Frame) -> Scores:
        """Compare the evidence with that of no map at all."""
        power = frame.dim * frame.lag / len(frame.rows)
        cross = jackknife_products(causes.states.columns, effects.vectors, pairs, frame.blocks)
        total, prior = causes.observed[pairs[:, 0]], effects.prior[pairs[:, 1]]
        gains = _gains(cross[..., :1].copy(), total[..., :1], prior, power)[..., 0]
        winners = gains.argmax(axis=1)
        observed = np.empty((len(pairs), len(frame.blocks)))
        surrogate = np.empty((len(pairs), frame.n_versions * frame.count), np.float32)
        # Where a low ratio wins as recorded, the surrogates need only the low ratios too.
        low = winners < LOW_RATIOS
        for which, n_ratios in ((low, LOW_RATIOS), (~low, len(SIGNAL_TO_NOISE))):
            if not which.any():
                continue
            best = prior[which, winners[which]]
            size = _n_switched_on(effects.prior[:, n_ratios - 1], LEAST_JACKKNIFE_PRIOR)
            own = effects.products(size)[pairs[which, 1]]
            changes = _jackknife_changes(own, cross[which, :, :size], total[which], best, power)
            observed[which] = gains[which].max(axis=1, keepdims=True) + changes
            surrogate[which] = _surrogate_gains(causes, effects, pairs[which], n_ratios, frame)
        return Scores(observed, surrogate)


class _Haemodynamic(GPCCM):
    """In signals this noisy, two thirds of the vectors would add work and next to no evidence."""

    _faintest = 0.1


def _n_switched_on(prior: Array, least: float) -> int:
    return max(int(np.count_nonzero(prior > least, axis=1).max()), 1)


def _surrogate_gains(
    causes: _Pasts, effects: _Bases, pairs: Array, n_ratios: int, frame: Frame
) -> Array:
    """Return each surrogate's best gain, from the vectors that the prior leaves switched on.

    Leaving the others out moves a gain by a few hundredths of the null's spread.
    """
    largest, power = effects.prior[:, n_ratios - 1], frame.dim * frame.lag / len(frame.rows)
    count = _n_switched_on(largest, LEAST_PRIOR)
    prior = (effects.prior[:, :n_ratios] * (largest > LEAST_PRIOR)[:, None])[..., :count]

    def best(cross: Array, own: Array) -> Array:
        return _gains(cross, causes.shifted[own[:, 0]], prior[own[:, 1]], power).max(axis=1)

    return surrogate_scores(causes.states, effects.leading(count), pairs, frame, best)


def _gains(cross: Array, total: Array, prior: Array, power: float) -> Array:
    """Return -½ log(Occam's factor · |total - cross shrinkage cross'| / |total|) by ratio."""
    n_pairs, dim, n_vectors, n_batch = cross.shape
    n_ratios, n_versions = prior.shape[1], total.shape[-1]
    shrinkage = np.zeros((n_pairs, n_ratios, -(-n_vectors // 8) * 8), np.float32)
    shrinkage[..., :n_vectors] = prior / (1 + prior)
    residual = np.empty((n_pairs, n_ratios, dim, dim, n_batch), np.float32)
    scratch = np.zeros((8, n_batch), np.float32)
    _residuals(cross, np.ascontiguousarray(total), shrinkage, scratch, residual)
    left = _log_determinants(residual.reshape(-1, dim, dim, n_batch))
    left = left.reshape(n_pairs, n_ratios, n_versions, -1)
    left -= _log_determinants(total.copy())[:, None, :, None]
    left += (power * np.log1p(prior).sum(axis=2, dtype=np.float32))[..., None, None]
    return -0.5 * left.reshape(n_pairs, n_ratios, n_batch)


def _jackknife_changes(own: Array, cross: Array, total: Array, prior: Array, power: float) -> Array:
    """Return how the gain at one ratio changes without each block."""
    size = own.shape[1]
    joint = joint_products(own, cross, total)
    # Vectors that the prior all but switches off add the same to every block's gain.
    on = prior[:, :size] > LEAST_JACKKNIFE_PRIOR
    diagonal(joint)[:, :size] += 1 / np.where(on, prior[:, :size], 1e-20)[..., None]
    eliminate(joint, joint.shape[1])
    pivots = diagonal(joint).astype(float)
    logs = np.log(pivots / pivots[..., :1])
    before = _log_determinants(total.copy())
    left = logs[:, size:].sum(axis=1) - (before - before[:, :1])
    return -0.5 * (left + power * logs[:, :size].sum(axis=1))


def _log_determinants(matrices: Array) -> Array:
    """Factorise in place. Twelve pivots of at least the ridge stay within single precision."""
    eliminate(matrices, matrices.shape[1])
    return np.log(diagonal(matrices).prod(axis=1))


@kernel
def _residuals(cross: Array, total: Array, shrinkage: Array, products: Array, out: Array) -> None:
    """Fill the lower triangles with total - cross shrinkage cross', for each ratio."""
    n_pairs, dim, n_vectors, n_batch = cross.shape
    n_ratios, run = shrinkage.shape[1], n_batch // total.shape[3]
    for p in range(n_pairs):
        for j in range(dim):
            for k in range(j + 1):
                for s in range(n_ratios):
                    for version in range(total.shape[3]):
                        sink, value = out[p, s, j, k, version * run :], total[p, j, k, version]
                        for m in range(run):
                            sink[m] = value
                # Eight vectors a pass: their products stay in cache for every ratio.
                for first in range(0, n_vectors, 8):
                    for b in range(first, min(first + 8, n_vectors)):
                        left, right, sink = cross[p, j, b], cross[p, k, b], products[b - first]
                        for m in range(n_batch):
                            sink[m] = left[m] * right[m]
                    for s in range(n_ratios):
                        sink, w, x = out[p, s, j, k], shrinkage[p, s, first:], products
                        w0, w1, w2, w3, w4, w5, w6, w7 = (
                            w[0],
                            w[1],
                            w[2],
                            w[3],
                            w[4],
                            w[5],
                            w[6],
                            w[7],
                        )
                        for m in range(n_batch):
                            low = w0 * x[0, m] + w1 * x[1, m] + w2 * x[2, m] + w3 * x[3, m]
                            high = w4 * x[4, m] + w5 * x[5, m] + w6 * x[6, m] + w7 * x[7, m]
                            sink[m] -= low + high
