"""What a result records about how its series were made. It is saved as JSON."""

from typing import Any, TypedDict

from .options import Bands
from .timing.align import Alignment


class DataLost(TypedDict):
    """Shares of the recording that were left out."""

    annotated: float
    movement: float


class ChannelQuality(TypedDict):
    """A row of :func:`~mne_gpccm.get_quality`."""

    channel: str
    used: bool
    reason: str
    scalp_coupling: float | None
    data_lost: float | None


class SignalSettings(TypedDict, total=False):
    """All but ``task`` belong to either EEG and fNIRS, or to other signals."""

    task: list[str]
    # Other signals
    names: list[str]
    cycles: list[float]
    # EEG and fNIRS
    bands: Bands
    bands_requested: Bands
    members: dict[str, list[str]]
    sites: dict[str, list[str]]
    pairing: str
    align: Any
    alignment: list[Alignment]
    preprocessing: dict[str, Any]
    short_channels: list[str]
    dead_electrodes: list[str]
    data_lost: DataLost
    quality: list[ChannelQuality]
