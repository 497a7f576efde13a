"""Group optical channels into sites, and take their positions to metres."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from mne.utils import warn

from ...core.typing import Array

HAEMOGLOBIN = ("hbo", "hbr")
NOMINAL_DISTANCE = 0.03  # m
LONG_DISTANCES = (0.018, 0.06)  # m, between which the long channels of any device lie
_CHROMOPHORE = re.compile(r"(?<![a-z])(hbo2?|hbr|o2hb|hhb|(de)?oxy-?hb)(?![a-z])", re.IGNORECASE)
_WAVELENGTH = re.compile(r"(.+?)[ _-]+[(\[]?((?:[6-9]\d\d|1000)(?:\.\d*)?) ?(?:nm)?[)\]]?")


class Site(NamedTuple):
    """The channels of one source and detector."""

    channels: list[str]
    kinds: list[str]
    wavelengths: list[float | None]
    """In nm; None for haemoglobin, and where a name gives none."""
    points: Array
    """The midpoint, source and detector in m, shape (3, 3); NaN if unknown."""
    distance: float
    """In m; NaN if unknown."""
    unit: float
    """The recording's unit of length in m: 1 as it should be, and NaN if there is no scale."""

    @property
    def is_light(self) -> bool:
        """Whether the channels hold intensity or optical density."""
        return self.kinds[0] not in HAEMOGLOBIN

    @property
    def lacks_wavelength(self) -> bool:
        """Whether it is light that cannot be converted to haemoglobin."""
        return self.is_light and len(set(self.wavelengths) - {None}) < 2

    def is_bad(self, bads: Collection[str]) -> bool:
        """Count the site as bad if any wavelength is, or every chromophore."""
        marked = [name in bads for name in self.channels]
        return any(marked) if self.is_light else all(marked)

    def channel_of(self, chromophore: str) -> str | None:
        """Name the channel that holds a chromophore, if one does."""
        return self.channels[self.kinds.index(chromophore)] if chromophore in self.kinds else None


class _Parts(NamedTuple):
    site: str
    wavelength: float | None = None


def group_sites(types: dict[str, str], locations: Sequence[Array]) -> dict[str, Site]:
    """Group channels, given their types by name and the first nine numbers of their ``loc``."""
    points = np.array(locations, float).reshape(-1, 3, 3)
    points[~points.any(axis=(1, 2))] = np.nan
    distances = np.linalg.norm(points[:, 1] - points[:, 2], axis=1)
    distances[distances == 0] = np.nan
    points[np.isnan(distances), 1:] = np.nan
    unset = ~np.nan_to_num(points[:, 0]).any(axis=1)
    points[unset, 0] = points[unset, 1:].mean(axis=1)
    unit = _length_unit(distances, points)
    names = list(types)
    return {
        site: Site(
            [names[row] for row in rows],
            [types[names[row]] for row in rows],
            [_split(names[row], types[names[row]]).wavelength for row in rows],
            points[rows[0]] * unit,
            float(distances[rows[0]] * unit),
            unit,
        )
        for site, rows in _rows_by_site(types).items()
    }


def metric_unit(length: float, usual: float) -> float:
    """Return the power of ten that brings a length nearest to its usual value in m."""
    return float(10 ** np.round(np.log10(usual / length)))


def check_sites(sites: dict[str, Site]) -> None:
    """Refuse light that cannot be converted, and say so if the unit of length is wrong."""
    first = next(iter(sites.values()))
    if all(site.lacks_wavelength for site in sites.values()):
        if first.wavelengths == [None]:
            cause = f"Channels such as {first.channels[0]!r} do not name their wavelength."
        else:
            cause = f"Each site has only one wavelength, as {first.channels[0]!r} does."
        raise ValueError(
            f"{cause} Haemoglobin takes two wavelengths a site. If the device has two, join "
            "them in one recording and name them with rename_channels, like 'S1_D1 760' and "
            "'S1_D1 850'. With only one wavelength, test the light as it is, with "
            "directed_connectivity."
        )
    effect = "Haemoglobin that was converted with the wrong distances has the wrong size."
    if np.isnan(first.unit):
        warn(
            "The optode positions are not to scale in any unit, so they are ignored and every "
            f"channel counts as {100 * NOMINAL_DISTANCE:g} cm long. {effect}"
        )
    elif first.unit != 1:
        warn(
            "The optode positions are not in metres, to judge by their distances, so their "
            f"unit was taken to be {first.unit:g} m. {effect}"
        )


@lru_cache(4096)
def _split(channel: str, kind: str) -> _Parts:
    """Part a name into its site, and the chromophore or wavelength."""
    if kind in HAEMOGLOBIN:
        return _Parts(_CHROMOPHORE.sub("", channel, count=1).strip(" _-()[]") or channel)
    match = _WAVELENGTH.fullmatch(channel)
    return _Parts(match[1], float(match[2])) if match else _Parts(channel)


def _rows_by_site(types: dict[str, str]) -> dict[str, list[int]]:
    """Join channels only where each adds a chromophore or wavelength, so that none is lost."""
    parts = {name: _split(name, kind) for name, kind in types.items()}
    roles = Counter((*parts[name], kind) for name, kind in types.items())
    ambiguous = {site for (site, _, _), count in roles.items() if count > 1}
    sizes = Counter(part.site for part in parts.values())
    rows: dict[str, list[int]] = {}
    for row, (name, (site, _)) in enumerate(parts.items()):
        # "01" would be a poor name for a lone "HbO 01".
        if site in ambiguous or (sizes[site] == 1 and not name.startswith(site)):
            site = name
        rows.setdefault(site, []).append(row)
    kinds = list(types.values())
    for site, own in rows.items():
        found = {kinds[row] for row in own}
        if len(found) > 1 and found != set(HAEMOGLOBIN):
            raise ValueError(
                f"Site {site!r} has channels of the types {sorted(found)}, which hold the same "
                "signal twice. Keep intensity, optical density or haemoglobin alone, with pick."
            )
    return rows


def _length_unit(distances: Array, points: Array) -> float:
    """Find the power of ten that makes long channels about 3 cm long."""
    known = np.isfinite(distances)
    if not known.any():
        return 1.0
    distances = np.sort(distances[known])
    shortest, long = distances[0], distances[int(0.9 * len(distances))]
    extent = np.ptp(points[known, 1:].reshape(-1, 3), axis=0).max()
    # Some files hold short channels alone, and some every source with every detector.
    if distances[-1] > 0.0049 and shortest <= LONG_DISTANCES[1] and (long < 0.08 or extent < 0.25):
        return 1.0
    unit = metric_unit(long, NOMINAL_DISTANCE)
    if LONG_DISTANCES[0] <= unit * long <= LONG_DISTANCES[1]:
        return unit
    if shortest > 0.6 * long:
        return np.nan
    raise ValueError(
        f"Sources and detectors are {shortest:.3g} to {distances[-1]:.3g} apart, which in no "
        "metric unit is about 3 cm, so short channels cannot be told from long ones. Give the "
        "optode positions in metres, with set_montage."
    )
