"""Sensor positions in the head frame, checked to lie on a head."""

import mne
import numpy as np
from mne.io.constants import FIFF

from ...core.typing import Array

CENTRE = np.array([0.0, 0.015, 0.04])
RADII = np.array([0.08, 0.1, 0.1])
REMEDY = (
    'Give it a montage with set_montage, or pass pairs="all" or your own, such as '
    'pairs={"S1_D1": ["C3", "C1"]}.'
)
_FIDUCIALS = (FIFF.FIFFV_POINT_LPA, FIFF.FIFFV_POINT_NASION, FIFF.FIFFV_POINT_RPA)


class LayoutError(ValueError):
    """A recording's sensors cannot be placed on a head."""


def head_positions(info: mne.Info, names: list[str], what: str) -> dict[str, Array]:
    """Place the named channels that have a position; ``what`` is "EEG" or "fNIRS"."""
    by_name = {channel["ch_name"]: channel for channel in info["chs"]}
    channels = [by_name[name] for name in names]
    channels = [c for c in channels if np.isfinite(c["loc"][:3]).all() and c["loc"][:3].any()]
    if not channels:
        raise LayoutError(f"The {what} channels have no positions. {REMEDY}")
    points = np.array([c["loc"][:3] for c in channels])
    optodes = np.array([c["loc"][:9] for c in channels]).reshape(-1, 3)
    if what == "fNIRS" and np.any(np.abs(optodes).max(axis=0) < 1e-6) and len(points) > 1:
        raise LayoutError(f"The fNIRS layout is flat (2-D), not on a head. {REMEDY}")
    points = mne.transforms.apply_trans(_to_head(info, channels[0], what), points)
    radii = radius(points)
    if np.mean((radii > 0.55) & (radii < 1.45)) < 0.9:
        raise LayoutError(
            f"The {what} positions do not lie on a head: they are "
            f"{np.median(np.linalg.norm(points - CENTRE, axis=1)):.3g} m from its centre, "
            f"so their unit or frame is wrong. {REMEDY}"
        )
    return {c["ch_name"]: point for c, point in zip(channels, points)}


def radius(points: Array) -> Array:
    """Measure from the centre, in units that put an adult's scalp at about 1."""
    return np.linalg.norm((points - CENTRE) / RADII, axis=-1)


def _to_head(info: mne.Info, channel: dict, what: str) -> Array:
    """Go by the fiducials whatever the label says: readers and FIF files mislabel."""
    found = {
        point["ident"]: point
        for point in info["dig"] or []
        if point["kind"] == FIFF.FIFFV_POINT_CARDINAL and np.isfinite(point["r"]).all()
    }
    in_head = channel["coord_frame"] == FIFF.FIFFV_COORD_HEAD
    points = [found[ident] for ident in _FIDUCIALS if ident in found]
    marks = np.array([point["r"] for point in points], float)
    if len(marks) < 3 or not np.cross(marks[1] - marks[0], marks[2] - marks[0]).any():
        # Channels made by create_info have no frame, and users fill in head positions.
        if in_head or channel["coord_frame"] == FIFF.FIFFV_COORD_UNKNOWN:
            return np.eye(4)
        raise LayoutError(
            f"The {what} positions are not in the head frame, and there are no fiducials "
            f"to take them there. {REMEDY}"
        )
    if in_head and points[0]["coord_frame"] != FIFF.FIFFV_COORD_HEAD:
        return np.eye(4)
    # Landmarks come in m, cm, mm or worse, and ears are about 0.15 m apart.
    marks *= 10 ** np.round(np.log10(0.15 / np.linalg.norm(marks[2] - marks[0])))
    montage = mne.channels.make_dig_montage(lpa=marks[0], nasion=marks[1], rpa=marks[2])
    return mne.channels.compute_native_head_t(montage)["trans"]
