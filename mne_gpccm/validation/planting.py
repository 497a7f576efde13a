"""Plant a known link into real signals that have been misaligned."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..core.checks import check_choice
from ..core.series import Series, bridged, edges_of
from ..core.typing import Seed
from ..signals.containers import NeurovascularSignals
from ..signals.filters import butterworth
from ..simulation.haemodynamics import linear_response
from ..simulation.neurovascular import Truth


def planted_link(
    signals: NeurovascularSignals, *, band: str = "alpha", gain: float = 1.0
) -> Callable[..., Any]:
    """Make a simulator from your own recording, with its real noise.

    Each run takes band power and haemoglobin from different times, which leaves no true
    link. It then adds a haemodynamic response to the band's power to half of the channels.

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
    return partial(_planted, signals, band, gain)


def _planted(
    signals: NeurovascularSignals,
    band: str,
    gain: float,
    *,
    duration: float | None = None,
    rng: Seed = 0,
) -> tuple[NeurovascularSignals, Truth]:
    series, generator = signals.series, np.random.default_rng(rng)
    total, sfreq = len(series.times), series.sfreq
    margin = signals.settings["preprocessing"]["power_window"]
    if duration is not None and duration > total / sfreq + margin:
        raise ValueError(
            f"The recording holds {total / sfreq + margin:g} s, not {duration:g} s. Ask for less."
        )
    n = min(total, round(duration * sfreq)) if duration else total
    # One pair a target, so that no planted response reaches a pair that counts as unlinked.
    picks = list(
        {signals.pairs[k][1]: k for k in generator.permutation(len(signals.pairs))}.values()
    )
    rows = signals.rows[picks, list(signals.settings["bands"]).index(band)]
    start = generator.integers(total - n + 1)
    ticks = [
        (np.arange(n) + start + shift) % total
        for shift in (0, generator.integers(total // 4, 3 * total // 4))
    ]
    power, blood = (series.data[np.ix_(side, own)] for side, own in zip(rows.T, ticks))
    sites = sorted({signals.pairs[k][1].rpartition(" ")[0] for k in picks})
    linked = tuple(generator.permutation(sites)[: (len(sites) + 1) // 2].tolist()) if gain else ()
    edges = np.union1d(edges_of([n]), np.flatnonzero(np.isin(ticks, series.edges).any(axis=0)))
    for k, pick in enumerate(picks):
        if signals.pairs[pick][1].rpartition(" ")[0] in linked and not set(rows[k]) & set(
            series.faults
        ):
            drive = bridged(series.data[rows[k, :1]])
            both = np.vstack(
                [linear_response(drive - drive.mean(), sfreq)[0], bridged(series.data[rows[k, 1:]])]
            )
            sizes = butterworth(both, sfreq, 0.01, None).std(axis=1)
            blood[k] += gain * sizes[1] / sizes[0] * both[0, ticks[0]]
    faults = {k: series.faults[row] for k, row in enumerate(rows.T.ravel()) if row in series.faults}
    nodes = tuple(series.nodes[row] for row in rows.T.ravel())
    times = np.arange(n) / sfreq
    planted = replace(
        signals,
        series=Series(
            np.vstack([power, blood]),
            nodes,
            sfreq,
            times,
            edges,
            edges,
            np.ones(n, bool),
            faults=faults,
        ),
        rows=np.arange(2 * len(picks)).reshape(2, -1).T[:, None],
        events=signals.events.pick(np.empty(0, int)),
        settings=signals.settings | {"bands": {band: signals.settings["bands"][band]}},
    )
    return planted, Truth("forward", linked, band, np.array([[0, n / sfreq]]))
