"""Which electrodes go with which optical channels."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import mne
import numpy as np

from ...core.checks import check_choice, check_integer
from ..options import CHROMOPHORES, Preprocessing
from .channels import find_electrode
from .inventory import Inventory, take_inventory
from .optodes import Site
from .positions import REMEDY, LayoutError, place_cap, place_sites, site_positions
from .regions import Region

__all__ = ["Link", "Pairs", "Region", "pair_sensors", "resolve_links", "site_positions"]

Pairs = str | Mapping[str, Sequence[str] | Region]
N_NEAREST = 4
UNITS = {"csd": "V/m²", "grad": "T/m", "mag": "T", "misc": "an unknown unit"}  # others are in V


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
    n_nearest: int = N_NEAREST,
    short_distance: float = Preprocessing.short_distance,
) -> dict[str, list[str]]:
    """Find the good electrodes nearest to each good, long fNIRS channel.

    Both layouts are first placed on one template head, whatever their head's model, size
    or frame. Electrodes with standard names need no positions.

    Parameters
    ----------
    eeg_info, nirs_info : mne.Info
        Of the EEG or MEG, and of the fNIRS.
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
    channels = take_inventory(eeg_info, nirs_info, Preprocessing(short_distance=short_distance))
    found = _nearest(channels, [(name,) for name in channels.long], n_nearest, ())
    return {name: list(electrodes) for name, electrodes in zip(channels.long, found)}


def resolve_links(pairs: Pairs, channels: Inventory, dead: Collection[str] = ()) -> list[Link]:
    """Turn ``pairs`` into links; ``dead`` electrodes yield to live ones where any are."""
    if isinstance(pairs, str):
        check_choice(pairs, "pairs (a dict also serves)", ("nearest", "all"))
        if pairs == "all":
            return [
                Link((e,), name, (name,)) for name in channels.long for e in channels.electrodes
            ]
        links = [Link((), name, (name,)) for name in channels.long]
    elif isinstance(pairs, Mapping):
        asked = (_link(str(key), value, channels) for key, value in pairs.items())
        links = [link for whole in asked if (link := _usable_part(whole, channels, dead))]
    else:
        raise TypeError(
            f'pairs must be "nearest", "all" or {{"S1_D1": ["C3", "C1"]}}, got {pairs!r}.'
        )
    if not links:
        raise ValueError(
            "No pair is left: pairs is empty, or names only bad or short channels. "
            "Name others, or check info['bads']."
        )
    if unpaired := [k for k, link in enumerate(links) if not link.electrodes]:
        found = _nearest(channels, [links[k].sites for k in unpaired], N_NEAREST, dead)
        for k, electrodes in zip(unpaired, found):
            links[k] = links[k]._replace(electrodes=electrodes)
    return links


def _link(key: str, value: Sequence[str] | Region, channels: Inventory) -> Link:
    """Read one entry of ``pairs``. A link without electrodes is to get the nearest."""
    if not isinstance(value, Region):
        return _target(key, channels.sites)._replace(electrodes=_seed(key, value, channels))
    members: dict[str, None] = {}
    for optode in _listed(value.optodes):
        shared = [name for name in channels.sites if optode in name.split("_")]
        if optode in channels.sites or not shared:
            shared = [_target(optode, channels.sites).name]
        members |= dict.fromkeys(shared)
    seed = () if value.electrodes is None else _seed(key, value.electrodes, channels)
    return Link(seed, key, tuple(members))


def _target(key: str, sites: dict[str, Site]) -> Link:
    """Find a site by its name, by one of its channels, or by its name and a chromophore."""
    if key in sites and key not in sites[key].channels:
        return Link((), key, (key,))
    for name, site in sites.items():
        if key in site.channels:
            kind = None if site.is_light else site.kinds[site.channels.index(key)]
            return Link((), name, (name,), kind)
    name, _, suffix = key.rpartition(" ")
    if suffix.lower() not in CHROMOPHORES:
        name = key
    check_choice(name, "fNIRS channel or optode", sites)
    return Link((), name, (name,), suffix.lower())


def _seed(key: str, given: Iterable[str], channels: Inventory) -> tuple[str, ...]:
    found = tuple(dict.fromkeys(find_electrode(name, channels.neural) for name in _listed(given)))
    if not found:
        raise ValueError(f"pairs gives {key!r} no electrode. Name at least one.")
    units = sorted({UNITS.get(channels.neural[name], "V") for name in found})
    if len(units) > 1:
        raise ValueError(
            f"The seed of {key!r} mixes channels in {' and in '.join(units)}, whose powers "
            "cannot be averaged. Name channels of one type."
        )
    return found


def _usable_part(link: Link, channels: Inventory, dead: Collection[str]) -> Link | None:
    sites = tuple(name for name in link.sites if name in channels.long)
    good = tuple(name for name in link.electrodes if name not in channels.eeg["bads"])
    if not sites or (link.electrodes and not good):
        return None
    live = tuple(name for name in good if name not in dead)
    return link._replace(electrodes=live or good, sites=sites)


def _listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _nearest(
    channels: Inventory, groups: list[tuple[str, ...]], n: int, dead: Collection[str]
) -> list[tuple[str, ...]]:
    cap = place_cap(channels.eeg)
    # In order of name, so that the order of channels cannot break a tie.
    names = sorted(name for name in channels.electrodes if name in cap.places)
    names = _of_one_unit([name for name in names if name not in dead] or names, channels)
    if not names:
        raise LayoutError(f"The good EEG channels have no positions. {REMEDY}")
    placed = place_sites(channels.nirs, channels.sites, cap)
    if missing := sorted({name for group in groups for name in group} - set(placed)):
        raise LayoutError(f"fNIRS channels {missing} have no position; mark them bad. {REMEDY}")
    centres = np.array([sum(placed[name] for name in group) / len(group) for group in groups])
    distances = np.linalg.norm(centres[:, None] - [cap.places[name] for name in names], axis=2)
    order = distances.round(6).argsort(axis=1, kind="stable")[:, :n]
    return [tuple(names[k] for k in row) for row in order.tolist()]


def _of_one_unit(names: list[str], channels: Inventory) -> list[str]:
    """Keep the commonest. Of MEG these are planar gradiometers, which peak above a source."""
    units = [UNITS.get(channels.neural[name], "V") for name in names]
    commonest = max(sorted(set(units), reverse=True), key=units.count, default=None)
    return [name for name, unit in zip(names, units) if unit == commonest]
