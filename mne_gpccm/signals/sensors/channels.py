"""Which channels are electrodes and optical channels, and what users call them."""

import re
from collections.abc import Collection
from typing import NamedTuple

import mne
import numpy as np

from ...core.checks import check_choice

ELECTRODE_TYPES = ("eeg", "csd", "ecog", "seeg", "dbs")
OPTICAL_TYPES = ("fnirs_cw_amplitude", "fnirs_fd_ac_amplitude", "fnirs_od", "hbo", "hbr")
OLD_NAMES = {"t3": "t7", "t4": "t8", "t5": "p7", "t6": "p8"}


class Site(NamedTuple):
    """The channels of one source and detector."""

    channels: list[str]
    kinds: list[str]
    distance: float  # m; NaN if unknown


def channels_of(info: mne.Info, kinds: Collection[str]) -> list[str]:
    """List the channels of some types, bad ones included."""
    return [n for n, kind in zip(info.ch_names, info.get_channel_types()) if kind in kinds]


def check_kinds(eeg: mne.Info, nirs: mne.Info) -> None:
    """Refuse recordings that lack their kind of channel."""
    has_eeg = channels_of(eeg, ELECTRODE_TYPES)
    if has_eeg and channels_of(nirs, OPTICAL_TYPES):
        return
    if channels_of(nirs, ELECTRODE_TYPES) and channels_of(eeg, OPTICAL_TYPES):
        raise ValueError("The arguments are swapped: pass the EEG first, then the fNIRS.")
    name, info = ("fNIRS", nirs) if has_eeg else ("EEG", eeg)
    kinds = "'fnirs_cw_amplitude', 'fnirs_od', 'hbo' or 'hbr'" if has_eeg else "'eeg'"
    raise ValueError(
        f"Found no {name} channels, only {sorted(set(info.get_channel_types()))}. Pass "
        f"the {name} recording too, or type its channels as {kinds} with "
        "set_channel_types. directed_connectivity takes signals of any type."
    )


def good_electrodes(info: mne.Info, excluded: Collection[str] = ()) -> list[str]:
    """List electrodes, less bad ones and heart, eye and muscle leads typed as EEG."""
    names = [
        name
        for name in channels_of(info, ELECTRODE_TYPES)
        if name not in {*info["bads"], *excluded}
        and not re.search("ECG|EKG|EOG|EMG", name, re.IGNORECASE)
    ]
    if not names:
        raise ValueError("Every EEG channel is bad or without signal. Check info['bads'].")
    return names


def find_electrode(name: str, names: list[str]) -> str:
    """Match a name as given, or else whatever its case, prefix or age."""
    if name in names:
        return name
    alike = [other for other in names if standard_name(other) == standard_name(str(name))]
    if len(alike) > 1:
        raise ValueError(f"Electrode {name!r} could be any of {alike}. Name it exactly.")
    if not alike:
        check_choice(name, "electrode", names)
    return alike[0]


def optical_sites(info: mne.Info) -> dict[str, Site]:
    """Group optical channels by source and detector, bad ones included."""
    sites: dict[str, Site] = {}
    for channel, kind in zip(info["chs"], info.get_channel_types()):
        if kind in OPTICAL_TYPES:
            source, detector = channel["loc"][3:6], channel["loc"][6:9]
            distance = float(np.linalg.norm(source - detector)) or np.nan
            site = sites.setdefault(site_of(channel["ch_name"]), Site([], [], distance))
            site.channels.append(channel["ch_name"])
            site.kinds.append(kind)
    return sites


def site_of(channel: str) -> str:
    """Strip the wavelength or chromophore from a name."""
    return re.sub(r" (hb[ort]|[\d.]+)$", "", channel, flags=re.IGNORECASE)


def is_bad(site: Site, bads: Collection[str]) -> bool:
    """Count a site as bad if any wavelength is, or every chromophore."""
    marked = [name in bads for name in site.channels]
    return all(marked) if site.kinds[0] in ("hbo", "hbr") else any(marked)


def standard_name(name: str) -> str:
    """Name an electrode whatever its case, prefix, reference or age: ``EEG T3`` is ``T7``."""
    name = re.sub(r"^eeg[ _-]*|-(ref|le|avg?|a[12]|m[12])$|\.+$", "", name.strip().lower())
    return OLD_NAMES.get(name, name).upper()
