"""The settings behind the headline figures, shared by the tests and the validation page."""

from functools import cache, partial

import mne
import numpy as np
import pandas as pd
from helpers import on_slow_clock
from scipy import signal, stats
from scipy.io import loadmat

import mne_gpccm as gp
from mne_gpccm import simulation as sim
from mne_gpccm.simulation import EVERY_NUISANCE, Nuisance

N_RUNS = 16
# Telling 4% from 5% takes thousands of pairs.
N_NULL_RUNS = 200
SITES, ALPHA = [f"S{k}_D{k}" for k in range(1, 13)], {"alpha": (8, 14)}
HBO = gp.Preprocessing(chromophores=("hbo",))
EVERYTHING = {"nuisance": EVERY_NUISANCE, "response": "balloon", "intensity": True}
LOCAL = {"sites": SITES[4:6], "count": 3 * N_RUNS}
NULLS = {
    "Independent": {"link": "none"},
    "A shared source": {"link": "shared"},
    "A shared source, 3 min": {"link": "shared", "duration": 185},
    "A task": {"link": "none", "nuisance": Nuisance(task=1.5)},
    "20 movements": {"link": "none", "nuisance": Nuisance(movements=20)},
    "A systemic signal": {"link": "none", "nuisance": Nuisance(systemic=1, short_channels=True)},
    "A systemic signal, no short channels": {"link": "none", "nuisance": Nuisance(systemic=1)},
    "Every nuisance": {"link": "none", **EVERYTHING},
}
LINKS = {
    "Forward": {},
    "Forward, gain 0.5": {"gain": 0.5},
    "Forward, 5 min": {"duration": 300},
    "Forward, 8 movements": {"nuisance": Nuisance(movements=8)},
    "Forward, every nuisance": EVERYTHING,
    "Forward, every nuisance, 20 min": {"duration": 1200, **EVERYTHING},
    "Reverse": {"link": "reverse"},
    "Two sites, every nuisance": LOCAL | EVERYTHING,
    "Two sites, a systemic signal": LOCAL | {"nuisance": Nuisance(systemic=1)},
}
REAL = {
    "NIRScout": "nirs_nirscout_finemi/NIRS.hdr",
    "NIRSport2": "nirs_nirsport2_kran/pretrain_1.snirf",
}
MINUTES = {"Simulated": (4, 6, 9, 13, 19, 27, 40), "real": (3, 4, 6, 9, 12.5)}
REAL_GAIN = 0.5
SIMULATED_PEAK = sim.linear_response(signal.unit_impulse(2000), 100)[0].argmax() / 100


def simulated(count=N_RUNS, **options):
    """Return (signals, truth) of alpha power and HbO; every site is linked unless stated."""
    options = {"sites": SITES, "eeg_rate": 100} | options
    runs = (sim.simulate_neurovascular(rng=seed, **options) for seed in range(count))
    return [(gp.neurovascular_signals(e, n, bands=ALPHA, preprocessing=HBO), t) for e, n, t in runs]


def rates(runs, **settings):
    each = iter(runs)
    return gp.validation.arrow_rates(lambda rng: next(each), n_runs=len(runs), **settings)


@cache
def real_signals(folder, name, real_eeg=False):
    """Set a real fNIRS beside a stranger's three minutes of EEG, or a long simulated one."""
    if real_eeg:
        eeg = mne.io.read_raw(folder / "eeg_eegmat/Subject00_1.edf")
        eeg.pick(eeg.ch_names[:19])
    else:
        eeg = sim.simulate_neurovascular(duration=790, eeg_rate=100)[0].set_annotations(None)
    nirs, align = mne.io.read_raw(folder / REAL[name]), -200 if real_eeg else "start"
    return gp.neurovascular_signals(eeg, nirs, align=align, bands=ALPHA, preprocessing=HBO)


def planted(signals, duration=None, count=None, **options):
    """Return enough runs for about 800 pairs."""
    simulator = gp.validation.planted_link(signals, **options)
    return [simulator(rng=k, duration=duration) for k in range(count or 800 // len(signals.rows))]


def estimates(delay, **options):
    """Return the mean gain and its coverage, the delay's share, error and coverage, and R²."""
    runs = simulated(3 * N_RUNS, sites=SITES[::3], **options)
    table = gp.to_dataframe([gp.neurovascular_connectivity(s, method="te") for s, _ in runs])
    table = table[table.site.isin(SITES[::3])]
    gain, placed = table.gain.mean() * (delay > 0), table[table.delay.notna() & np.isfinite(delay)]
    return (
        1e6 * table.gain.mean(),
        np.mean((table.gain_low <= gain) & (gain <= table.gain_high)),
        table.delay.notna().mean(),
        (placed.delay - delay).abs().median(),
        ((placed.delay_low <= delay) & (delay <= placed.delay_high)).mean(),
        table.explained.mean(),
    )


def rat_result(folder):
    """Put the rat's field potential power and optical signal in place of a seed and a target."""
    rat = loadmat(folder / "rat_lfp_ios/s1_suj5_525_preproc.mat")
    power, light = (
        signal.resample_poly(stats.zscore(rat[key].ravel()), 8, 25)[None] for key in ("LFP", "OPT")
    )
    return gp.neurovascular_connectivity(on_slow_clock(power, 1e-6 * light))


def granger(signals):
    """Time-reversed Granger causality, as others apply it: without the rest of the head."""
    alone = gp.NeurovascularSignals(signals.series, signals.rows, signals.events, signals.settings)
    return default(alone, method="te", n_surrogates=199)


def default(signals, **settings):
    table = gp.to_dataframe(gp.neurovascular_connectivity(signals, verbose="error", **settings))
    return ((table.p_value < 0.05) & (table.direction > 0)).where(table.p_value.notna())


def phase_slope(signals, seconds=60, top=0.1):
    """The phase slope index of Nolte et al. (2008), with its jackknife over segments."""
    series, found = signals.series, []
    width = round(seconds * series.sfreq)
    freqs = np.fft.rfftfreq(width, 1 / series.sfreq)
    for pair in series.data[signals.rows[:, 0]]:
        parts = pair[:, : pair.shape[1] // width * width].reshape(2, -1, width)
        parts = parts[:, np.isfinite(parts).all(axis=(0, 2))]
        if (n := parts.shape[1]) < 4:
            found.append(np.nan)
            continue
        x, y = np.fft.rfft(signal.detrend(parts) * np.hanning(width))[
            ..., (freqs > 0) & (freqs <= top)
        ]
        cross, xx, yy = (
            np.vstack([terms.sum(axis=0), terms.sum(axis=0) - terms])
            for terms in (x * y.conj(), np.abs(x) ** 2, np.abs(y) ** 2)
        )
        coherency = cross / np.sqrt(xx * yy)
        index = np.sum(coherency[:, :-1].conj() * coherency[:, 1:], axis=1).imag
        found.append(index[0] / np.sqrt((n - 1) * index[1:].var()) > stats.norm.isf(0.025))
    return pd.Series(found, dtype=float)


PEERS = {"The default": default, "Granger causality": granger, "Phase slope index": phase_slope}


def minutes_needed(name, folder=None):
    """Return, by test, the minutes that give 80% power; infinity if the longest tried do not."""
    if name == "Simulated":
        minutes, make = MINUTES[name], partial(simulated, 40, sites=SITES[::3], gain=0.5)
    else:
        signals = real_signals(folder, name)
        minutes, make = MINUTES["real"], partial(planted, signals, gain=REAL_GAIN)
    power = {test: [] for test in PEERS}
    for length in minutes:
        runs = make(duration=60 * length)
        for test, own in power.items():
            if max(own, default=0) < 0.8:
                found = pd.concat(_linked(PEERS[test], *run) for run in runs).astype(float)
                # A test that cannot be computed at this length has no power.
                own.append(np.nan_to_num(found.mean()))
    return {test: _crossing(minutes, own) for test, own in power.items()}


def _linked(test, signals, truth):
    return test(signals)[[target.site in truth.sites for _, target in signals.pair_nodes]]


def _crossing(minutes, power):
    if power[-1] < 0.8:
        return np.inf
    return float(np.interp(0.8, power[-2:], minutes[: len(power)][-2:]))
