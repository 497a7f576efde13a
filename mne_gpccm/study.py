"""Run one analysis over many recordings, on one machine or on a cluster."""

import hashlib
import inspect
import uuid
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import joblib
import mne
import numpy as np
from mne.utils import warn
from mne_connectivity import read_connectivity

from .connectivity import neurovascular_connectivity
from .core.checks import check_integer
from .measures.table import get_measure
from .results import Result

VALUES_AT_ONCE = 2**22


class Study(NamedTuple):
    """What became of each recording, by name."""

    results: dict[str, Result]
    """Ready for :func:`~mne_gpccm.to_dataframe` and :mod:`mne_gpccm.stats`."""
    files: dict[str, Path]
    """Where each is saved."""
    reused: list[str]
    """Those that an earlier run had finished."""
    failures: dict[str, str]
    """The error of each that has no result."""


def run_study(
    recordings: Mapping[str, Sequence[Any]],
    folder: str | Path,
    *,
    read: Callable[..., tuple[Any, Any]] | None = None,
    n_jobs: int | None = -1,
    **settings: Any,
) -> Study:
    """Run :func:`~mne_gpccm.neurovascular_connectivity` on each recording, through joblib.

    Each worker opens its own files and saves its result at once. A file's name holds a
    digest of the data as read, the settings and the package's version. So a rerun computes
    only what has changed, and overwrites nothing. For Dask, call this inside
    ``joblib.parallel_config(backend="dask")``; the workers must see the same paths.

    Parameters
    ----------
    recordings : dict
        ``{"sub-01": (eeg_path, nirs_path)}``.
    folder : path-like
        For the results; it is made if need be.
    read : callable | None
        Takes the items of an entry and returns the EEG and the fNIRS: the place to set a
        montage, mark bad channels or cut epochs. By default :func:`mne.io.read_raw`.
    n_jobs : int | None
        Recordings at a time, one core each; -1 or None takes every worker.
    **settings
        For :func:`~mne_gpccm.neurovascular_connectivity`.

    Returns
    -------
    Study
        Results and failures; one bad recording costs none of the others.
    """
    inspect.signature(neurovascular_connectivity).bind(None, None, **settings)
    get_measure(settings.get("method", "gpccm"))
    check_integer(settings.get("rng", 0), "So that a rerun gives the same, rng", 0)
    if not isinstance(recordings, Mapping):
        raise TypeError('recordings must be {"sub-01": (eeg_path, nirs_path)}.')
    folder = Path(folder).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    outcomes = joblib.Parallel(n_jobs or -1, batch_size=1)(
        joblib.delayed(_run)(str(name), entry, folder, read or _read, settings)
        for name, entry in recordings.items()
    )
    study = Study({}, {}, [], {})
    for name, (outcome, reused) in zip(recordings, outcomes):
        if isinstance(outcome, str):
            study.failures[name] = outcome
            continue
        study.results[name], study.files[name] = read_connectivity(outcome), outcome
        study.reused.extend([name] * reused)
    if study.failures:
        name, why = next(iter(study.failures.items()))
        warn(f"{len(study.failures)} recordings failed; see the study's failures. {name}: {why}")
    return study


def _read(eeg: Any, nirs: Any = None) -> tuple[Any, Any]:
    return mne.io.read_raw(eeg), None if nirs is None else mne.io.read_raw(nirs)


def _run(
    name: str, entry: Any, folder: Path, read: Callable, settings: dict
) -> tuple[Path | str, bool]:
    try:
        with mne.use_log_level("error"):
            eeg, nirs = read(entry) if isinstance(entry, str | Path) else read(*entry)
            digest = joblib.hash(
                [_digest(eeg), _digest(nirs), _ordered(settings), version("mne-gpccm")]
            )
            path = folder / f"{quote(name, safe='')[:150]}-{digest[:16]}.nc"
            if path.exists():
                return path, True
            con = neurovascular_connectivity(eeg, nirs, n_jobs=1, **settings)
        # A worker that stops while saving must not leave what looks like a result.
        partial = folder / f".{uuid.uuid4().hex}.partial"
        con.save(partial)
        return partial.replace(path), False
    except Exception as error:
        return f"{type(error).__name__}: {error}", False


def _ordered(settings: dict) -> list:
    """Keep the order of bands and pairs, which is that of the rows; joblib would sort."""
    return [
        (k, list(v.items()) if isinstance(v, Mapping) else v) for k, v in sorted(settings.items())
    ]


def _digest(recording: Any) -> str:
    """Go by content: a header's date says nothing of its data file, nor of ``read``."""
    if isinstance(recording, list | tuple):
        return "".join(map(_digest, recording))
    if not isinstance(recording, mne.io.BaseRaw | mne.BaseEpochs):
        return repr(recording)
    info, digest = recording.info, hashlib.sha256()
    facts = [info[key] for key in ("ch_names", "bads", "sfreq", "highpass", "lowpass")]
    facts += [
        (c["loc"].tolist(), int(c["coil_type"]), int(c["kind"]), int(c["coord_frame"]))
        for c in info["chs"]
    ]
    facts += [(point["r"].tolist(), int(point["coord_frame"])) for point in info["dig"] or []]
    if isinstance(recording, mne.BaseEpochs):
        digest.update(np.ascontiguousarray(recording.get_data()).data)
        facts += [recording.events.tolist(), recording.selection.tolist(), recording.event_id]
        facts += [recording.tmin, recording.baseline]
    else:
        step = VALUES_AT_ONCE // len(info.ch_names)
        for start in range(0, recording.n_times, step):
            digest.update(
                np.ascontiguousarray(recording.get_data(start=start, stop=start + step)).data
            )
        facts.append(recording.first_time)
    if (marks := recording.annotations) is not None:
        facts += [marks.onset.tolist(), marks.duration.tolist(), marks.description.tolist()]
    digest.update(repr(facts).encode())
    return digest.hexdigest()
