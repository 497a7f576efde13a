"""Account for every channel: whether it was used, why, and how good it was."""

from collections.abc import Collection, Sequence

import mne
import numpy as np

from ...core.faults import Fault
from ...core.nodes import Modality, Node
from ...core.typing import Array
from ..options import Preprocessing
from ..settings import ChannelQuality, Reason
from .channels import good_electrodes, is_bad, optical_sites

USED = (Reason.SEED, Reason.TARGET, Reason.CONFOUND, Reason.SHORT_REGRESSED)


def channel_quality(
    eeg: mne.Info,
    nirs: mne.Info,
    nodes: Sequence[Node],
    power: dict[str, Array],
    optical: dict[tuple[str, str], Array],
    faults: dict[str, Fault],
    couplings: dict[str, float],
    short: Collection[str],
    options: Preprocessing,
) -> list[ChannelQuality]:
    """Return a row per channel of both recordings."""
    seeds = {name for n in nodes if n.modality is Modality.NEURAL for name in n.members}
    targets = {name for n in nodes if n.modality is Modality.HAEMOGLOBIN for name in n.members}
    reasons = dict.fromkeys(eeg.ch_names + nirs.ch_names, Reason.OTHER_KIND)
    reasons |= dict.fromkeys(good_electrodes(eeg), Reason.UNPAIRED)
    reasons |= dict.fromkeys(seeds, Reason.SEED)
    lost = {name: float(np.isnan(values[0]).mean()) for name, values in power.items()}
    index = {}
    for name, site in optical_sites(nirs).items():
        reason = Reason.TARGET if name in targets else Reason.UNPAIRED
        if site.distance <= options.short_distance:
            reason = Reason.SHORT_REGRESSED if name in short else Reason.SHORT
        if name in faults:
            reason = Reason.POOR_COUPLING
        if is_bad(site, nirs["bads"]):
            reason = Reason.PARTNER_BAD
        for channel, kind in zip(site.channels, site.kinds):
            reasons[channel] = reason
            if (values := optical.get((name, kind), optical.get((name, "hbo")))) is not None:
                lost[channel] = float(np.isnan(values).mean())
            if np.isfinite(couplings.get(name, np.nan)):
                index[channel] = couplings[name]
    for name, share in lost.items():
        if share == 1 and reasons[name] is not Reason.POOR_COUPLING:
            reasons[name] = Reason.NO_SIGNAL
    reasons |= dict.fromkeys(eeg["bads"] + nirs["bads"], Reason.BAD)
    reasons |= dict.fromkeys(options.confounds, Reason.CONFOUND)
    return [
        ChannelQuality(
            channel=name,
            used=reason in USED,
            reason=reason.value,
            scalp_coupling=index.get(name),
            data_lost=lost.get(name),
        )
        for name, reason in reasons.items()
    ]
