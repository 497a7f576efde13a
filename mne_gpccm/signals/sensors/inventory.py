"""Sort the channels of both recordings by the part that they can play."""

from typing import NamedTuple

import mne

from ...core.checks import check_choice
from ..options import Preprocessing
from .channels import NEURAL_TYPES, channel_types, check_kinds, good_electrodes, optical_sites
from .optodes import Site, check_sites


class Inventory(NamedTuple):
    """The channels of one person, whichever pairs are asked for."""

    eeg: mne.Info
    nirs: mne.Info
    neural: dict[str, str]
    """The type of every channel that may be named as a seed."""
    electrodes: list[str]
    """The good channels from which seeds are chosen by default."""
    sites: dict[str, Site]
    """Every optical site."""
    long: list[str]
    """The sites that can be targets."""
    short: list[str]
    """The sites that are regressed out."""


def take_inventory(eeg: mne.Info, nirs: mne.Info, options: Preprocessing) -> Inventory:
    """Sort the channels, and refuse recordings that leave nothing to test."""
    check_kinds(eeg, nirs)
    for name in options.confounds:
        check_choice(name, "confound channel", eeg.ch_names + nirs.ch_names)
    sites, bads = optical_sites(nirs), set(nirs["bads"])
    check_sites(sites)
    close = {name for name, site in sites.items() if site.distance <= options.short_distance}
    long = [name for name, site in sites.items() if name not in close and not site.is_bad(bads)]
    if not long:
        raise ValueError(
            f"Every fNIRS channel is marked bad or is at most {options.short_distance:g} m long. "
            "Check info['bads'], and keep the long channels in the recording."
        )
    short = [name for name in sites if name in close and bads.isdisjoint(sites[name].channels)]
    return Inventory(
        eeg,
        nirs,
        {name: kind for name, kind in channel_types(eeg).items() if kind in NEURAL_TYPES},
        good_electrodes(eeg, options.confounds),
        sites,
        long,
        short if options.regress_short else [],
    )
