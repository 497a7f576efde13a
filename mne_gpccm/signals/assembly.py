"""Combine electrodes into seeds and optical channels into targets."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from ..core.faults import Fault, no_signal
from ..core.nodes import Modality, Node
from ..core.series import Series
from ..core.typing import Array
from .options import Preprocessing
from .sensors.channels import Site, standard_name
from .sensors.pairing import Link


class Assembly:
    """Collects each seed and target once, however many pairs use it."""

    def __init__(
        self,
        power: dict[str, Array],
        optical: dict[tuple[str, str], Array],
        faults: dict[str, Fault],
        bands: list[str],
        options: Preprocessing,
    ) -> None:
        self.power, self.optical, self.site_faults = power, optical, faults
        self.bands, self.options = bands, options
        self.rows: list[list[tuple[int, int]]] = []
        self.nodes: list[Node] = []
        self.data: list[Array] = []
        self.first_row: dict[Node, int] = {}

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
            name = site.channels[site.kinds.index(kind)] if own else f"{link.name} {kind}"
            seed = self._seed(link.electrodes)
            target = self._target(
                Node(name, Modality.HAEMOGLOBIN, tuple(members), site=link.name, chromophore=kind)
            )
            self.rows.append([(seed + band, target) for band in range(len(self.bands))])

    def add_head(self, names: Iterable[str], sites: dict[str, Site], bads: Collection[str]) -> None:
        """Append the HbO and HbR of sites, as rows that belong to no pair."""
        for name in names:
            for kind in ("hbo", "hbr"):
                values = self.optical.get((name, kind))
                if values is None or _marked(sites[name], kind, bads) or np.isnan(values).all():
                    continue
                self.data.append(values)
                self.nodes.append(
                    Node(f"{name} {kind}", Modality.HAEMOGLOBIN, (name,), (), name, kind)
                )

    def filled(self, series: Series) -> Series:
        """Put the collected rows into series that have none yet."""
        if not self.rows:
            raise ValueError(
                f"The fNIRS has no good channel of {self.options.chromophores}. Choose "
                "other chromophores in Preprocessing; 'hbt' needs both HbO and HbR."
            )
        data = np.array(self.data)
        empty = np.flatnonzero(~np.isfinite(data).any(axis=1)).tolist()
        faults = {row: self._fault(self.nodes[row]) for row in empty}
        return replace(series, data=data, nodes=tuple(self.nodes), faults=faults)

    def _fault(self, node: Node) -> Fault:
        if node.modality is Modality.HAEMOGLOBIN and node.members[0] in self.site_faults:
            return self.site_faults[node.members[0]]
        return no_signal(node.label)

    def _seed(self, electrodes: tuple[str, ...]) -> int:
        """Return the row of the seed's first band. One set of electrodes has one name."""
        members = tuple(sorted(electrodes, key=standard_name))
        node = Node("+".join(members), Modality.NEURAL, members, tuple(map(standard_name, members)))
        if node not in self.first_row:
            self.first_row[node] = len(self.data)
            power = np.mean([self.power[name] for name in members], axis=0)
            if self.options.log_power:
                power = np.log(np.where(power > 0, power, np.nan))
            self.data += list(power)
            self.nodes += [replace(node, band=band) for band in self.bands]
        return self.first_row[node]

    def _target(self, node: Node) -> int:
        if node not in self.first_row:
            self.first_row[node] = len(self.data)
            values = np.array([self.optical[site, str(node.chromophore)] for site in node.members])
            counts = np.isfinite(values).sum(axis=1)
            self.data.append(values[2 * counts >= counts.max()].mean(axis=0))
            self.nodes.append(node)
        return self.first_row[node]


def _marked(site: Site, kind: str, bads: Collection[str]) -> bool:
    return any(n in bads for n, k in zip(site.channels, site.kinds) if kind in (k, "hbt"))
