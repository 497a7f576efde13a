"""Inputs to time, none of which any code was tuned to."""

import mne
import numpy as np
from scipy import signal

from mne_gpccm.simulation import physiology


def red_noise(*shape):
    return signal.lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=shape))


def whole_head(duration=600, n_sites=36, n_electrodes=30, eeg_rate=200):
    """Return a placed EEG, and HbO and HbR at 10 Hz: by default 360 tests."""
    rng, montage = np.random.default_rng(0), mne.channels.make_standard_montage("colin27_1005")
    names = rng.permutation(montage.ch_names[3:330]).tolist()
    info = mne.create_info(names[:n_electrodes], eeg_rate, "eeg").set_montage(montage)
    eeg = mne.io.RawArray(
        physiology.background((n_electrodes, duration * eeg_rate), eeg_rate, rng), info
    )
    places = mne.create_info(names, 1, "eeg").set_montage(montage)["chs"]
    channels = [f"S{k}_D{k} {kind}" for k in range(1, n_sites + 1) for kind in ("hbo", "hbr")]
    info = mne.create_info(channels, 10, ["hbo", "hbr"] * n_sites)
    for k, channel in enumerate(info["chs"]):
        middle = places[-(k // 2) % len(places)]["loc"][:3] + rng.normal(0, 0.002, 3)
        half = np.array([0.015, 0, 0])
        channel["loc"][:9] = np.r_[middle, middle + half, middle - half]
    return eeg, mne.io.RawArray(
        1e-6 * physiology.resting_blood((2 * n_sites, 10 * duration), rng), info
    )


def epoched(raws):
    return [mne.make_fixed_length_epochs(raw, 24, preload=True) for raw in raws]


def masked(raws, n_spans=8):
    marks = mne.Annotations(np.linspace(30, raws[0].times[-1] - 30, n_spans), 5, "BAD_x")
    return raws[0].copy().set_annotations(marks), raws[1]


def ragged(raws):
    """Give every optical channel a gap of its own, so that no two share a layout."""
    data, rng = raws[1].get_data(), np.random.default_rng(0)
    for row, start in zip(data, rng.integers(100, data.shape[1] - 100, len(data))):
        row[start : start + 40] = np.nan
    return raws[0], mne.io.RawArray(data, raws[1].info)


def write_long_recording(folder):
    """Save two hours of 128 electrodes at 1 kHz, and 200 optical channels."""
    eeg, nirs = whole_head(600, 100, 128, 1000)
    eeg.save(folder / "part_raw.fif")
    parts = [mne.io.read_raw(folder / "part_raw.fif") for _ in range(12)]
    mne.concatenate_raws(parts).set_annotations(None).save(folder / "eeg_raw.fif")
    blood = physiology.resting_blood((200, 72_000), np.random.default_rng(0))
    mne.io.RawArray(1e-6 * blood, nirs.info).save(folder / "nirs_raw.fif")
