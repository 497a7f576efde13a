"""The samples that a recording's annotations mark as bad."""

import mne
import numpy as np

from ...core.series import covered
from ...core.typing import Array


def bad_samples(raw: mne.io.BaseRaw) -> Array:
    """Mark every sample that a BAD annotation touches."""
    marks = raw.annotations
    # BrainVision files keep an annotation as a marker of the type Comment.
    names = [str(name).removeprefix("Comment/") for name in marks.description]
    bad = np.array([n.lower().startswith("bad") and n != "BAD boundary" for n in names], bool)
    onsets, durations = marks.onset[bad] - raw.first_time, np.nan_to_num(marks.duration[bad])
    first = np.floor(onsets * raw.info["sfreq"] + 0.01)
    last = np.ceil((onsets + durations) * raw.info["sfreq"] - 0.01)
    return covered(np.c_[first, last + 1], raw.n_times)
