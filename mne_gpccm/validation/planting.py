"""Plant a known link into real signals that have been misaligned."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..core.checks import check_choice
from ..core.head import Head
from ..core.series import Series, bridged, edges_of
from ..core.typing import Array, Seed
from ..signals.containers import NeurovascularSignals
from ..signals.filters import butterworth
from ..simulation.haemodynamics import linear_response
from ..simulation.neurovascular import Truth

SLOWEST = 0.01  # Hz, below which haemoglobin is drift


def planted_link(
    signals: NeurovascularSignals, *, band: str = "alpha", gain: float = 1.0
) -> Callable[..., tuple[NeurovascularSignals, Truth]]:
    """Make a simulator from your own recording, with its real noise.

    Each run takes band power and haemoglobin from different times, which leaves no true
    link. It then adds a haemodynamic response to the band's power to a quarter of the
    sites, so that the rest of the head can be regressed out as it is from a local link.

    Parameters
    ----------
    signals : NeurovascularSignals
        Of Raw recordings. An EEG and an fNIRS of different people serve too.
    band : str
        The band that drives, and the only one that is tested.
    gain : float
        The response's SD against that of the haemoglobin above 0.01 Hz. Zero plants none.

    Returns
    -------
    callable
        Takes ``rng`` and a ``duration`` up to the recording's, for :func:`arrow_rates`.
    """
    if not isinstance(signals, NeurovascularSignals) or signals.series.epoched:
        raise TypeError("Pass the output of neurovascular_signals for Raw recordings.")
    check_choice(band, "band", signals.settings["bands"])
    return _Planter(signals, band, gain)


class _Planter:
    def __init__(self, signals: NeurovascularSignals, band: str, gain: float) -> None:
        self.signals, self.band, self.gain = signals, band, gain
        series = signals.series
        self.pairs = signals.rows[:, list(signals.settings["bands"]).index(band)]
        self.responses = np.zeros(series.data.shape)
        self.sizes = _sizes(bridged(series.data), series.sfreq)
        seeds = np.setdiff1d(self.pairs[:, 0], list(series.faults))
        drive = bridged(series.data[seeds])
        responses = linear_response(drive - drive.mean(axis=1, keepdims=True), series.sfreq)[0]
        self.responses[seeds] = responses / _sizes(responses, series.sfreq)[:, None]

    def __call__(
        self, *, duration: float | None = None, rng: Seed = 0
    ) -> tuple[NeurovascularSignals, Truth]:
        signals, series, generator = self.signals, self.signals.series, np.random.default_rng(rng)
        # One pair a target, so that no planted response reaches a pair that counts as unlinked.
        seeds, targets = np.array(
            list({t: (s, t) for s, t in generator.permutation(self.pairs)}.values())
        ).T
        total, n = len(series.times), self._length(duration)
        shifts = np.array([[0], [generator.integers(total // 4, 3 * total // 4)]])
        power_ticks, blood_ticks = ticks = (
            np.arange(n) + generator.integers(total - n + 1) + shifts
        ) % total
        edges = np.union1d(edges_of([n]), np.flatnonzero(np.isin(ticks, series.edges).any(axis=0)))
        sites = sorted({str(series.nodes[row].site) for row in targets})
        linked = generator.permutation(sites)[: -(-len(sites) // 4) if self.gain else 0].tolist()
        added = {
            series.nodes[target]: self.gain * self.sizes[target] * self.responses[seed, power_ticks]
            for seed, target in zip(seeds, targets)
            if series.nodes[target].site in linked
        }
        by_channel = {
            (site, node.chromophore): response
            for node, response in added.items()
            for site in node.members
        }

        def cut(source: Series, rows: Array, own: Array, extra: list[Array | float]) -> Series:
            return replace(
                source,
                data=np.array(
                    [source.data[row, own] + more for row, more in zip(rows, extra)]
                ).reshape(-1, n),
                nodes=tuple(source.nodes[row] for row in rows),
                times=np.arange(n) / series.sfreq,
                edges=edges,
                runs=edges,
                selected=np.ones(n, bool),
                faults={
                    k: source.faults[row] for k, row in enumerate(rows) if row in source.faults
                },
            )

        power = cut(series, seeds, power_ticks, [0.0] * len(seeds))
        blood = cut(
            series, targets, blood_ticks, [added.get(series.nodes[t], 0.0) for t in targets]
        )
        head = signals.head
        if head is not None:
            extra = [by_channel.get((n.members[0], n.chromophore), 0.0) for n in head.series.nodes]
            head = Head(cut(head.series, np.arange(len(extra)), blood_ticks, extra), head.positions)
        settings = signals.settings.copy()
        settings["bands"] = {self.band: settings["bands"][self.band]}
        planted = replace(
            signals,
            series=power.joined(blood),
            rows=np.arange(2 * len(seeds)).reshape(2, -1).T[:, None],
            events=signals.events.pick(np.empty(0, int)),
            settings=settings,
            head=head,
        )
        return planted, Truth(
            "forward", tuple(linked), self.band, np.array([[0, n / series.sfreq]])
        )

    def _length(self, duration: float | None) -> int:
        total, sfreq = len(self.signals.series.times), self.signals.series.sfreq
        held = total / sfreq + self.signals.settings["preprocessing"]["power_window"]
        if duration is not None and duration > held:
            raise ValueError(f"The recording holds {held:g} s, not {duration:g} s. Ask for less.")
        return min(total, round(duration * sfreq)) if duration else total


def _sizes(data: Array, sfreq: float) -> Array:
    return butterworth(data, sfreq, SLOWEST, None).std(axis=1)
