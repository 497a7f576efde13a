"""Combine electrodes into seeds and optical channels into targets."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from .._typing import Array
from ..series import Series
from .channels import Site
from .options import Preprocessing
from .pairing import Link

NO_SIGNAL = "has no signal: it is flat, saturated or not finite throughout"


class Assembly:
    """Collects each seed and target once, however many pairs use it."""

    def __init__(
        self,
        power: dict[str, Array],
        optical: dict[tuple[str, str], Array],
        faults: dict[str, str],
        bands: list[str],
        options: Preprocessing,
    ) -> None:
        self.power, self.optical, self.site_faults = power, optical, faults
        self.bands, self.options = bands, options
        self.pairs: list[tuple[str, str]] = []
        self.rows: list[list[tuple[int, int]]] = []
        self.members: dict[str, list[str]] = {}
        self.sites: dict[str, list[str]] = {}
        self.data: list[Array] = []
        self.index: dict[str, int] = {}
        self.faults: dict[int, str] = {}

    def add(self, link: Link, sites: dict[str, Site], bads: Collection[str]) -> None:
        """Add a pair for each of the link's chromophores that is there and not bad."""
        for kind in [link.chromophore] if link.chromophore else self.options.chromophores:
            members = [
                name
                for name in link.sites
                if (name, kind) in self.optical and not _marked(sites[name], kind, bads)
            ]
            if not members:
                continue
            site = sites[members[0]]
            own = link.sites == (link.name,) and kind in site.kinds
            target = site.channels[site.kinds.index(kind)] if own else f"{link.name} {kind}"
            seed = self._seed(link.electrodes)
            self._target(target, members, kind)
            self.pairs.append((seed, target))
            self.rows.append([(self.index[f"{seed} {b}"], self.index[target]) for b in self.bands])

    def filled(self, series: Series) -> Series:
        """Put the collected rows into series that have none yet."""
        if not self.pairs:
            raise ValueError(
                f"The fNIRS has no good channel of {self.options.chromophores}. Choose "
                "other chromophores in Preprocessing; 'hbt' needs both HbO and HbR."
            )
        data = np.array(self.data)
        empty = np.flatnonzero(~np.isfinite(data).any(axis=1)).tolist()
        faults = {row: self.faults.get(row, NO_SIGNAL) for row in empty}
        return replace(series, data=data, names=list(self.index), faults=faults)

    def _seed(self, electrodes: tuple[str, ...]) -> str:
        name = "+".join(electrodes)
        if name not in self.members:
            self.members[name] = list(electrodes)
            power = np.mean([self.power[e] for e in sorted(electrodes)], axis=0)
            if self.options.log_power:
                power = np.log(np.where(power > 0, power, np.nan))
            for band, values in zip(self.bands, power):
                self.index[f"{name} {band}"] = len(self.data)
                self.data.append(values)
        return name

    def _target(self, name: str, members: list[str], kind: str) -> None:
        if name in self.index:
            return
        self.sites[name] = members
        values = np.array([self.optical[member, kind] for member in members])
        counts = np.isfinite(values).sum(axis=1)
        if members[0] in self.site_faults:
            self.faults[len(self.data)] = self.site_faults[members[0]]
        self.index[name] = len(self.data)
        self.data.append(values[2 * counts >= counts.max()].mean(axis=0))


def _marked(site: Site, kind: str, bads: Collection[str]) -> bool:
    return any(n in bads for n, k in zip(site.channels, site.kinds) if kind in (k, "hbt"))
