"""Assemble the EEG and fNIRS series of one person."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import mne
import numpy as np
from mne.utils import logger, warn

from .._checks import check_choice
from .._limits import check_series
from .._threads import count_workers, serial_blas
from .._typing import Array
from ..series import Series
from .assembly import Assembly
from .channels import Site, check_kinds, good_electrodes, optical_sites
from .derive import Run, derive
from .derived import NeurovascularSignals
from .events import Events
from .options import BANDS, Preprocessing, resolve_bands
from .pairing import Link, Region, resolve_links
from .regression import (
    confound_design,
    regress_out,
    repeated_names,
    short_components,
    subtract_evoked,
    subtract_levels,
    task_design,
    task_events,
    unlocked_design,
)
from .runs import joined, paired_runs, passband, pooled_info, timelines
from .timeline import Timeline

RESOLUTION = 1.0  # s, of a response's shape


@mne.verbose
def neurovascular_signals(
    eeg: Any,
    nirs: Any = None,
    *,
    bands: Mapping[str, tuple[float, float]] | None = None,
    pairs: Any = "nearest",
    align: str | float = "auto",
    task: Any = "auto",
    preprocessing: Preprocessing | None = None,
    n_jobs: int | None = None,
    verbose: Any = None,
) -> NeurovascularSignals:
    """Derive aligned band power and haemoglobin series, to test with many methods.

    Parameters
    ----------
    eeg, nirs, bands, pairs, align, task, preprocessing, n_jobs, verbose
        As in :func:`neurovascular_connectivity`.

    Returns
    -------
    NeurovascularSignals
        The series, with task responses and confounds removed.

    Examples
    --------
    >>> from mne_gpccm.simulation import simulate_neurovascular
    >>> eeg, nirs, truth = simulate_neurovascular(duration=200)
    >>> neurovascular_signals(eeg, nirs, bands={"alpha": (8, 14)}).series.sfreq
    2.0
    """
    options = Preprocessing() if preprocessing is None else preprocessing
    if not isinstance(options, Preprocessing):
        raise TypeError(f"preprocessing must be a Preprocessing, got {options!r}.")
    count_workers(n_jobs)
    runs = paired_runs(eeg, nirs)
    epoched = isinstance(runs[0][0], mne.BaseEpochs)
    infos = [pooled_info([run[side].info for run in runs]) for side in (0, 1)]
    check_kinds(*infos)
    for name in options.confounds:
        check_choice(name, "confound channel", infos[0].ch_names + infos[1].ch_names)
    used = resolve_bands(bands, *passband([e.info for e, _ in runs], options))
    links = resolve_links(pairs, infos[0], infos[1], options, ())
    lines = timelines(runs, align, options)
    series, events = joined(lines, options.sfreq, epoched)
    removed = task_events(events, task)
    electrodes = _candidates(pairs, links, infos[0], options)
    check_series(len(electrodes) * len(used) + len(infos[1].ch_names), len(series.times))
    sites, short = _sites(links, infos[1], options)
    derived = [derive(line, electrodes, sites, used, options, n_jobs) for line in lines]
    power = dict(zip(electrodes, np.concatenate([run.power for run in derived], axis=2)))
    if dead := _dead(power):
        warn(f"Electrodes {dead} have little or no signal; others stand in where they can.")
        links = resolve_links(pairs, infos[0], infos[1], options, dead)
    optical = {key: np.hstack([run.optical[key] for run in derived]) for key in derived[0].optical}
    faults = {name: why for run in derived for name, why in run.faults.items()}
    table = Assembly(power, optical, faults, list(used), options)
    for link in links:
        table.add(link, sites, infos[1]["bads"])
    series = table.filled(series)
    with serial_blas():
        scalp = [
            values for (name, kind), values in optical.items() if name in short and kind != "hbt"
        ]
        series = _adjusted(series, lines, derived, scalp, events, removed, options)
    lost = {
        "annotated": float(np.hstack([run.annotated for run in derived]).mean()),
        "movement": float(np.hstack([run.moved for run in derived]).mean()),
    }
    logger.info(
        f"Left out {lost['annotated']:.1%} of the data as marked bad, and "
        f"{lost['movement']:.1%} for head movement."
    )
    settings = {
        "bands": used,
        "bands_requested": BANDS if bands is None else used,
        "members": table.members,
        "sites": table.sites,
        "pairing": pairs if isinstance(pairs, str) else "given",
        "align": align,
        "alignment": [report for line in lines for report in line.alignment],
        "task": repeated_names(removed),
        "preprocessing": asdict(options),
        "short_channels": short,
        "dead_electrodes": dead,
        "data_lost": lost,
    }
    return NeurovascularSignals(series, table.pairs, np.array(table.rows), events, settings)


def _candidates(pairs: Any, links: list[Link], info: mne.Info, options: Preprocessing) -> list[str]:
    """Where electrodes are chosen by distance, any may have to stand in for a dead one."""
    if isinstance(pairs, str) or any(
        isinstance(v, Region) and v.electrodes is None for v in pairs.values()
    ):
        spare = good_electrodes(info, options.confounds)
    else:
        spare = []
    return list(dict.fromkeys([*spare, *(e for link in links for e in link.electrodes)]))


def _sites(
    links: list[Link], info: mne.Info, options: Preprocessing
) -> tuple[dict[str, Site], list[str]]:
    known = optical_sites(info)
    short = [
        name
        for name, site in known.items()
        if options.regress_short
        and site.distance <= options.short_distance
        and not any(channel in info["bads"] for channel in site.channels)
    ]
    wanted = {*short, *(name for link in links for name in link.sites)}
    return {name: site for name, site in known.items() if name in wanted}, short


def _dead(power: dict[str, Array]) -> list[str]:
    counts = {name: np.isfinite(values[0]).sum() for name, values in power.items()}
    return [name for name, count in counts.items() if 2 * count <= max(counts.values())]


def _adjusted(
    series: Series,
    lines: list[Timeline],
    runs: list[Run],
    scalp: list[Array],
    events: Events,
    task: Events,
    options: Preprocessing,
) -> Series:
    """Remove the task and the confounds from both signals."""
    n = len(series.times)
    named = np.hstack([run.confounds for run in runs])
    nuisance = replace(series, data=np.vstack([named, np.reshape(scalp, (-1, n))]))
    design = np.empty((0, n))
    if not series.epoched:
        design = task_design(series, task, RESOLUTION)
    else:
        baselined = any(line.baselined for line in lines)
        if len(task.onsets):
            design = unlocked_design(
                series, [line.unlocked for line in lines], baselined, RESOLUTION
            )
        if baselined:
            logger.info(
                "The epochs were baselined, so each is centred; baseline=None has more power."
            )
            series, nuisance = subtract_levels(series), subtract_levels(nuisance)
        wanted = set(task.names)
        series, nuisance = (subtract_evoked(s, events.names, wanted) for s in (series, nuisance))
    confounds = np.vstack(
        [nuisance.data[: len(named)], short_components(nuisance.data[len(named) :], series)]
    )
    design = np.vstack([design, confound_design(series, confounds, options.confound_lag)])
    return regress_out(series, design, RESOLUTION)
