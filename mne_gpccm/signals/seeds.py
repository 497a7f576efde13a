"""Make the series of seeds: of groups of electrodes, of sources, and of eyes and muscle."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np

from ..core.algebra import standardised
from ..core.faults import no_signal
from ..core.nodes import Modality, Node
from ..core.series import Series, bridged, by_gaps, edges_of
from ..core.threads import thread_map
from ..core.typing import Array
from .eeg.artefacts import MUSCLE_BAND, blinking_electrodes, muscular_electrodes
from .eeg.candidates import pooled
from .eeg.coefficients import joined
from .eeg.rhythms import rhythm_shares, typical_spectra
from .extraction import Extract, Request
from .nuisance.muscle import bridge
from .sensors.channels import standard_name


class Seeds:
    """One person's EEG, from which the series of any seed can be made."""

    def __init__(
        self, extract: Extract, request: Request, clock: Series, places: Mapping[str, Array]
    ) -> None:
        self.extract, self.request, self.clock, self.places = extract, request, clock, places
        self.names, self.freqs = request.electrodes, extract.spectra[0].spectrogram.freqs
        self._named = [(standard_name(name), name) for name in self.names]
        starts = edges_of([len(run.spectrogram.starts) for run in extract.spectra])
        ticks = np.hstack([run.ticks + start for run, start in zip(extract.spectra, starts)])
        self.missing = np.isnan(extract.power[:, 0])
        self.steady = _steady(self.missing[:, ticks])
        """Marks the electrodes that have most of their windows in common."""
        common = ~self.missing[self.steady][:, ticks].any(axis=0)
        kept = np.split(common, np.cumsum([len(run.ticks) for run in extract.spectra])[:-1])
        self.sample = joined([run.sample.some(own) for run, own in zip(extract.spectra, kept)])
        """Those windows' coefficients."""

    def of_groups(self, groups: Sequence[frozenset[str]], n_jobs: int | None) -> Series:
        """Return a row per group and band: the mean power of its electrodes."""
        members = np.array([[name in group for name in self.names] for group in groups])
        pooling = members / members.sum(axis=1, keepdims=True)
        powers = dict(zip(self.request.bands, self.extract.power.swapaxes(0, 1)))

        def one(band: str) -> Series:
            return self.series(band, pooled(powers[band], pooling), members, pooling.astype("f4"))

        parts = thread_map(one, list(powers), n_jobs, "Series of electrodes")
        whole = parts[0].joined(*parts[1:])
        order = np.arange(len(whole.data)).reshape(len(parts), -1).T.ravel()
        return whole.pick(order)

    def series(
        self, band: str, power: Array, members: Array, pooling: Array, filters: Array | None = None
    ) -> Series:
        """Turn some seeds' power into series. ``members`` marks the electrodes that name each."""
        request = self.request
        shares: list[float | None] = [None] * len(power)
        data = np.array(power, float)
        if request.options.log_power:
            data[data <= 0] = np.nan
            np.log(data, out=data)
            shares = rhythm_shares(
                self.sample, self.freqs, pooling, filters, request.bands[band], request.passband
            )
        # Bridged last: a mean or a logarithm of straight lines would be off the usual level.
        if self.extract.muscle.any():
            bursts = members.astype("f4") @ self.extract.muscle.astype("f4") > 0
            for rows, calm in by_gaps(~bursts):
                data[rows] = bridge(data[rows], ~calm, self.clock.pace, self.clock.edges)
        nodes = tuple(self._node(own, band, share) for own, share in zip(members, shares))
        empty = np.flatnonzero(np.isnan(data).all(axis=1)).tolist()
        faults = {row: no_signal(nodes[row].label) for row in empty}
        return replace(self.clock, data=data, nodes=nodes, faults=faults)

    @cached_property
    def artefacts(self) -> Series:
        """The activity of each EOG channel or else above the eyes, and of tense muscles."""
        extract, request, names = self.extract, self.request, self.request.channels.electrodes
        found: dict[Node, Array] = {}
        if request.options.mask_movement and request.timescale.unit == 1:
            blinks, n = extract.blink_power, len(names)
            for name, power in zip(request.channels.eog, blinks[len(self.names) :]):
                found[Node(name, Modality.EYES, (name,))] = power[None]
            if not found and (eyes := blinking_electrodes(blinks[:n], names, self.places)):
                found[Node("eyes", Modality.EYES, tuple(eyes))] = blinks[:n][np.isin(names, eyes)]
            if len(self.sample.windows) and request.passband[1] > np.mean(MUSCLE_BAND):
                freqs = self.freqs[: self.sample.n_bins]
                each = np.eye(n, len(self.names), dtype="f4")
                spectra = typical_spectra(self.sample, range(len(freqs)), each)
                if tense := muscular_electrodes(spectra, freqs, names, self.places):
                    rows = extract.muscle_power[:n][np.isin(names, tense)]
                    found[Node("muscle", Modality.MUSCLE, tuple(tense))] = rows
        found = {node: rows for node, rows in found.items() if (rows > 0).any()}
        nodes = list(found)
        data = [
            bridged(np.log(np.where(rows > 0, rows, np.nan))).mean(axis=0)
            for rows in found.values()
        ]
        # An optode moves with each blink's size, which log power would flatten.
        eyes_at = [k for k, node in enumerate(nodes) if node.modality is Modality.EYES]
        nodes, data = (
            nodes + [nodes[k] for k in eyes_at],
            data + [np.exp(data[k] / 2) for k in eyes_at],
        )
        return replace(
            self.clock, data=np.reshape(data, (-1, len(self.clock.times))), nodes=tuple(nodes)
        )

    def resemblance(self, series: Series) -> Array:
        """Return each row's highest correlation with the power of the eyes or of a muscle."""
        artefacts = self.artefacts
        rows = [
            np.log(
                self.extract.muscle_power[[self.names.index(name) for name in node.members]]
                + 1e-300
            )
            if node.modality is Modality.MUSCLE
            else own[None]
            for node, own in zip(artefacts.nodes, artefacts.data)
        ]
        if not rows:
            return np.zeros(len(series.data))
        signals, seeds = (standardised(bridged(own)) for own in (np.vstack(rows), series.data))
        return (seeds @ signals.T).max(axis=1) / seeds.shape[1]

    def _node(self, members: Array, band: str, share: float | None) -> Node:
        """One set of electrodes has one name."""
        named = sorted(compress(self._named, members.tolist()))
        standard, names = (tuple(own[k] for own in named) for k in range(2))
        return Node(
            "+".join(names), Modality.NEURAL, names, standard, band=band, rhythm_share=share
        )


def _steady(missing: Array) -> Array:
    """Drop the gappiest electrodes until the rest have a third of the usable windows in common."""
    steady, usable = np.ones(len(missing), bool), np.count_nonzero(~missing.all(axis=0))
    for row in np.argsort(-missing.sum(axis=1), kind="stable")[:-1]:
        if 3 * np.count_nonzero(~missing[steady].any(axis=0)) >= usable:
            break
        steady[row] = False
    return steady
