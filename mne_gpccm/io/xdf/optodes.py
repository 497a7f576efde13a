"""Where a stream says that its sources and detectors are."""

import mne
import numpy as np

from ...core.typing import Array
from .streams import Stream, Xml, elements, number, text

LANDMARKS = {
    "nasion": ("nz", "nasion", "nas"),
    "lpa": ("lpa", "al"),
    "rpa": ("rpa", "ar"),
}


def optode_positions(stream: Stream) -> dict[str, Array]:
    """Return the positions in m by name, in the head frame where landmarks tell it."""
    places = _labelled(stream, "probes", "probe")
    fiducials = {k.lower(): v for k, v in _labelled(stream, "fiducials", "fiducial").items()}
    landmarks = {
        landmark: fiducials[name]
        for landmark, names in LANDMARKS.items()
        for name in names
        if name in fiducials
    }
    if not places:
        # NIRx's Aurora lists its optodes in order, on the MNI template.
        places = {
            f"{letter}{number}": _location(xml)
            for letter, tag in (("S", "source"), ("D", "detector"))
            for number, xml in enumerate(
                elements(stream.description, "montage", "optodes", f"{tag}s", tag), 1
            )
        }
        template = mne.coreg.get_mni_fiducials("fsaverage", verbose=False)
        landmarks = {name: point["r"] for name, point in zip(("lpa", "nasion", "rpa"), template)}
    if len(landmarks) < 3:
        return places
    to_head = mne.channels.compute_native_head_t(mne.channels.make_dig_montage(**landmarks))
    return {name: mne.transforms.apply_trans(to_head, point) for name, point in places.items()}


def _labelled(stream: Stream, *tags: str) -> dict[str, Array]:
    places = {text(xml, "label"): _location(xml) for xml in elements(stream.description, *tags)}
    return {label: point for label, point in places.items() if np.isfinite(point).all()}


def _location(xml: Xml) -> Array:
    location = next(iter(elements(xml, "location")), {})
    return np.array([number(location, axis, axis.lower()) for axis in "XYZ"]) / 1000
