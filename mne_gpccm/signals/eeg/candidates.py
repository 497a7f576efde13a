"""The seeds that a site might have: components, surface Laplacians and its nearest electrodes.

Components do best on a source that is one dipole, and Laplacians on a patch of cortex.
"""

from typing import NamedTuple

import numpy as np

from ...core.seeds import SeedWeights
from ...core.series import by_gaps
from ...core.typing import Array
from .unmixing import Unmixing

N_LAPLACIANS = 3  # a site's
RING, RING_RADIUS = 6, 0.06  # neighbours at least, and the distance in m that all of them lie in
SPREAD = 0.035  # m, over which a source's field is strong on the scalp
STRONG, MOST_NAMED = 0.7, 4  # a seed is named by the few electrodes with this share of its peak
MOST_LOST = 0.2  # of a filter's variance, that missing electrodes may take before it is a gap


class Geometry(NamedTuple):
    """Where sensors and sites lie, as far as is known. It is the same for every band."""

    referenced: bool
    """Whether the sensors share a reference, as electrodes do and MEG sensors do not."""
    sensors: Array
    """Shape (n_sensors, 3), in m; NaN if unknown."""
    sites: Array
    """Likewise."""
    groups: Array
    """By site, its nearest sensors' weights, shape (n_sites, n_sensors)."""


class Bank(NamedTuple):
    """One band's candidates."""

    seeds: SeedWeights
    patterns: Array
    """Shape (n_seeds, n_sensors)."""
    strongest: Array
    """Marks the sensors that name each seed."""
    rows: Array
    """Shape (n_sites, n_choices)."""
    odds: Array
    unmixing: Unmixing


def make_bank(unmixing: Unmixing, geometry: Geometry) -> Bank:
    """Give each site its candidates. Each of the three kinds has a third of the prior."""
    n_sites, n_sensors = geometry.groups.shape
    sensors = np.eye(n_sensors) - geometry.referenced / n_sensors
    distances = np.linalg.norm(geometry.sites[:, None] - geometry.sensors, axis=2)
    centres, laplacians, around = _laplacians(geometry, distances)
    groups, group_of = np.unique(geometry.groups, axis=0, return_inverse=True)
    sources = np.vstack([unmixing.filters, laplacians])
    patterns = np.vstack([sources, groups @ sensors]) @ unmixing.covariance
    peaks = np.take_along_axis(patterns, np.abs(patterns).argmax(axis=1)[:, None], 1)
    patterns /= np.where(peaks == 0, 1, peaks)
    # Each source is as large as it is at its strongest sensor.
    scales = np.vecdot(sources, patterns[: len(sources)])[:, None]
    sources /= np.where(scales == 0, 1, scales)

    n_components, used = len(unmixing.filters), groups.any(axis=0)
    pooling = np.zeros((len(patterns), len(sources) + used.sum()), np.float32)
    pooling[: len(sources), : len(sources)] = np.eye(len(sources))
    pooling[len(sources) :, len(sources) :] = groups[:, used]
    squares = np.square(patterns[:n_components])
    strong = squares >= np.maximum(np.sort(squares)[:, [-min(MOST_NAMED, n_sensors)]], STRONG**2)
    strongest = np.vstack([strong, np.eye(n_sensors, dtype=bool)[centres], groups > 0])

    # A component counts by the share of its map that lies under the site.
    under = np.nan_to_num(np.exp(-((distances / SPREAD) ** 2) / 2))
    under[~under.any(axis=1)] = 1
    local = np.square(under @ (squares / squares.sum(axis=1, keepdims=True)).T) + 1e-30
    rows = np.c_[
        np.tile(np.arange(n_components), (n_sites, 1)),
        n_components + around,
        len(sources) + group_of.ravel(),
    ]
    odds = np.c_[
        local / local.sum(axis=1, keepdims=True),
        np.full(around.shape, 1 / max(around.shape[1], 1)),
        np.ones(n_sites),
    ]
    filters = np.vstack([sources, sensors[used]]).astype(np.float32)
    return Bank(SeedWeights(filters, pooling), patterns, strongest, rows, odds, unmixing)


def seed_power(coefficients: Array, missing: Array, bank: Bank) -> Array:
    """Return the seeds' power by window. The other sensors stand in for the ``missing`` ones."""
    filters, pooling = bank.seeds
    power = np.full((len(filters), coefficients.shape[1]), np.nan, np.float32)
    for windows, present in by_gaps(~missing.T):
        if 2 * present.sum() <= len(present):
            continue
        own, lost, values = filters, np.zeros(len(filters), bool), coefficients
        if len(windows) < coefficients.shape[1]:
            values = coefficients.take(windows, axis=1)
        if not present.all():
            own, lost = _without(~present, filters, bank.unmixing)
            values = values[present]
        filtered = (own @ values.reshape(len(values), -1)).reshape(len(own), len(windows), -1)
        power[:, windows] = np.where(
            lost[:, None], np.nan, np.einsum("fwv,fwv->fw", filtered, filtered)
        )
    return pooled(power, pooling)


def pooled(power: Array, pooling: Array) -> Array:
    """Average rows of power; a gap in one is a gap in the mean."""
    gaps = np.isnan(power)
    means = pooling @ np.where(gaps, 0, power)
    return np.where(pooling @ gaps > 0, np.nan, means) if gaps.any() else means


def _without(absent: Array, filters: Array, unmixing: Unmixing) -> tuple[Array, Array]:
    """Put the absent sensors' conditional mean into the filters; mark those that lose much."""
    precision = unmixing.precision[absent]
    through = filters[:, absent] @ np.linalg.pinv(precision[:, absent], hermitian=True)
    variances = np.vecdot(filters @ unmixing.covariance, filters)
    lost = np.vecdot(through, filters[:, absent]) > MOST_LOST * variances
    return (filters - through @ precision)[:, ~absent].astype(np.float32), lost


def _laplacians(geometry: Geometry, distances: Array) -> tuple[Array, Array, Array]:
    """Return the centres, their filters, and each site's own among those."""
    placed = np.flatnonzero(np.isfinite(geometry.sensors[:, 0]))
    if not geometry.referenced or len(placed) <= RING:
        placed = placed[:0]
    nearest = placed[np.argsort(distances[:, placed], axis=1, kind="stable")]
    # A site without a place may have any.
    known = np.isfinite(geometry.sites).all()
    centres, around = np.unique(
        nearest[:, :N_LAPLACIANS] if known else nearest, return_inverse=True
    )
    filters = np.eye(len(geometry.sensors))[centres]
    for row, centre in zip(filters, centres):
        apart = np.linalg.norm(geometry.sensors - geometry.sensors[centre], axis=1)
        ring = (apart <= max(np.sort(apart)[RING] + 1e-6, RING_RADIUS)) & (row == 0)
        row[ring] = -1 / ring.sum()
    return centres, filters, around.reshape(len(nearest), around.size // len(nearest))
