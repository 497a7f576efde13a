"""Unmix each band, and give every site the seeds that it might have."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.seeds import Candidates
from ..core.series import Series, edges_of, slices
from ..core.threads import thread_map
from ..core.typing import Array
from .eeg.candidates import Bank, Geometry, make_bank, seed_power
from .eeg.coefficients import Coefficients
from .eeg.reading import BLOCK
from .eeg.unmixing import unmix
from .seeds import Seeds
from .sensors.pairing import Link, of_one_unit
from .sensors.positions import SCALP_TYPES

ARTEFACT = 0.6  # the correlation with their power from which a candidate is eyes or muscle
LEAST_BLOCKS = 10  # that are worth unmixing; a test needs three times as many


class Sources(NamedTuple):
    """Candidates, and how many of them were set aside as eyes or muscle."""

    candidates: Candidates
    n_artefacts: int


def find_candidates(
    seeds: Seeds, links: Sequence[Link], site_places: Mapping[str, Array], n_jobs: int | None
) -> Sources | None:
    """Return None if too little of the EEG is usable for any test."""
    request, channels = seeds.request, seeds.request.channels
    # In order of name, so that the order of channels changes nothing.
    steady = sorted(name for name, own in zip(channels.electrodes, seeds.steady) if own)
    sensors = of_one_unit(steady, channels)
    picks = np.array([seeds.names.index(name) for name in sensors])
    n_blocks = len(seeds.sample.windows) // BLOCK
    if n_blocks < LEAST_BLOCKS or len(sensors) < 2:
        return None
    nowhere = np.full(3, np.nan)
    groups = np.array([[name in link.electrodes for name in sensors] for link in links], float)
    groups[~groups.any(axis=1)] = 1
    geometry = Geometry(
        channels.neural[sensors[0]] in SCALP_TYPES,
        np.array([seeds.places.get(name, nowhere) for name in sensors]),
        np.array([site_places.get(link.name, nowhere) for link in links]),
        groups / groups.sum(axis=1, keepdims=True),
    )
    edges = list(request.bands.values())

    def bank(shares: Array) -> Bank:
        values = seeds.sample.some(slice(n_blocks * BLOCK)).in_band(picks, shares)
        if geometry.referenced:
            values -= values.mean(axis=0)
        return make_bank(unmix(values.reshape(len(picks), n_blocks, -1)), geometry)

    runs = seeds.extract.spectra
    banks = thread_map(bank, list(runs[0].spectrogram.shares(edges)), n_jobs, "Unmixing")
    starts = edges_of([len(own.patterns) for own in banks])
    powers = np.empty((starts[-1], len(seeds.clock.times)), np.float32)
    for run, ticks in zip(runs, slices(edges_of([len(r.spectrogram.starts) for r in runs]))):
        by_band, missing = run.spectrogram.shares(edges), seeds.missing[picks, ticks]

        def power(
            values: Coefficients, chunk: slice, by_band: Array = by_band, missing: Array = missing
        ) -> Array:
            return np.vstack(
                [
                    seed_power(values.in_band(picks, shares), missing[:, chunk], own)
                    for shares, own in zip(by_band, banks)
                ]
            )

        run.fill(powers[:, ticks], power)

    def band_series(band: int) -> tuple[Series, Array]:
        own, name = banks[band], list(request.bands)[band]
        members = np.zeros((len(own.patterns), len(seeds.names)), bool)
        members[:, picks] = own.strongest
        rows = powers[starts[band] : starts[band + 1]]
        filters = np.zeros((len(own.seeds.filters), len(seeds.names)), np.float32)
        filters[:, picks] = own.seeds.filters
        series = seeds.series(name, rows, members, own.seeds.pooling, filters)
        # Single precision is ample for these many series of log power.
        return replace(series, data=series.data.astype(np.float32)), seeds.resemblance(series)

    parts, likeness = zip(*thread_map(band_series, range(len(banks)), n_jobs, "Series of sources"))
    series = parts[0].joined(*parts[1:])

    width = max(own.rows.shape[1] for own in banks)
    rows, odds = (
        np.zeros((len(links), len(banks), width), int),
        np.zeros((len(links), len(banks), width)),
    )
    for band, own in enumerate(banks):  # a band of lower rank has fewer
        rows[:, band] = starts[band] + np.pad(own.rows, ((0, 0), (0, width - own.rows.shape[1])))
        odds[:, band, : own.rows.shape[1]] = own.odds
    artefacts = np.concatenate(likeness) > ARTEFACT
    usable = odds * ~(artefacts | np.isnan(series.data).all(axis=1))[rows]
    odds = np.where(usable.any(axis=2, keepdims=True), usable, odds)
    candidates = Candidates(
        series,
        sensors,
        np.vstack([own.seeds.pooling @ own.seeds.filters for own in banks]),
        np.vstack([own.patterns for own in banks]),
        [link.name for link in links],
        rows,
        odds / odds.sum(axis=2, keepdims=True),
    )
    return Sources(candidates, int(artefacts.sum()))
