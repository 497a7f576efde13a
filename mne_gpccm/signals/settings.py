"""What a result records about how its series were made. It is saved as JSON."""

from enum import StrEnum
from typing import Any, TypedDict

from .options import Bands
from .timing.align import Alignment


class DataLost(TypedDict):
    """Shares of the recording that were left out."""

    annotated: float
    movement: float
    muscle: float  # of the EEG alone, and bridged where brief


class Reason(StrEnum):
    """Why a channel was used, or was not."""

    SEED = "part of a seed"
    TARGET = "part of a target"
    CONFOUND = "regressed out as a confound"
    SHORT_REGRESSED = "regressed out as a short channel"
    BAD = "marked bad"
    PARTNER_BAD = "another channel of its site is marked bad"
    NO_SIGNAL = "little or no signal"
    POOR_COUPLING = "poor scalp coupling"
    ONE_WAVELENGTH = "its site has only one wavelength"
    SHORT = "short channel"
    UNPAIRED = "in no pair"
    OTHER_KIND = "not of a type that is tested"


class ChannelQuality(TypedDict):
    """A row of :func:`~mne_gpccm.get_quality`."""

    channel: str
    used: bool
    reason: str  # the value of a Reason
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
    align: Any  # as given
    alignment: list[Alignment]
    preprocessing: dict[str, Any]
    short_channels: list[str]
    dead_electrodes: list[str]
    data_lost: DataLost
    quality: list[ChannelQuality]
