"""The open EEG and fNIRS dataset of Shin et al. (2017), which Ghouse et al. analyse.

Shin, von Lühmann, Blankertz, Kim, Jeong, Hwang and Müller (2017). Open access dataset for
EEG+NIRS single-trial classification. IEEE Transactions on Neural Systems and
Rehabilitation Engineering 25, 1735. The data are licensed under the GPL, version 3.

**This reader has not met the original files.** It follows their layout as other readers
describe it, and is tested on small files built to that layout.
"""

import re
from pathlib import Path
from typing import Any, NamedTuple

import mne
import numpy as np
import pooch
from mne.utils import logger
from scipy import io

from ..core.checks import check_integer
from ..signals.timing.clock import tolerance_for
from ..signals.timing.events import read_events
from ..signals.timing.triggers import match_triggers

URL = "http://doc.ml.tu-berlin.de/hBCI/"
LICENCE = (
    "The data of Shin et al. (2017) are licensed under the GNU General Public License, version 3 "
    "(GPL-3.0). By using them you accept it; please cite their paper."
)
CONDITIONS = {"imagery": ("left hand", "right hand"), "arithmetic": ("arithmetic", "baseline")}
TRIAL = 10.0  # s
WAVELENGTHS = {"lowWL": 760, "highWL": 850}
Struct = dict[str, Any]  # as SciPy reads MATLAB's


class Session(NamedTuple):
    """One session, cropped so that both recordings start and end together."""

    eeg: mne.io.RawArray
    nirs: mne.io.RawArray
    task: str
    """``"imagery"`` (left hand, right hand) or ``"arithmetic"`` (arithmetic, baseline)."""
    optodes: dict[str, str]
    """Each optode's name by its 10-05 position, such as ``{"C3": "D9"}``, for a Region."""


class _Channel(NamedTuple):
    source: str
    detector: str
    wavelength: int


def download(subject: int, path: str | Path | None = None) -> Path:
    """Fetch and unpack a subject's two archives, some gigabytes, unless they are there.

    The data are licensed under the GPL, version 3, which is logged before any download.
    The server offers neither encryption nor checksums, so the files cannot be verified.

    Parameters
    ----------
    subject : int
        From 1 to 29.
    path : path-like | None
        Where to keep them; by default the user's cache folder. Data that you unpacked there
        yourself, such as ``EEG_01-29/`` and ``NIRS_01-29/``, are found.

    Returns
    -------
    pathlib.Path
        That folder.
    """
    check_integer(subject, "subject", 1, 29)
    root = Path(pooch.os_cache("mne-gpccm") / "shin2017" if path is None else path)
    first = (subject - 1) // 5 * 5 + 1
    for kind, span in (("EEG", f"{first:02}-{min(first + 4, 29):02}"), ("NIRS", "01-29")):
        if not _files(root, kind, subject, "mrk"):
            name = f"{kind}_{span}"
            logger.warning(f"{LICENCE} Downloading {name}.zip to {root}.")
            unzip = pooch.Unzip(extract_dir=f"{kind}/{name}")
            pooch.retrieve(f"{URL}{kind}/{name}.zip", None, f"{name}.zip", root, unzip)
    return root


def load(subject: int, path: str | Path | None = None) -> list[Session]:
    """Read a subject's six sessions, and :func:`download` them if need be.

    Parameters
    ----------
    subject, path
        As in :func:`download`.

    Returns
    -------
    list of Session
        With positions and annotated trials; the fNIRS is intensity.
    """
    root, montage = download(subject, path), mne.channels.make_standard_montage("colin27_1005")
    cells = [
        _cells(root, kind, subject, name) for kind in ("EEG", "NIRS") for name in ("cnt", "mrk")
    ]
    sessions = []
    for k, (eeg_cnt, eeg_mrk, nirs_cnt, nirs_mrk) in enumerate(zip(*cells)):
        task = list(CONDITIONS)[k % 2]
        eeg, (nirs, optodes) = _eeg(eeg_cnt, montage), _nirs(nirs_cnt, montage)
        for raw, mrk, codes in ((eeg, eeg_mrk, (16, 32)), (nirs, nirs_mrk, (1, 2))):
            names = dict(zip(codes, CONDITIONS[task]))
            labels = [names.get(code, str(code)) for code in np.ravel(mrk["event"]["desc"])]
            raw.set_annotations(mne.Annotations(np.ravel(mrk["time"]) / 1000, TRIAL, labels))
        _crop_together(eeg, nirs)
        sessions.append(Session(eeg, nirs, task, optodes))
    return sessions


def _files(root: Path, kind: str, subject: int, name: str) -> list[Path]:
    # The EEG's signals lie a folder deeper than the fNIRS's, and so spelled.
    inner = "with occular artifact/" if kind == "EEG" else ""
    pattern = f"**/subject {subject:02}/{inner}{name}.mat"
    return sorted(file for folder in root.glob(f"{kind}*") for file in folder.glob(pattern))


def _cells(root: Path, kind: str, subject: int, name: str) -> list[Struct]:
    if not (found := _files(root, kind, subject, name)):
        raise FileNotFoundError(
            f"The {kind} folders in {root} hold no {name}.mat of subject {subject:02}. "
            "Unpack the archive again, or move that subject's folder away to download it anew."
        )
    return io.loadmat(found[0], simplify_cells=True)[name]


def _eeg(cnt: Struct, montage: mne.channels.DigMontage) -> mne.io.RawArray:
    names = [str(name) for name in cnt["clab"]]
    info = mne.create_info(names, cnt["fs"], ["eog" if "EOG" in name else "eeg" for name in names])
    return mne.io.RawArray(
        cnt["x"].T * 1e-6, info.set_montage(montage, match_case=False), verbose=False
    )


def _nirs(cnt: Struct, montage: mne.channels.DigMontage) -> tuple[mne.io.RawArray, dict[str, str]]:
    known = {name.lower(): name for name in montage.ch_names}
    sources: dict[str, str] = {}
    detectors: dict[str, str] = {}
    channels = []
    for column, label in enumerate(cnt["clab"]):
        source, detector, wavelength = _parsed(str(label), known)
        sources.setdefault(source, f"S{len(sources) + 1}")
        detectors.setdefault(detector, f"D{len(detectors) + 1}")
        channels.append((f"{sources[source]}_{detectors[detector]} {wavelength}", column))
    # MNE expects a channel's two wavelengths side by side.
    names, columns = map(list, zip(*sorted(channels)))
    info = mne.create_info(names, cnt["fs"], "fnirs_cw_amplitude")
    for channel in info["chs"]:
        channel["loc"][9] = float(channel["ch_name"][-3:])
    optodes, places = sources | detectors, montage.get_positions()
    places["ch_pos"] = {name: places["ch_pos"][place] for place, name in optodes.items()}
    raw = mne.io.RawArray(cnt["x"].T[columns], info, verbose=False)
    return raw.set_montage(mne.channels.make_dig_montage(**places)), optodes


def _parsed(label: str, known: dict[str, str]) -> _Channel:
    for suffix, wavelength in WAVELENGTHS.items():
        both = re.sub(r"[\W_]", "", label.removesuffix(suffix)).lower()
        for cut in range(len(both)):
            if both[:cut] in known and both[cut:] in known and label.endswith(suffix):
                return _Channel(known[both[:cut]], known[both[cut:]], wavelength)
    raise ValueError(f"Cannot read two 10-05 names and a wavelength from the label {label!r}.")


def _crop_together(eeg: mne.io.RawArray, nirs: mne.io.RawArray) -> None:
    tolerance = tolerance_for(1 / eeg.info["sfreq"], 1 / nirs.info["sfreq"])
    matches = match_triggers(read_events(eeg), read_events(nirs), tolerance).matches
    if not matches:
        raise ValueError("The EEG and fNIRS markers of a session do not match. Download them anew.")
    offset = matches[0].offset
    # The fNIRS is cut on a sample of its own, and the finer EEG follows it.
    first = np.ceil(max(-offset, 0) * nirs.info["sfreq"] - 1e-6) / nirs.info["sfreq"]
    length = min(nirs.times[-1] - first, eeg.times[-1] - first - offset)
    nirs.crop(first, first + length)
    eeg.crop(max(first + offset, 0), min(first + offset + length, eeg.times[-1]))
