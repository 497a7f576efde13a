"""From light to haemoglobin."""

from functools import cache

import mne
import numpy as np

from ...core.typing import Array
from ..sensors.optodes import HAEMOGLOBIN, NOMINAL_DISTANCE, Site


def optical_density(intensity: Array) -> Array:
    """Convert rows as MNE does, except that intensities not above zero are gaps."""
    lit = intensity > 0
    mean = np.sum(intensity, axis=1, where=lit) / np.maximum(lit.sum(axis=1), 1)
    return -np.log(np.where(lit, intensity, np.nan) / mean[:, None])


def chromophores(data: Array, site: Site, ppf: float | tuple[float, ...]) -> dict[str, Array]:
    """Convert a site's optical densities, shape (n_channels, n_times), or name its rows."""
    if not site.is_light:
        return dict(zip(site.kinds, data))
    if site.lacks_wavelength:
        return dict.fromkeys(HAEMOGLOBIN, np.full(data.shape[1], np.nan))
    scale = 1.0 if np.isnan(site.distance) else NOMINAL_DISTANCE / site.distance
    return dict(zip(HAEMOGLOBIN, scale * _beer_lambert(tuple(site.wavelengths), ppf) @ data))


@cache
def _beer_lambert(wavelengths: tuple[float, ...], ppf: float | tuple[float, ...]) -> Array:
    """Read MNE's linear map off unit inputs: it then serves data with gaps too."""
    order = np.argsort(wavelengths)
    names = [f"S1_D1 {wavelengths[k]:.0f}" for k in order]
    info = mne.create_info(names, 1.0, "fnirs_od")
    for channel, k in zip(info["chs"], order):
        channel["loc"][:10] = [0] * 6 + [NOMINAL_DISTANCE, 0, 0, round(wavelengths[k])]
    with mne.use_log_level("error"):
        raw = mne.io.RawArray(np.eye(len(order))[order], info)
        return mne.preprocessing.nirs.beer_lambert_law(raw, ppf).get_data(["hbo", "hbr"])
