"""Write XDF files, following the format's specification."""

import struct
from xml.sax.saxutils import escape

import numpy as np

START = 5000.0  # s; LabStreamingLayer's clock counts from when the computer started


def xml(**tags):
    """Write tags; a dict nests, and a list repeats its tag."""
    return "".join(
        f"<{tag}>{xml(**value) if isinstance(value, dict) else escape(str(value))}</{tag}>"
        for tag, values in tags.items()
        for value in (values if isinstance(values, list) else [values])
    )


def stream(name, kind, times, values, rate=0, channels=(), offset=0.0, **description):
    """Describe a stream whose own clock is ``offset`` s behind the recorder's."""
    values = np.asarray(values)
    values = values[:, None] if values.ndim == 1 else values
    header = {
        "name": name,
        "type": kind,
        "channel_count": values.shape[1],
        "nominal_srate": rate,
        "channel_format": "string" if values.dtype.kind in "UT" else "double64",
        "desc": description | ({"channels": {"channel": list(channels)}} if channels else {}),
    }
    return header, START + np.asarray(times, float) - offset, values, offset


def write_xdf(path, *streams):
    chunks = [_chunk(1, xml(info={"version": "1.0"}).encode())]
    for number, (header, stamps, values, offset) in enumerate(streams, 1):
        own = struct.pack("<I", number)
        chunks.append(_chunk(2, own + xml(info=header).encode()))
        if len(stamps):
            chunks.append(_chunk(3, own + _length(len(stamps)) + _samples(stamps, values)))
        for time in START - offset + np.arange(0, 400, 5):
            chunks.append(_chunk(4, own + struct.pack("<dd", time, offset)))
    path.write_bytes(b"XDF:" + b"".join(chunks))
    return path


def location(point, axes="XYZ"):
    return {"location": dict(zip(axes, 1000 * point))}


def streams_of(eeg, nirs):
    """Describe simulated recordings of light, with the optodes' positions and the markers."""
    electrodes = [{"label": name, "type": "EEG", "unit": "microvolts"} for name in eeg.ch_names]
    optical, probes = [], {}
    for channel in nirs.info["chs"]:
        source, detector, wavelength = channel["ch_name"].replace("_", " ").split()
        optical.append(
            {"type": "Intensity", "source": source, "detector": detector, "wavelen": wavelength}
        )
        probes |= {source: channel["loc"][3:6], detector: channel["loc"][6:9]}
    probe = [{"label": label, **location(point)} for label, point in probes.items()]
    marks = eeg.annotations
    return (
        stream("amp", "EEG", eeg.times, 1e6 * eeg.get_data().T, eeg.info["sfreq"], electrodes),
        stream("cap", "NIRS", nirs.times, nirs.get_data().T, 8, optical, probes={"probe": probe}),
        stream("cues", "Markers", marks.onset, marks.description.tolist()),
    )


def _length(count):
    return b"\x04" + struct.pack("<I", count)


def _chunk(tag, content):
    return _length(len(content) + 2) + struct.pack("<H", tag) + content


def _samples(stamps, values):
    if values.dtype.kind in "UT":
        texts = [[value.encode() for value in row] for row in values.tolist()]
        rows = [b"".join(_length(len(text)) + text for text in row) for row in texts]
    else:
        rows = [row.tobytes() for row in values.astype("<f8")]
    return b"".join(b"\x08" + struct.pack("<d", t) + row for t, row in zip(stamps, rows))
