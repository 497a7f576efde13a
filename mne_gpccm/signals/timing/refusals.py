"""Why two recordings cannot be aligned, and what to do about it."""

import numpy as np

from .pieces import Run
from .triggers import MAX_DRIFT, Reading

REMEDY = (
    'Pass align="start" if the recordings began together, or align=<seconds>: the time '
    "on the EEG clock at which the fNIRS recording began."
)


class AlignmentError(ValueError):
    """The clocks of two recordings cannot be told with confidence."""


def check_reading(reading: Reading, eeg: Run, nirs: Run, rate: float) -> None:
    """Refuse triggers that give no clock, several, or one that is too far from ``rate``."""
    found = [*reading.matches, *reading.rivals]
    if not found:
        raise _no_match_error(eeg, nirs)
    drift = found[0].rate - 1
    if abs(found[0].rate / rate - 1) > MAX_DRIFT:
        raise AlignmentError(
            f"The triggers match only if the clocks drift apart by {drift:.2%}, and at most 1% "
            "is followed. Check both sampling rates: if the EEG's is right, the fNIRS's is "
            f"{1 / nirs.step / found[0].rate:.4f} Hz, not {1 / nirs.step:g} Hz. If the drift is "
            f"real, pass align=mne_gpccm.Clock(drift={drift:.4f})."
        )
    if reading.rivals:
        raise _ambiguity_error(reading, eeg, nirs)


def open_break_error(recording: str, time: float) -> AlignmentError:
    """Explain that a given offset does not hold past a break."""
    return AlignmentError(
        f"The {recording} has a break at {time:.1f} s (a pause, a cut or a join) that the other "
        "recording lacks, and its length is unknown, so the given alignment does not hold "
        "after it. Set the duration of its boundary annotation to the time that is missing, "
        'use align="auto" with triggers on both sides of it, or crop the recordings and pass '
        "the parts as lists of runs."
    )


def doubt_error(kept: float, whole: float, marked: bool) -> AlignmentError:
    """Explain that triggers vouch for too little of the recordings."""
    cause = "a marked break of unknown length" if marked else "a jump, where samples were lost"
    return AlignmentError(
        f"The triggers confirm the alignment for only {kept:.0f} s of {whole:.0f} s. The rest "
        f"lies beyond {cause}, and has no triggers that match in one way only. Crop the "
        "recordings and pass the parts as lists of runs, with an align for each."
    )


def overlap_error(eeg_length: float, nirs_length: float, offset: float) -> AlignmentError:
    """Explain that an offset leaves nothing in common."""
    return AlignmentError(
        f"The recordings do not overlap: the EEG lasts {eeg_length:g} s, and the fNIRS, of "
        f"{nirs_length:g} s, would begin at {offset:g} s. Check align, and that they are of "
        "one session."
    )


def _no_match_error(eeg: Run, nirs: Run) -> AlignmentError:
    counts = [len(run.events.onsets) for run in (eeg, nirs)]
    found = (
        f"({counts[0]} in the EEG, of {eeg.duration:g} s; {counts[1]} in the fNIRS, of "
        f"{nirs.duration:g} s)"
    )
    if min(counts) < 3:
        return AlignmentError(
            f"Cannot align the recordings: there are too few triggers that match {found}, and "
            f"their lengths say nothing about their starts. {REMEDY}"
        )
    return AlignmentError(
        f"Cannot align the recordings: their triggers do not match at any offset or drift "
        f"{found}. Check that they are of one session, and their sampling rates. {REMEDY}"
    )


def _ambiguity_error(reading: Reading, eeg: Run, nirs: Run) -> AlignmentError:
    best, other = reading.rivals[:2]
    offsets = ", ".join(f"{match.offset:.2f}" for match in reading.rivals[:5])
    shared = np.isin(other.first, best.first) & np.isin(other.second, best.second)
    intervals = np.diff(eeg.triggers.onsets[best.first])
    if shared.mean() >= 0.5 or np.ptp(intervals) < 0.05 * intervals.mean():
        cause = "they are spaced so evenly that they match"
    else:
        cause = (
            "a recording seems to mark more than one moment of each trial, such as its start "
            "and its end, and the names do not say which belong together. They match"
        )
    remedy = "Give the triggers that belong together the same name in both, or choose an offset."
    drift = best.rate - 1
    if abs(drift) * nirs.duration > 0.25:
        remedy += (
            f" The clocks also drift apart by {drift:.2%}, which "
            f"align=mne_gpccm.Clock(offset=<seconds>, drift={drift:.5f}) states."
        )
    return AlignmentError(
        f"The triggers are ambiguous: {cause} at several offsets, such as {offsets} s. "
        f"{remedy} {REMEDY}"
    )
