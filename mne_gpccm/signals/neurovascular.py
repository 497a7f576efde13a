"""Assemble the EEG and fNIRS series of one person."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import mne
import numpy as np
from mne.utils import logger, warn

from ..core.head import Head
from ..core.limits import check_series
from ..core.nodes import Modality
from ..core.series import Series
from ..core.threads import count_workers, serial_blas
from ..core.typing import Array
from .assembly import Assembly
from .containers import NeurovascularSignals
from .eeg.passband import held_lowpass
from .extraction import Extract, Request, extract_run
from .nuisance.removal import Confounds, remove_nuisance
from .nuisance.task import Task, task_events
from .options import BANDS, Preprocessing, resolve_bands
from .quality import channel_quality, data_lost, dead_electrodes
from .sensors.inventory import Inventory, take_inventory
from .sensors.pairing import Link, Pairs, resolve_links
from .sensors.positions import LayoutError, place_sites
from .settings import SignalSettings
from .timing.clock import Align
from .timing.runs import Recordings, joined, paired_runs, passband, pooled_info, timelines

RESOLUTION = 1.0  # s, of a response's shape


@mne.verbose
def neurovascular_signals(
    eeg: Recordings,
    nirs: Recordings | None = None,
    *,
    bands: Mapping[str, tuple[float, float]] | None = None,
    pairs: Pairs = "nearest",
    align: Align | Sequence[Align] = "auto",
    task: Task = "auto",
    preprocessing: Preprocessing | None = None,
    n_jobs: int | None = None,
    verbose: bool | str | int | None = None,
) -> NeurovascularSignals:
    """Make aligned band power and haemoglobin series, to test with many methods.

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
    eeg_info, nirs_info = (pooled_info([run[side].info for run in runs]) for side in (0, 1))
    channels = take_inventory(eeg_info, nirs_info, options)
    links = resolve_links(pairs, channels)
    lines = timelines(runs, align, options)
    clock, schedule = joined(lines, options.sfreq, epoched)
    task_events(schedule.events, task)  # refuses an unknown event before any long work

    highpass, lowpass = passband([run[0].info for run in runs], options)
    lowpass = min(held_lowpass(line.eeg, channels.electrodes, lowpass) for line in lines)
    named = [name for link in links for name in link.electrodes]
    electrodes = list(dict.fromkeys(channels.electrodes + named))
    used = resolve_bands(bands, highpass, lowpass)
    request = Request(channels, electrodes, used, lowpass, options)
    check_series(len(electrodes) * len(used) + len(nirs_info.ch_names), len(clock.times))
    extract = Extract.joined([extract_run(line, request, n_jobs) for line in lines])
    dead = dead_electrodes(extract)

    table = Assembly(extract, request, clock)
    for link in _with_stand_ins(links, pairs, channels, dead):
        table.add(link)
    n_paired = len(table.nodes)
    table.add_head()
    with serial_blas():
        confounds = _confounds(extract, request)
        cleaned = remove_nuisance(table.series(), schedule, task, RESOLUTION, confounds)
    series = cleaned.series.take(0, n_paired)
    head = Head(cleaned.series.take(n_paired, None), _midpoints(channels))

    lost = data_lost(extract, request)
    logger.info(
        f"Left out {lost['annotated']:.1%} of the data as marked bad, {lost['movement']:.1%} "
        f"for head movement, and {lost['muscle']:.1%} of the EEG for muscle activity."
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
        "short_channels": channels.short,
        "dead_electrodes": dead,
        "data_lost": lost,
        "quality": channel_quality(extract, request, series.nodes, dead),
    }
    return NeurovascularSignals(series, np.array(table.rows), schedule.events, settings, head)


def _with_stand_ins(
    links: list[Link], pairs: Pairs, channels: Inventory, dead: list[str]
) -> list[Link]:
    needed = {name for link in links for name in link.electrodes}
    if missed := [name for name in dead if name in needed]:
        warn(f"Electrodes {missed} have little or no signal; others stand in where they can.")
        return resolve_links(pairs, channels, dead)
    return links


def _confounds(extract: Extract, request: Request) -> Confounds:
    scalp = [
        values
        for trace, values in extract.optical.items()
        if trace.site in request.channels.short and trace.chromophore != "hbt"
    ]
    short = np.reshape(scalp, (-1, len(extract.annotated)))
    return Confounds(extract.confounds, short, request.options.confound_lag)


def _midpoints(channels: Inventory) -> dict[str, Array]:
    """Return the long sites' midpoints in m, or none unless all are known to be to scale."""
    sites = {name: channels.sites[name] for name in channels.long}
    points = {name: site.points[0] for name, site in sites.items()}
    distinct = {point.tobytes() for point in points.values()}
    if not np.isfinite(list(points.values())).all() or 2 * len(distinct) <= len(points):
        return {}
    if any(np.isfinite(site.distance) for site in sites.values()):
        return points
    # Without sources and detectors, only lying on a head shows the scale.
    try:
        return place_sites(channels.nirs, sites)
    except LayoutError:
        return {}


def _members(series: Series, modality: Modality) -> dict[str, list[str]]:
    return {node.name: list(node.members) for node in series.nodes if node.modality is modality}
