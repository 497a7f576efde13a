"""Take a layout to the template head, whatever its model, size, origin or frame."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from mne.transforms import apply_trans
from scipy import interpolate

from ...core.typing import Array
from .optodes import metric_unit
from .template import (
    fiducial_transform,
    from_sphere,
    heights,
    mni_to_head,
    named_places,
    on_scalp,
    unit_vectors,
)

Warp = Callable[[Array], Array]
"""Takes points of shape (n_points, 3) from a recording's coordinates to the template."""

FEWEST_NAMES = 6  # below which they do not fix a head
LARGEST_MISFIT = 0.015  # m
SPHERE_MISFIT = 0.005  # m; none shows, but where a sphere has its equator is in some doubt
SIZES = (0.5, 1.3)  # of a head, against the template's: from a newborn's up
EAR_TO_EAR = 0.16495  # m, on the template
BESA_EARS = 115.0  # degrees from the vertex, where the equator runs through Fpz, T7 and Oz


class Fit(NamedTuple):
    """A way to the template, and how far from its scalp that leaves the sensors, in m."""

    warp: Warp
    misfit: float


class NameFit(NamedTuple):
    """A way to the template that electrodes' names give, and which names agree with it."""

    warp: Warp
    agree: Array


def fit_names(points: Array, places: Array) -> NameFit | None:
    """Warp electrodes to the places of their names, unless the names are a coincidence."""
    agree = np.ones(len(points), bool)
    for _ in range(4):
        if len(set(map(bytes, points[agree]))) < max(FEWEST_NAMES, 0.5 * len(points)):
            return None
        rigid = _similarity(points[agree], places[agree])
        errors = np.linalg.norm(rigid(points) - places, axis=1)
        fitted, agree = agree, errors < np.clip(4 * np.median(errors), 0.003, 0.04)
        if np.array_equal(fitted, agree):
            break
    if np.median(errors) > 0.025 or agree.sum() < FEWEST_NAMES:
        return None
    moved = rigid(points[agree])
    if errors[agree].max() < 1e-4:
        return NameFit(rigid, agree)

    def warp(others: Array) -> Array:
        rest = interpolate.RBFInterpolator(
            moved, places[agree] - moved, kernel="linear", smoothing=1e-4
        )
        return rigid(others) + rest(rigid(others))

    return NameFit(warp, agree)


def fit_sphere(points: Array, fiducials: Array | None) -> Fit | None:
    """Place a layout that lies exactly on a sphere by its angles."""
    if len(points) < 6:
        return None
    to_head = np.eye(4) if fiducials is None else fiducial_transform(fiducials)
    points = apply_trans(to_head, points)
    centre = _centre(points)
    radii = np.linalg.norm(points - centre, axis=1)
    if radii.std() > 0.002 * radii.mean() or np.ptp(points, axis=0).max() < 0.3 * radii.mean():
        return None
    ears = BESA_EARS
    if fiducials is not None:
        stated = _polar(apply_trans(to_head, fiducials) - centre).mean()
        # EEGLAB makes up fiducials on the equator, on which it also puts Fpz, and others below it.
        if stated > 100 or _polar(points - centre).max() < 90.5:
            ears = stated

    def warp(others: Array) -> Array:
        offsets = apply_trans(to_head, others) - centre
        polar = np.radians(_polar(offsets) * 90 / ears)
        return from_sphere(
            np.c_[unit_vectors(offsets[:, :2]) * np.sin(polar)[:, None], np.cos(polar)]
        )

    return Fit(warp, SPHERE_MISFIT)


def fit_electrodes(points: Array, fiducials: Array | None) -> Fit:
    """Place electrodes by their geometry alone, in whatever metric unit."""
    # A few electrodes may lie close together, and many may lie far from the origin.
    extent = np.ptp(points, axis=0).max() if len(points) > 8 else 0
    unit = metric_unit(float(extent or np.median(np.linalg.norm(points, axis=1))), 0.1)
    warp, misfit = _fit_metres(unit * points, fiducials)
    return Fit(lambda others: warp(unit * others), misfit)


def _fit_metres(points: Array, fiducials: Array | None) -> Fit:
    if sphere := fit_sphere(points, fiducials):
        return sphere
    to_head = np.eye(4) if fiducials is None else fiducial_transform(fiducials)
    stated = fit_frame(points, to_head, fiducials)
    if len(points) < 16:
        return stated
    # A whole cap shows its own centre, wherever the origin or made-up fiducials are.
    in_head, template = apply_trans(to_head, points), np.array(list(named_places().values()))
    offsets = in_head - _centre(in_head)
    scale = np.linalg.norm(template - _centre(template), axis=1).mean()
    scale /= np.linalg.norm(offsets, axis=1).mean()
    centred = np.diag([scale, scale, scale, 1.0])
    centred[:3, 3] = _centre(template) - scale * _centre(in_head)
    return _preferring(stated, [fit_frame(points, centred @ to_head, None)])


def fit_optodes(points: Array, fiducials: Array | None) -> Fit:
    """Place optodes by their geometry alone, whichever way the file was read.

    ``read_raw_snirf`` may move optodes from MNI coordinates but not their landmarks, and
    gives a file without landmarks those of the MNI head. So the frame is not taken on trust.
    """
    if sphere := fit_sphere(points, fiducials):
        return sphere
    to_head = np.eye(4) if fiducials is None else fiducial_transform(fiducials)
    stated = fit_frame(points, to_head, fiducials)
    if stated.misfit < 0.003 or len(points) < 4:
        return stated
    undone = np.linalg.inv(mni_to_head())
    others = [to_head @ undone]
    if np.allclose(to_head, np.eye(4), atol=1e-3):
        others.append(mni_to_head())
    return _preferring(stated, [fit_frame(points, other, fiducials) for other in others])


def fit_frame(points: Array, to_head: Array, fiducials: Array | None) -> Fit:
    """Take points to the head frame, and scale them about its origin to the template's size."""
    expected = 1.0
    if fiducials is not None:
        expected = float(np.linalg.norm(fiducials[2] - fiducials[0])) / EAR_TO_EAR
    points = apply_trans(to_head, points)
    above = heights(points / expected)
    if abs(above.mean()) < 0.005 and above.std() < 0.006:
        misfit = _misfit(points / expected, 1.0)
        return Fit(lambda others: apply_trans(to_head, others) / expected, misfit)
    size = expected
    for _ in range(6):
        radii = np.linalg.norm([points / size, on_scalp(points / size)], axis=2).mean(axis=1)
        size = float(np.clip(size * radii[0] / radii[1], *SIZES))
    misfit = _misfit(points / size, size / expected)
    return Fit(lambda others: on_scalp(apply_trans(to_head, others) / size), misfit)


def fit_like_cap(points: Array, own: Fit, warp: Warp, same_head: bool) -> Fit:
    """Take points the way that a cap's named electrodes go, if that serves them better."""
    borrowed = Fit(warp, _misfit(warp(points), 1.0))
    return _preferring(borrowed, [own]) if same_head else _preferring(own, [borrowed])


def _preferring(stated: Fit, others: list[Fit]) -> Fit:
    """Overrule what a recording states only for a frame that fits clearly better."""
    best = min(others, key=lambda fit: fit.misfit)
    return best if stated.misfit > 1.5 * best.misfit + 0.001 else stated


def _misfit(points: Array, oddness: float) -> float:
    """Add up a layout's distance from the scalp, its depth below the ears, and an odd size."""
    too_low = np.minimum(points[:, 2] + 0.03, 0).mean()
    above = heights(points)
    return float(np.linalg.norm([above.std(), above.mean() / 3, too_low, 0.02 * np.log(oddness)]))


def _similarity(points: Array, places: Array) -> Warp:
    origin, goal = points.mean(axis=0), places.mean(axis=0)
    left, sizes, right = np.linalg.svd((points - origin).T @ (places - goal))
    # Points in one plane fit their mirror image too, which would swap the hemispheres.
    if np.linalg.det(left @ right) < 0 and sizes[2] < 0.01 * sizes[0]:
        right[2] *= -1
    rotation = left @ right * sizes.sum() / np.sum((points - origin) ** 2)
    return lambda others: (others - origin) @ rotation + goal


def _centre(points: Array) -> Array:
    """Fit a sphere by least squares."""
    mean = points.mean(axis=0)
    design = np.c_[2 * (points - mean), np.ones(len(points))]
    return mean + np.linalg.lstsq(design, np.sum((points - mean) ** 2, axis=1))[0][:3]


def _polar(offsets: Array) -> Array:
    return np.degrees(np.arctan2(np.hypot(*offsets.T[:2]), offsets[:, 2]))
