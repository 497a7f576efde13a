"""Read a Raw or Epochs as one row of samples per channel, a little at a time."""

from typing import NamedTuple

import mne
import numpy as np

from ..core.series import covered, edges_of, slices
from ..core.typing import Array
from .filters import butterworth, sampled
from .sensors.bad_spans import epochs_bad_spans, raw_bad_spans
from .sensors.projectors import Reader, projected


class Source(NamedTuple):
    """A recording as one row of samples per channel."""

    info: mne.Info
    read: Reader  # (channels, start, stop); projected, and NaN inside BAD spans
    bad: Array  # by sample, the spans that hold for every channel
    spans: list[slice]  # the samples of each segment
    times: list[Array]  # the common clock's ticks in each, in s from sample 0

    def on_clock(self, data: Array, band: tuple[float | None, float]) -> Array:
        """Filter rows of this recording's samples by segment, and sample them at the ticks."""
        sfreq = self.info["sfreq"]
        parts = [
            sampled(butterworth(data[:, span], sfreq, *band), sfreq, times - span.start / sfreq)
            for span, times in zip(self.spans, self.times)
        ]
        return np.ascontiguousarray(np.hstack(parts))


def raw_source(raw: mne.io.BaseRaw, spans: list[slice], times: list[Array]) -> Source:
    """Read a Raw on demand, loaded or not."""
    bad = raw_bad_spans(raw)
    index = {name: k for k, name in enumerate(raw.ch_names)}

    def read(channels: list[str], start: int, stop: int) -> Array:
        data = raw.get_data([index[name] for name in channels], start, stop)
        return bad.blanked(data, channels, start)

    shared = covered(bad.shared, raw.n_times)
    return Source(raw.info, projected(read, raw.info), shared, spans, times)


def epochs_source(epochs: mne.BaseEpochs, rows: Array, ticks: Array) -> Source:
    """Read some rows of loaded Epochs as if they were joined end to end."""
    data, n = epochs.get_data(copy=False), len(epochs.times)
    bad = epochs_bad_spans(epochs, rows)
    index = {name: k for k, name in enumerate(epochs.ch_names)}

    def read(channels: list[str], start: int, stop: int) -> Array:
        first, last = start // n, -(-stop // n)
        block = data[rows[first:last], np.array([index[name] for name in channels])[:, None]]
        block = block.reshape(len(channels), -1)[:, start - first * n : stop - first * n]
        return bad.blanked(block, channels, start)

    edges = edges_of([n] * len(rows))
    times = [start / epochs.info["sfreq"] + ticks - epochs.tmin for start in edges[:-1]]
    shared = covered(bad.shared, edges[-1])
    return Source(epochs.info, projected(read, epochs.info), shared, slices(edges), times)
