"""Assemble the EEG and fNIRS series of one person."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import mne
import numpy as np
from mne.utils import logger, warn

from ..core.checks import check_choice
from ..core.head import Head
from ..core.limits import check_series
from ..core.nodes import Modality
from ..core.series import Series
from ..core.threads import count_workers, serial_blas
from ..core.typing import Array
from .assembly import Assembly
from .containers import NeurovascularSignals
from .extraction import extract_run
from .nuisance.removal import Confounds, remove_nuisance
from .nuisance.task import task_events
from .options import BANDS, Preprocessing, resolve_bands
from .sensors.channels import Site, check_kinds, good_electrodes, optical_sites
from .sensors.pairing import Link, Region, long_sites, resolve_links
from .sensors.quality import channel_quality
from .settings import DataLost, SignalSettings
from .timing.runs import joined, paired_runs, passband, pooled_info, timelines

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
    series, schedule = joined(lines, options.sfreq, epoched)
    task_events(schedule.events, task)  # refuses an unknown event before any long work
    electrodes = _candidates(pairs, links, infos[0], options)
    check_series(len(electrodes) * len(used) + len(infos[1].ch_names), len(series.times))
    long, short = long_sites(infos[1], options.short_distance), _short_sites(infos[1], options)
    sites = long | short
    extracted = [extract_run(line, electrodes, sites, used, options, n_jobs) for line in lines]
    power = dict(zip(electrodes, np.concatenate([run.power for run in extracted], axis=2)))
    if dead := _dead(power):
        warn(f"Electrodes {dead} have little or no signal; others stand in where they can.")
        links = resolve_links(pairs, infos[0], infos[1], options, dead)
    optical = {
        key: np.hstack([run.optical[key] for run in extracted]) for key in extracted[0].optical
    }
    faults = {name: why for run in extracted for name, why in run.faults.items()}
    couplings = {name: index for run in extracted for name, index in run.couplings.items()}
    table = Assembly(power, optical, faults, list(used), options)
    for link in links:
        table.add(link, sites, infos[1]["bads"])
    n_paired = len(table.nodes)
    table.add_head(long, sites, infos[1]["bads"])
    scalp = [values for (name, kind), values in optical.items() if name in short and kind != "hbt"]
    confounds = Confounds(
        np.hstack([run.confounds for run in extracted]),
        np.reshape(scalp, (-1, len(series.times))),
        options.confound_lag,
    )
    with serial_blas():
        cleaned = remove_nuisance(table.filled(series), schedule, task, RESOLUTION, confounds)
    series = cleaned.series.take(0, n_paired)
    head = Head(cleaned.series.take(n_paired, None), _midpoints(infos[1], long))
    lost: DataLost = {
        "annotated": float(np.hstack([run.annotated for run in extracted]).mean()),
        "movement": float(np.hstack([run.moved for run in extracted]).mean()),
    }
    logger.info(
        f"Left out {lost['annotated']:.1%} of the data as marked bad, and "
        f"{lost['movement']:.1%} for head movement."
    )
    settings: SignalSettings = {
        "bands": used,
        "bands_requested": BANDS if bands is None else used,
        "members": _members(series, Modality.NEURAL),
        "sites": _members(series, Modality.HAEMOGLOBIN),
        "pairing": pairs if isinstance(pairs, str) else "given",
        "align": align,
        "alignment": [report for line in lines for report in line.alignment],
        "task": cleaned.task,
        "preprocessing": asdict(options),
        "short_channels": list(short),
        "dead_electrodes": dead,
        "data_lost": lost,
        "quality": channel_quality(
            infos[0], infos[1], series.nodes, power, optical, faults, couplings, short, options
        ),
    }
    return NeurovascularSignals(series, np.array(table.rows), schedule.events, settings, head)


def _candidates(pairs: Any, links: list[Link], info: mne.Info, options: Preprocessing) -> list[str]:
    """Where electrodes are chosen by distance, any may have to stand in for a dead one."""
    if isinstance(pairs, str) or any(
        isinstance(v, Region) and v.electrodes is None for v in pairs.values()
    ):
        spare = good_electrodes(info, options.confounds)
    else:
        spare = []
    return list(dict.fromkeys([*spare, *(e for link in links for e in link.electrodes)]))


def _short_sites(info: mne.Info, options: Preprocessing) -> dict[str, Site]:
    return {
        name: site
        for name, site in optical_sites(info).items()
        if options.regress_short
        and site.distance <= options.short_distance
        and not any(channel in info["bads"] for channel in site.channels)
    }


def _midpoints(info: mne.Info, sites: dict[str, Site]) -> dict[str, Array]:
    places = {channel["ch_name"]: channel["loc"][:3] for channel in info["chs"]}
    points = {name: places[site.channels[0]] for name, site in sites.items()}
    return points if all(np.isfinite(p).all() and p.any() for p in points.values()) else {}


def _members(series: Series, modality: Modality) -> dict[str, list[str]]:
    return {node.name: list(node.members) for node in series.nodes if node.modality is modality}


def _dead(power: dict[str, Array]) -> list[str]:
    counts = {name: np.isfinite(values[0]).sum() for name, values in power.items()}
    return [name for name, count in counts.items() if 2 * count <= max(counts.values())]
