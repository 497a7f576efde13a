"""Extract one run's band power, haemoglobin and confounds on its common clock."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.faults import Cause, Fault
from ..core.series import covered
from ..core.threads import thread_map
from ..core.typing import Array
from .eeg.bandpower import band_power
from .filters import butterworth, sampled, without_dropouts
from .nirs.haemoglobin import chromophores, optical_density, scalp_coupling
from .nirs.wavelet import wavelet_denoised
from .nuisance.movement import find_bursts, find_jumps, recovered, widened
from .options import Bands, Preprocessing
from .sensors.channels import Site
from .sources import Source
from .timing.timeline import Timeline

SAMPLES_A_READ, SAMPLES_AT_ONCE = 2**24, 2**18
DROPOUT = 2.0  # s at one value


class Run(NamedTuple):
    """Series with NaN wherever they must not be used."""

    power: Array  # (n_electrodes, n_bands, n_times)
    optical: dict[tuple[str, str], Array]  # by (site, chromophore)
    confounds: Array
    faults: dict[str, Fault]  # by site
    couplings: dict[str, float]  # by site
    annotated: Array  # by time
    moved: Array  # by time, the share of channels masked for movement


def extract_run(
    line: Timeline,
    electrodes: list[str],
    sites: dict[str, Site],
    bands: Bands,
    options: Preprocessing,
    n_jobs: int | None,
) -> Run:
    """Read both recordings a little at a time, and mask what is bad in either."""
    eeg = line.eeg
    power = band_power(
        partial(eeg.read, electrodes),
        (len(electrodes), len(eeg.bad)),
        eeg.info["sfreq"],
        np.concatenate(eeg.times),
        options.power_window,
        bands,
        n_jobs,
    )
    keys, optical, faults, couplings = _optical(line.nirs, sites, options, n_jobs)
    annotated = _annotated(eeg, options.power_window / 2)
    annotated |= _annotated(line.nirs, 0.5 / options.sfreq)
    # A window beside a dropout holds some of it.
    lacking = np.isnan(power[:, -1]) & ~annotated
    power[widened(lacking, round(options.sfreq), line.edges)[:, None].repeat(power.shape[1], 1)] = (
        np.nan
    )
    power[..., annotated] = optical[:, annotated] = np.nan
    moved = np.zeros(len(line.times))
    if options.mask_movement:
        optical, moved = _without_movement(power, optical, options.sfreq, line.edges)
    confounds = [_confound(line, name, options) for name in options.confounds]
    return Run(
        power[:, :-1],
        dict(zip(keys, optical)),
        np.where(annotated, np.nan, np.reshape(confounds, (-1, len(line.times)))),
        faults,
        couplings,
        annotated,
        moved,
    )


def _without_movement(
    power: Array, optical: Array, sfreq: float, edges: Array
) -> tuple[Array, Array]:
    before = np.isfinite(power[:, -1]), np.isfinite(optical)
    bursts, shared = find_bursts(power[:, -1], sfreq, edges)
    power.mT[bursts] = np.nan
    jumps = find_jumps(optical, sfreq, edges)
    optical = recovered(np.where(jumps | shared, np.nan, optical), sfreq, edges)
    kept = [
        1 - np.sum(had & np.isnan(now), axis=0) / np.maximum(had.sum(axis=0), 1)
        for had, now in zip(before, (power[:, -1], optical))
    ]
    return optical, 1 - np.minimum(*kept)


def _optical(
    source: Source, sites: dict[str, Site], options: Preprocessing, n_jobs: int | None
) -> tuple[list[tuple[str, str]], Array, dict[str, Fault], dict[str, float]]:
    sfreq, n_samples = source.info["sfreq"], len(source.bad)
    couplings: dict[str, tuple[float, bool]] = {}

    def convert(read: dict[str, Array], names: list[str]) -> tuple[list[tuple[str, str]], Array]:
        data = np.array([read[channel] for name in names for channel in sites[name].channels])
        rows = iter(without_dropouts(data, max(round(DROPOUT * sfreq), 8)))
        found = {}
        for name in names:
            site = sites[name]
            density = optical_density(np.array([next(rows) for _ in site.channels]), site)
            if site.kinds[0] not in ("hbo", "hbr") and len(density) > 1:
                parts = [density[[0, -1], span] for span in source.spans]
                couplings[name] = scalp_coupling(parts, sfreq)
            for kind, values in chromophores(density, site, options.ppf).items():
                if kind != "hbt" or kind in options.chromophores:
                    found[name, kind] = values
        values = np.array(list(found.values()))
        if options.wavelet_filter:
            values = wavelet_denoised(values)
        return list(found), _on_clock(values, source, options)

    done = []
    # Reading one channel from a file costs as much as reading all.
    for names in _chunks(list(sites), SAMPLES_A_READ // (2 * n_samples)):
        channels = [channel for name in names for channel in sites[name].channels]
        work = partial(convert, dict(zip(channels, source.read(channels, 0, n_samples))))
        chunks = _chunks(names, SAMPLES_AT_ONCE // (2 * n_samples))
        done += thread_map(work, chunks, n_jobs, "Haemoglobin")
    keys = [key for chunk, _ in done for key in chunk]
    optical = np.vstack([values for _, values in done])
    faults = _poorly_coupled(couplings, options.min_scalp_coupling)
    optical[[name in faults for name, _ in keys]] = np.nan
    return keys, optical, faults, {name: index for name, (index, _) in couplings.items()}


def _chunks(names: list[str], size: int) -> list[list[str]]:
    return [names[k : k + max(size, 1)] for k in range(0, len(names), max(size, 1))]


def _poorly_coupled(
    couplings: dict[str, tuple[float, bool]], least: float | None
) -> dict[str, Fault]:
    if least is None:
        return {}
    poor = {
        name: Fault(
            Cause.POOR_COUPLING,
            f"{name} has poor scalp coupling (index {index:.2f}, below {least:g}).",
        )
        for name, (index, pulse) in couplings.items()
        if index < least and not pulse
    }
    # With no pulse anywhere the data were filtered, and the index says nothing.
    return poor if any(pulse for _, pulse in couplings.values()) else {}


def _on_clock(data: Array, source: Source, options: Preprocessing) -> Array:
    sfreq = source.info["sfreq"]
    return np.hstack(
        [
            sampled(
                butterworth(data[:, span], sfreq, *options.nirs_band),
                sfreq,
                times - span.start / sfreq,
            )
            for span, times in zip(source.spans, source.times)
        ]
    )


def _confound(line: Timeline, name: str, options: Preprocessing) -> Array:
    source = line.nirs if name in line.nirs.info.ch_names else line.eeg
    data = source.read([name], 0, len(source.bad))
    return _on_clock(np.where(np.isfinite(data), data, np.nan), source, options)[0]


def _annotated(source: Source, reach: float) -> Array:
    """Mark the ticks within ``reach`` seconds of a BAD span."""
    times = np.concatenate(source.times)
    change = np.flatnonzero(np.diff(source.bad, prepend=False, append=False))
    spans = change.reshape(-1, 2) / source.info["sfreq"] + np.array([-reach, reach])
    order = np.argsort(times, kind="stable")
    marks = np.empty(len(times), bool)
    marks[order] = covered(times[order].searchsorted(spans), len(times))
    return marks
