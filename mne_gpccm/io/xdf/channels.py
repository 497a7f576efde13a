"""Names, types and units of a stream's channels, as MNE has them."""

import re
from typing import NamedTuple

import numpy as np
from mne.utils import logger, warn

from ...core.typing import Array
from .streams import Stream, Xml, elements, number, text

LIGHT, HAEMOGLOBIN = ("fnirs_cw_amplitude", "fnirs_od"), ("hbo", "hbr")
# What recorders write for each of MNE's types, in lower case and without punctuation.
SPELLINGS = {
    "eeg": "eeg",
    "eog": "eog heog veog",
    "ecg": "ecg ekg",
    "emg": "emg",
    "resp": "resp respiration",
    "stim": "stim trg trig trigger triggers marker markers status",
    "fnirs_cw_amplitude": "fnirscwamplitude nirscwamplitude nirsraw intensity",
    "fnirs_od": "fnirsod od opticaldensity",
    "hbo": "hbo hbo2 o2hb oxyhb nirshbo",
    "hbr": "hbr hhb deoxyhb nirshbr",
}
KINDS = {word: kind for kind, words in SPELLINGS.items() for word in words.split()}
PREFIXES = {"": 1.0, "m": 1e-3, "milli": 1e-3, "u": 1e-6, "micro": 1e-6, "n": 1e-9, "nano": 1e-9}
AUXILIARY = re.compile(r"(acc|gyr|aux|counter|packet|sample|battery|valid|time)", re.IGNORECASE)


class Channel(NamedTuple):
    """A column of a stream."""

    column: int
    name: str
    kind: str
    unit: str
    optodes: tuple[str, str] | None = None  # source and detector
    wavelength: float = np.nan


def eeg_channels(stream: Stream) -> list[Channel]:
    """Describe an EEG stream, in which a channel is an electrode unless it says otherwise."""
    channels = []
    for column, label, xml in _described(stream):
        kind = _kind(text(xml, "type") or "eeg") or "misc"
        # Many recorders give their trigger line and their accelerometer the stream's type.
        if kind == "eeg":
            named = _kind(label.rstrip("0123456789"))
            kind = "misc" if AUXILIARY.match(label) else named or kind
        channels.append(Channel(column, label, kind, text(xml, "unit")))
    return channels


def nirs_channels(stream: Stream) -> list[Channel]:
    """Describe an fNIRS stream, with names like ``S1_D1 760`` and ``S1_D1 hbo``."""
    channels = [_optical(*described) for described in _described(stream)]
    if not any(channel.kind in LIGHT + HAEMOGLOBIN for channel in channels):
        warn(
            f"The stream {stream.name!r} does not say what its channels measure, so they are "
            "typed 'misc'. Name them like 'S1_D1 760' or 'S1_D1 hbo' with rename_channels, and "
            "type them with set_channel_types."
        )
    # Where a site comes in several forms, keep the least processed: it shows scalp coupling.
    for kind in LIGHT:
        sites = {channel.optodes for channel in channels if channel.kind == kind} - {None}
        channels = [c for c in channels if c.kind == kind or c.optodes not in sites]
    return channels


def unit_scales(channels: list[Channel], data: Array) -> Array:
    """Return the factor that takes each row to V or M."""
    scales = np.ones(len(channels))
    for kinds, base, usual in (
        (("eeg", "eog", "ecg", "emg"), "v|volts?", 3e-5),
        (HAEMOGLOBIN, "m|mol|molar|moles?|mol/l", 1e-6),
    ):
        rows = np.flatnonzero([channel.kind in kinds for channel in channels])
        scales[rows] = [_stated_scale(channels[row].unit, base) for row in rows]
        if len(unknown := rows[np.isnan(scales[rows])]):
            scales[unknown] = scale = _likely_scale(data, unknown, usual)
            unit = {1: "", 1e-3: "m", 1e-6: "µ"}[scale]
            if kinds == HAEMOGLOBIN:
                warn(
                    f"The haemoglobin has no known unit, and by its size was taken to be in "
                    f"{unit}M. If it is not, scale it with apply_function, or gain will be wrong."
                )
            else:
                logger.info(f"The EEG has no known unit; by its size it is in {unit}V.")
    return scales


def _described(stream: Stream) -> list[tuple[int, str, Xml]]:
    described, count = elements(stream.description, "channels", "channel"), stream.values.shape[1]
    if described and len(described) != count:
        warn(
            f"The stream {stream.name!r} has {count} channels but describes {len(described)}, so "
            "they are numbered instead. Name them with rename_channels."
        )
    return [
        (column, text(xml, "label", "name") or f"{stream.name} {column + 1:03d}", xml)
        for column, xml in enumerate(described if len(described) == count else [{}] * count)
    ]


def _kind(word: str) -> str | None:
    return KINDS.get(re.sub(r"[\W_]", "", word.lower()))


def _optical(column: int, label: str, xml: Xml) -> Channel:
    unit, named = text(xml, "unit"), re.fullmatch(r"S\d+.D\d+[ _](\d{3})( ?nm)?", label)
    wavelength = number(xml, "wavelen", "wavelength")
    if named and np.isnan(wavelength):
        wavelength = float(named[1])
    words = [text(xml, "type"), text(xml, "measure"), *re.split(r"[\W_]+", label), unit]
    kind = next(filter(None, map(_kind, words)), LIGHT[0] if wavelength > 0 else "misc")
    optodes = _optodes(label, xml) if kind in LIGHT + HAEMOGLOBIN else None
    if optodes and kind in HAEMOGLOBIN:
        label = f"{'_'.join(optodes)} {kind}"
    elif optodes and wavelength > 0:
        label = f"{'_'.join(optodes)} {wavelength:.0f}"
    return Channel(column, label, kind, unit, optodes, wavelength if kind in LIGHT else np.nan)


def _optodes(label: str, xml: Xml) -> tuple[str, str] | None:
    for name in (label, text(xml, "custom_name")):
        source = re.search(r"(?<![A-Za-z])(?:S|Tx)(\d+[a-z]?)", name)
        detector = re.search(r"(?<![A-Za-z])(?:D|Rx)(\d+)", name)
        if source and detector:
            return f"S{source[1]}", f"D{detector[1]}"
    first, second = text(xml, "source"), text(xml, "detector")
    if first.isdigit() and second.isdigit():
        return f"S{first}", f"D{second}"
    return (first, second) if first and second else None


def _stated_scale(unit: str, base: str) -> float:
    if re.fullmatch(r"-?\d", unit) and int(unit) <= 0:  # MNE-LSL writes the power of ten
        return 10.0 ** int(unit)
    plain = re.sub("[µμ]", "u", unit.lower()).replace(" ", "")
    match = re.fullmatch(f"({'|'.join(PREFIXES)})(?:{base})", plain)
    return PREFIXES[match[1]] if match else np.nan


def _likely_scale(data: Array, rows: Array, usual: float) -> float:
    """Choose among units a thousand times apart the one that gives the usual size."""
    sizes = [
        np.std(data[row][np.isfinite(data[row])]) for row in rows if np.isfinite(data[row]).any()
    ]
    size = max(np.median(sizes or [usual]), 1e-30)
    return min((1.0, 1e-3, 1e-6), key=lambda scale: abs(np.log(size * scale / usual)))
