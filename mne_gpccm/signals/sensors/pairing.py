"""Which electrodes go with which optical channels."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import mne
import numpy as np

from ...core.checks import check_choice, check_integer
from ...core.typing import Array
from ..options import Preprocessing
from .channels import (
    ELECTRODE_TYPES,
    Site,
    channels_of,
    check_kinds,
    find_electrode,
    good_electrodes,
    is_bad,
    optical_sites,
    site_of,
)
from .positions import REMEDY, LayoutError, head_positions, radius


@dataclass(frozen=True)
class Region:
    """Optical channels that are averaged into one target, as a value of ``pairs``.

    Parameters
    ----------
    optodes : sequence of str
        Channels such as ``"S1_D1"``, or optodes such as ``"D10"``, which stand for
        all of their long channels.
    electrodes : sequence of str | None
        The seed. By default, the four electrodes nearest to the channels' centre.
    """

    optodes: Sequence[str]
    electrodes: Sequence[str] | None = None


class Link(NamedTuple):
    """A seed's electrodes, and a target's name and sites."""

    electrodes: tuple[str, ...]
    name: str
    sites: tuple[str, ...]
    chromophore: str | None = None  # the only one, if the user named a channel


def pair_sensors(
    eeg_info: mne.Info,
    nirs_info: mne.Info,
    *,
    n_nearest: int = 4,
    short_distance: float = Preprocessing.short_distance,
) -> dict[str, list[str]]:
    """Find the good electrodes nearest to each good, long fNIRS channel.

    Both layouts are first taken to the head frame, through their fiducials.

    Parameters
    ----------
    eeg_info, nirs_info : mne.Info
        With positions.
    n_nearest : int
        Electrodes per channel.
    short_distance : float
        Channels up to this long, in m, are left out.

    Returns
    -------
    dict
        ``{"S1_D1": [electrodes, nearest first]}``, ready for ``pairs=``.
    """
    for info in (eeg_info, nirs_info):
        if not isinstance(info, mne.Info):
            raise TypeError(f"Pass raw.info or epochs.info, got {type(info).__name__}.")
    check_integer(n_nearest, "n_nearest", 1)
    check_kinds(eeg_info, nirs_info)
    groups = [(name,) for name in long_sites(nirs_info, short_distance)]
    found = _nearest(eeg_info, nirs_info, good_electrodes(eeg_info), groups, n_nearest)
    return {name: list(electrodes) for (name,), electrodes in zip(groups, found)}


def long_sites(info: mne.Info, short_distance: float) -> dict[str, Site]:
    """Return the sites that can be targets."""
    sites = {
        name: site
        for name, site in optical_sites(info).items()
        if not is_bad(site, info["bads"]) and not site.distance <= short_distance
    }
    if not sites:
        raise ValueError(
            f"Every fNIRS channel is marked bad or is at most {short_distance:g} m long. "
            "Check info['bads'] and the unit of the positions, or lower short_distance."
        )
    return sites


def resolve_links(
    pairs: Any, eeg: mne.Info, nirs: mne.Info, options: Preprocessing, dead: Collection[str]
) -> list[Link]:
    """Turn ``pairs`` into links; ``dead`` electrodes yield to live ones where any are."""
    sites = long_sites(nirs, options.short_distance)
    if isinstance(pairs, str):
        check_choice(pairs, "pairs (a dict also serves)", ("nearest", "all"))
        if pairs == "all":
            electrodes = good_electrodes(eeg, options.confounds)
            return [Link((e,), name, (name,)) for name in sites for e in electrodes]
        pairs = {name: Region([name]) for name in sites}
    if not isinstance(pairs, Mapping):
        raise TypeError(
            f'pairs must be "nearest", "all" or {{"S1_D1": ["C3", "C1"]}}, got {pairs!r}.'
        )
    known, names = optical_sites(nirs), channels_of(eeg, ELECTRODE_TYPES)
    links: list[Link] = []
    unpaired = {}
    for key, value in pairs.items():
        link = _link(str(key), value, known, names)
        link = link._replace(sites=tuple(name for name in link.sites if name in sites))
        good = tuple(e for e in link.electrodes if e not in eeg["bads"])
        if link.sites and isinstance(value, Region) and value.electrodes is None:
            unpaired[len(links)] = link.sites
            links.append(link)
        elif link.sites and good:
            live = tuple(e for e in good if e not in dead)
            links.append(link._replace(electrodes=live or good))
    if unpaired:
        electrodes = good_electrodes(eeg, [*options.confounds, *dead])
        found = _nearest(eeg, nirs, electrodes, list(unpaired.values()), 4)
        for k, group in zip(unpaired, found):
            links[k] = links[k]._replace(electrodes=group)
    if not links:
        raise ValueError(
            "No pair is left: pairs is empty, or names only bad or short channels. "
            "Name others, or check info['bads']."
        )
    return links


def site_positions(info: mne.Info, names: Iterable[str]) -> dict[str, Array]:
    """Place sites in the head frame."""
    sites = optical_sites(info)
    placed = head_positions(info, [sites[name].channels[0] for name in names], "fNIRS")
    return {site_of(channel): point for channel, point in placed.items()}


def _link(key: str, value: Any, sites: dict[str, Site], names: list[str]) -> Link:
    def electrodes(given: Iterable[str]) -> tuple[str, ...]:
        found = [find_electrode(name, names) for name in _listed(given)]
        if not found:
            raise ValueError(f"pairs gives {key!r} no electrode. Name at least one.")
        return tuple(dict.fromkeys(found))

    if not isinstance(value, Region):
        name = key if key in sites else site_of(key)
        check_choice(name, "fNIRS channel", sites)
        suffix = key[len(name) + 1 :].lower()
        return Link(electrodes(value), name, (name,), suffix if "hb" in suffix else None)
    members: dict[str, None] = {}
    for optode in _listed(value.optodes):
        whole = [optode] if optode in sites else []
        found = whole or [n for n in sites if optode in n.split("_") or n == site_of(optode)]
        if not found:
            check_choice(optode, "fNIRS channel or optode", sites)
        members |= dict.fromkeys(found)
    seed = () if value.electrodes is None else electrodes(value.electrodes)
    return Link(seed, key, tuple(members))


def _listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _nearest(
    eeg: mne.Info, nirs: mne.Info, names: list[str], groups: list[tuple], n: int
) -> list[tuple[str, ...]]:
    # In order of name, so that the order of channels cannot break a tie.
    electrodes = head_positions(eeg, sorted(names), "EEG")
    wanted = dict.fromkeys(name for group in groups for name in group)
    placed = site_positions(nirs, wanted)
    if missing := [name for name in wanted if name not in placed]:
        raise LayoutError(f"fNIRS channels {missing} have no position; mark them bad. {REMEDY}")
    centres = np.array([np.mean([placed[name] for name in g], axis=0) for g in groups])
    points = np.array(list(electrodes.values()))
    distances = np.linalg.norm(centres[:, None] - points, axis=2)
    order = distances.round(6).argsort(axis=1, kind="stable")[:, :n]
    height = np.median(radius(centres) / radius(points[order[:, 0]]))
    if not 0.72 < height < 1.28:
        raise LayoutError(
            "The fNIRS channels lie well above or below the electrodes, so the two "
            f"layouts are not in one frame. {REMEDY}"
        )
    return [tuple(np.array(list(electrodes))[row].tolist()) for row in order]
