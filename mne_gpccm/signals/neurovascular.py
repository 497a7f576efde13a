"""Assemble the EEG and fNIRS series of one person."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import pairwise

import mne
import numpy as np
from mne.utils import logger, warn

from ..core.head import Head
from ..core.nodes import Modality, Node
from ..core.series import Series, edges_of
from ..core.threads import count_workers, serial_blas, together
from ..core.typing import Array
from .assembly import head_series, paired_series
from .containers import NeurovascularSignals
from .extraction import Extract, Request
from .nirs.passband import target_passband
from .nuisance.removal import Confounds, remove_nuisance
from .nuisance.task import Task, task_events
from .options import BANDS, Preprocessing, resolve_bands
from .person import Person, extract_runs
from .quality import channel_quality, dead_electrodes
from .seeds import Seeds
from .sensors.inventory import Inventory
from .sensors.optodes import HAEMOGLOBIN
from .sensors.pairing import Pairs, resolve_links, resolve_pairing
from .sensors.placing import Placing
from .sensors.positions import LayoutError, place_sites
from .settings import SignalSettings, Unmixed
from .source_seeds import find_candidates
from .timing.clock import Align
from .timing.runs import Recordings

RESOLUTION = 1.0  # s, of a response's shape


@mne.verbose
def neurovascular_signals(
    eeg: Recordings,
    nirs: Recordings | None = None,
    *,
    bands: Mapping[str, tuple[float, float]] | None = None,
    pairs: Pairs = "auto",
    targets: Mapping[str, str] | None = None,
    timescale: str = "seconds",
    align: Align | Sequence[Align] = "auto",
    task: Task = "auto",
    preprocessing: Preprocessing | None = None,
    n_jobs: int | None = None,
    verbose: bool | str | int | None = None,
) -> NeurovascularSignals:
    """Make aligned band power and haemoglobin series, to test with many methods.

    Parameters
    ----------
    eeg, nirs, bands, pairs, targets, timescale, align, task, preprocessing, n_jobs, verbose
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
    count_workers(n_jobs)
    person = Person.of(eeg, nirs, targets, timescale, preprocessing)
    runs, channels, options, scale = person
    pairing, placing = resolve_pairing(pairs, channels, options), Placing(channels)
    find_links = partial(resolve_links, pairs, channels, placing, unmixed=pairing == "sources")
    links = find_links()
    lines, clock, schedule = person.aligned(align)
    task_events(schedule.events, task)  # refuses an unknown event before any long work

    highpass, lowpass = person.eeg_passband(lines)
    named = [name for link in links for name in link.electrodes]
    electrodes = list(dict.fromkeys(channels.electrodes + named))
    used = resolve_bands(bands, highpass, lowpass)
    request = Request(
        channels, electrodes, used, (highpass, lowpass), options, scale, pairing == "sources"
    )
    with serial_blas():
        extract = extract_runs(lines, request, n_jobs)
        dead = dead_electrodes(extract, request)
        if missed := [name for name in dead if name in named]:
            warn(f"Electrodes {missed} have little or no signal; others stand in where they can.")
            links = find_links(dead)
        seeds = Seeds(extract, request, clock, placing.known_electrodes)
        made, others = together(
            partial(paired_series, links, seeds, n_jobs), partial(_nuisance_series, seeds), n_jobs
        )
        paired, rows = made
        sources = (
            find_candidates(seeds, links, placing.known_sites, n_jobs) if request.unmixed else None
        )
        parts = [paired, *others]
        parts += [sources.candidates.series] if sources else []
        # The spectra are the largest thing held, and have served.
        del seeds
        extract, confounds = extract._replace(spectra=[]), _confounds(extract, request)
        cleaned = remove_nuisance(paired.joined(*parts[1:]), schedule, task, RESOLUTION, confounds)
    edges = edges_of([len(part.data) for part in parts])
    series, head, artefacts, *unmixed = (
        cleaned.series.pick(np.arange(*ends)) for ends in pairwise(edges)
    )

    lost = {cause.value: float(mask.mean()) for cause, mask in extract.masks.items()}
    logger.info(
        f"Left out {lost['annotated']:.1%} of the data as marked bad, {lost['movement']:.1%} "
        f"for head movement, and {lost['muscle']:.1%} of the EEG for muscle activity."
    )
    nodes = series.nodes + artefacts.nodes
    recorded = paired.pick(np.unique(rows[..., 1]))
    settings: SignalSettings = {
        "bands": used,
        "bands_requested": BANDS if bands is None else used,
        "members": _members(series, Modality.NEURAL),
        "sites": _members(series, Modality.HAEMOGLOBIN),
        "targets": channels.targets,
        "timescale": timescale,
        "seed_types": sorted({channels.neural[name] for name in named}),
        "pairing": "nearest" if request.unmixed and not sources else pairing,
        "align": align,
        "alignment": [report for line in lines for report in line.alignment],
        "task": cleaned.task,
        "preprocessing": asdict(options),
        "nirs_passband": target_passband(runs, options, recorded),
        "nirs_rate": channels.nirs["sfreq"],
        "short_channels": channels.short,
        "dead_electrodes": dead,
        "artefacts": {
            kind: [name for own in _members(artefacts, kind).values() for name in own]
            for kind in (Modality.EYES, Modality.MUSCLE)
        },
        "data_lost": lost,
    }
    candidates = None
    if sources:
        compact = replace(unmixed[0], data=unmixed[0].data.astype(parts[-1].data.dtype))
        candidates = sources.candidates._replace(series=compact)
        nodes += (Node("sources", Modality.NEURAL, tuple(candidates.sensors)),)
        settings["unmixing"] = Unmixed(
            n_sensors=len(candidates.sensors),
            n_candidates=candidates.rows.shape[2],
            n_artefacts=sources.n_artefacts,
            by_place=placing.known_sites.keys() >= set(candidates.sites),
        )
        if not settings["unmixing"]["by_place"]:
            logger.info("Not every target has a place on the head, so any source may be its seed.")
    settings["quality"] = channel_quality(extract, request, nodes, dead)
    return NeurovascularSignals(
        series,
        rows,
        schedule.events,
        settings,
        Head(head, _midpoints(channels), extract.pulse),
        (),
        cleaned.trials,
        artefacts,
        candidates,
    )


def _nuisance_series(seeds: Seeds) -> tuple[Series, Series]:
    return head_series(seeds.extract, seeds.request, seeds.clock), seeds.artefacts


def _confounds(extract: Extract, request: Request) -> Confounds:
    scalp = [
        values
        for trace, values in extract.targets.items()
        if trace.site in request.channels.short and trace.chromophore in HAEMOGLOBIN
    ]
    short = np.reshape(scalp, (-1, extract.power.shape[2]))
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
