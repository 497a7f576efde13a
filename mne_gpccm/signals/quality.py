"""Account for every channel: whether it was used, why, and how much of it was lost."""

from collections.abc import Collection, Sequence

import numpy as np

from ..core.nodes import Modality, Node
from ..core.typing import Array
from .extraction import Extract, Request
from .nirs.reading import Trace
from .sensors.optodes import HAEMOGLOBIN
from .settings import ChannelQuality, DataLost, Reason

USED = (Reason.SEED, Reason.TARGET, Reason.CONFOUND, Reason.SHORT_REGRESSED)


def dead_electrodes(extract: Extract) -> list[str]:
    """List the electrodes that have at most half as much data as the best."""
    counts = {name: np.isfinite(power[0]).sum() for name, power in extract.power.items()}
    most = max(counts.values())
    return [name for name, count in counts.items() if 2 * count <= most]


def data_lost(extract: Extract, request: Request) -> DataLost:
    """Return the shares of the recording that were left out, by cause."""
    return DataLost(
        annotated=float(extract.annotated.mean()),
        movement=float(extract.movement.mean()),
        muscle=float(np.mean([extract.muscle[name] for name in request.channels.electrodes])),
    )


def channel_quality(
    extract: Extract, request: Request, nodes: Sequence[Node], dead: Collection[str]
) -> list[ChannelQuality]:
    """Return a row per channel of both recordings, given the nodes of the pairs."""
    eeg, nirs = request.channels.eeg, request.channels.nirs
    rows = _neural_rows(extract, nodes, dead) | _optical_rows(extract, request, nodes)
    table = []
    for info in [eeg] if eeg.ch_names == nirs.ch_names else [eeg, nirs]:
        for name in info.ch_names:
            row = rows.get(name) or _row(name, Reason.OTHER_KIND)
            if name in request.options.confounds:
                row = _row(name, Reason.CONFOUND, row["data_lost"], row["scalp_coupling"])
            elif name in info["bads"]:
                row = _row(name, Reason.BAD, row["data_lost"], row["scalp_coupling"])
            table.append(row)
    return table


def _neural_rows(
    extract: Extract, nodes: Sequence[Node], dead: Collection[str]
) -> dict[str, ChannelQuality]:
    seeds = {name for node in nodes if node.modality is Modality.NEURAL for name in node.members}
    rows = {}
    for name, power in extract.power.items():
        lost = _share(np.isnan(power[0]) | extract.muscle[name])
        if name in seeds and lost < 1:
            reason = Reason.SEED
        else:
            reason = Reason.NO_SIGNAL if name in dead else Reason.UNPAIRED
        rows[name] = _row(name, reason, lost)
    return rows


def _optical_rows(
    extract: Extract, request: Request, nodes: Sequence[Node]
) -> dict[str, ChannelQuality]:
    channels = request.channels
    targets = {
        Trace(site, kind)
        for node in nodes
        for site in node.members
        for kind in HAEMOGLOBIN
        if node.chromophore in (kind, "hbt")
    }
    rows = {}
    for name, site in channels.sites.items():
        for channel, kind in zip(site.channels, site.kinds):
            traces = [Trace(name, k) for k in HAEMOGLOBIN if site.is_light or k == kind]
            values = extract.optical.get(traces[0])
            lost = None if values is None else _share(np.isnan(values))
            if site.lacks_wavelength:
                reason = Reason.ONE_WAVELENGTH
            elif lost == 1:
                reason = Reason.POOR_COUPLING if name in extract.faults else Reason.NO_SIGNAL
            elif name in channels.short:
                reason = Reason.SHORT_REGRESSED
            elif site.distance <= request.options.short_distance:
                reason = Reason.SHORT
            elif name not in channels.long:
                reason = Reason.PARTNER_BAD
            else:
                reason = Reason.UNPAIRED if targets.isdisjoint(traces) else Reason.TARGET
            rows[channel] = _row(channel, reason, lost, extract.couplings.get(name))
    return rows


def _share(marks: Array) -> float:
    return int(np.count_nonzero(marks)) / len(marks)


def _row(
    channel: str, reason: Reason, lost: float | None = None, coupling: float | None = None
) -> ChannelQuality:
    return ChannelQuality(
        channel=channel,
        used=reason in USED,
        reason=reason.value,
        scalp_coupling=coupling,
        data_lost=lost,
    )
