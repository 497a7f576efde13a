"""From light to haemoglobin, and whether the light has seen the scalp."""

from functools import cache

import mne
import numpy as np
from scipy import fft

from ...core.typing import Array
from ..sensors.channels import Site

NOMINAL_DISTANCE = 0.03


def optical_density(data: Array, site: Site) -> Array:
    """Convert intensities, of which those not above zero are NaN; pass others on."""
    if not site.kinds[0].endswith("amplitude"):
        return data
    lit = data > 0
    mean = np.sum(data, axis=1, where=lit) / np.maximum(lit.sum(axis=1), 1)
    return -np.log(np.where(lit, data, np.nan) / mean[:, None])


def chromophores(data: Array, site: Site, ppf: float | tuple[float, ...]) -> dict[str, Array]:
    """Convert a site's optical densities, shape (n_channels, ...), or name its rows."""
    if site.kinds[0] in ("hbo", "hbr"):
        found = dict(zip(site.kinds, data))
    elif len(data) < 2:
        found = dict.fromkeys(("hbo", "hbr"), np.full(data.shape[1:], np.nan))
    else:
        matrix = _beer_lambert(tuple(map(_wavelength, site.channels)), ppf)
        scale = NOMINAL_DISTANCE / np.nan_to_num(site.distance, nan=NOMINAL_DISTANCE)
        found = dict(zip(("hbo", "hbr"), np.tensordot(scale * matrix, data, 1)))
    if len(found) == 2:
        found["hbt"] = found["hbo"] + found["hbr"]
    return found


def scalp_coupling(parts: list[Array], sfreq: float) -> tuple[float, bool]:
    """Return two wavelengths' correlation at 0.7 to 1.5 Hz, and whether a pulse is clear.

    Takes segments of shape (2, n_times). NaN means that the data cannot tell.
    """
    width = int(8 * sfreq + 0.1)  # rounding would hang on the last digit of 7.8125 Hz
    whole = np.hstack([part[:, : part.shape[1] // width * width] for part in parts])
    windows = whole.reshape(2, -1, width)
    windows = windows[:, np.isfinite(windows).all(axis=(0, 2))]
    if sfreq < 3.2 or windows.shape[1] < 4:
        return np.nan, False
    windows = (windows - windows.mean(axis=2, keepdims=True)) * np.hanning(width)
    spectra, freqs = fft.rfft(windows), fft.rfftfreq(width, 1 / sfreq)
    pulse = spectra[..., (freqs >= 0.7) & (freqs <= 1.5)]
    # The median over windows: movements correlate the wavelengths of any channel.
    sizes = np.sqrt(np.sum(np.abs(pulse) ** 2, axis=2).prod(axis=0))
    shared = np.sum(pulse[0] * pulse[1].conj(), axis=1).real
    index = np.median(shared / np.maximum(sizes, 1e-300))
    power = np.median(np.abs(spectra[..., (freqs >= 0.6) & (freqs <= 3)]) ** 2, axis=1)
    flanks = np.maximum(np.median(power, axis=1), power[:, 0])
    return float(index), bool(np.any(power.max(axis=1) > 10 * flanks))


def _wavelength(channel: str) -> float:
    suffix = channel.rpartition(" ")[2]
    if not suffix.replace(".", "", 1).isdigit() or not 600 <= float(suffix) <= 1000:
        raise ValueError(
            f"Channel {channel!r} does not name its wavelength. Rename optical channels "
            "like 'S1_D1 760', or convert them to haemoglobin first."
        )
    return float(suffix)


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
