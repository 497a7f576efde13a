"""The same link has the same gain, whatever else differs between two recordings."""

import numpy as np
import pytest
from helpers import ALPHA, alpha_table, on_slow_clock, raw_of, sites
from scipy import signal

import mne_gpccm as gp
from mne_gpccm.estimation import estimates
from mne_gpccm.signals import seeds as seed_series
from mne_gpccm.simulation import balloon_response, linear_response, physiology

ALONE = {"preprocessing": gp.Preprocessing(regress_global=False), "n_surrogates": 19}


@pytest.fixture(scope="module")
def clean():
    recording = sites("forward", 30, duration=600)
    return recording, alpha_table(*recording, **ALONE).gain.mean()


def tutorial(nirs):
    return nirs.copy().filter(0.05, 0.7, h_trans_bandwidth=0.2, l_trans_bandwidth=0.02)


def covers(table, truth):
    return np.mean((table.gain_low < truth) & (truth < table.gain_high))


@pytest.mark.parametrize("case", ["recorded", "unrecorded", "nirs_band", "slow device"])
def test_a_filter_leaves_the_gain(clean, case):
    (eeg, nirs, pairs), gain = clean
    options = ALONE.copy()
    if case == "nirs_band":
        options["preprocessing"] = gp.Preprocessing(regress_global=False, nirs_band=(0.04, 0.6))
    elif case == "slow device":
        nirs = raw_of(nirs.get_data()[:, ::50], nirs.ch_names, 0.2, "hbo")
    else:
        nirs = (
            tutorial(nirs)
            if case == "recorded"
            else raw_of(tutorial(nirs).get_data(), nirs.ch_names, 10, "hbo")
        )
    table = alpha_table(eeg, nirs, pairs, **options)
    assert table.gain.mean() == pytest.approx(gain, rel=0.2)
    assert covers(table, gain) >= 0.9


def test_a_filtered_shared_source_has_no_gain():
    eeg, nirs, pairs = sites("shared", 30, duration=600)
    assert covers(alpha_table(eeg, tutorial(nirs), pairs, **ALONE), 0) >= 0.9


def test_a_filter_that_leaves_no_response_gives_no_gain_and_says_why(clean):
    eeg, nirs, pairs = clean[0]
    con = gp.neurovascular_connectivity(
        eeg, nirs.copy().filter(0.2, None), pairs=pairs, bands=ALPHA, align="start"
    )
    assert gp.to_dataframe(con).gain.isna().all()
    assert "holds no haemodynamic response" in gp.get_settings(con)["rest_of_head"]["note"]


def test_the_eegs_background_leaves_the_gain(clean, monkeypatch):
    (eeg, nirs, pairs), gain = clean
    noise = physiology.background((30, eeg.n_times), 100, np.random.default_rng(9))
    noise *= 2e-5 / noise.std()
    eeg = eeg.copy().apply_function(lambda x: x + noise, channel_wise=False)
    assert alpha_table(eeg, nirs, pairs, **ALONE).gain.mean() == pytest.approx(gain, rel=0.12)
    monkeypatch.setattr(seed_series, "rhythm_shares", lambda _, __, own, *___: [None] * len(own))
    assert alpha_table(eeg, nirs, pairs, **ALONE).gain.mean() > 1.25 * gain


def test_a_band_without_a_peak_counts_whole(clean):
    eeg, nirs, pairs = clean[0]
    con = gp.neurovascular_connectivity(
        eeg, nirs, pairs=pairs, bands={"beta": (20, 30)}, align="start", **ALONE
    )
    assert gp.to_dataframe(con).rhythm_share.isna().mean() >= 0.9


def test_a_seed_that_is_only_noise_has_a_wide_interval():
    """Its reliability is near zero, so a gain of any size would go unseen."""
    eeg, nirs, pairs = sites("none", 20, duration=600)
    con = gp.neurovascular_connectivity(
        eeg, nirs, pairs=pairs, bands=ALPHA | {"noise": (30, 36)}, align="start", **ALONE
    )
    table = gp.to_dataframe(con).assign(width=lambda t: t.gain_high - t.gain_low).groupby("band")
    assert table.reliability.median()["noise"] < 0.25 < 0.7 < table.reliability.median()["alpha"]
    assert table.width.median()["noise"] > 10 * table.width.median()["alpha"]


def slow(seed, count):
    rng = np.random.default_rng(seed)
    return physiology.activity((count, 6000), rng), physiology.resting_blood((count, 6000), rng)


def table_on(seeds, targets, head=False, **options):
    signals = on_slow_clock(seeds[:, ::5], targets[:, ::5], head)
    return gp.to_dataframe(gp.neurovascular_connectivity(signals, n_surrogates=19, **options))


def test_a_systemic_signal_in_the_seed_leaves_the_gain():
    seeds, blood = slow(0, 41)
    targets = blood[1:] + 2 * blood[0]
    targets[:10] += linear_response(seeds[1:11], 10)[0]
    plain, mixed = (
        table_on(seeds[1:] + k * np.roll(blood[0], -30), targets, True).gain[:10].mean()
        for k in (0, 1)
    )
    assert mixed == pytest.approx(plain, rel=0.15)


def test_other_bands_that_echo_the_seed_leave_the_gain(clean):
    (eeg, nirs, pairs), gain = clean
    bands = ALPHA | {"theta": (4, 8), "beta": (14, 30)}
    con = gp.neurovascular_connectivity(
        eeg, nirs, pairs=pairs, bands=bands, align="start", given="bands", **ALONE
    )
    assert gp.to_dataframe(con).query("band == 'alpha'").gain.mean() == pytest.approx(
        gain, rel=0.12
    )


def test_the_balloon_models_delay():
    seeds, blood = slow(1, 30)
    response = balloon_response(0.1 * seeds, 10)[0]
    peak = balloon_response(signal.unit_impulse(2000), 100)[0].argmax() / 100
    assert table_on(seeds, blood + response / response.std()).delay.median() == pytest.approx(
        peak, abs=0.7
    )


def test_a_delay_is_given_only_where_the_response_stands_out(monkeypatch):
    """A z-score of about 3 passes 3.5 in a third of pairs, and 2 in most."""
    seeds, blood = slow(2, 150)
    weak = seeds, blood + 0.22 * linear_response(seeds, 10)[0]
    assert table_on(seeds, blood).delay.notna().mean() <= 0.03
    placed = table_on(*weak).delay.notna().mean()
    monkeypatch.setattr(estimates, "WIDEST", 1 / 8)
    assert table_on(*weak).delay.notna().mean() < placed / 2
    monkeypatch.setattr(estimates, "WIDEST", 2)
    assert placed < table_on(*weak).delay.notna().mean() < 0.6
    monkeypatch.setattr(estimates, "PLACED", 2)
    assert table_on(*weak).delay.notna().mean() > 0.7


def test_the_spectrum_of_a_plain_delay_has_its_closed_form():
    seeds, noise = (own[:, ::5] for own in (slow(3, 20)[0], slow(4, 20)[0]))
    con = gp.neurovascular_connectivity(
        on_slow_clock(seeds, 2 * (np.roll(seeds, 2, axis=1) + noise)), n_surrogates=19
    )
    mean = (
        gp.get_spectrum(con).groupby("frequency")[["coherence", "gain", "phase"]].mean()[0.04:0.3]
    )
    np.testing.assert_allclose(
        mean.coherence, 0.55, atol=0.08
    )  # a half, and a tenth of the rest by chance
    np.testing.assert_allclose(mean.gain, 2, rtol=0.15)
    np.testing.assert_allclose(mean.phase, -2 * np.pi * mean.index, atol=0.15)


def test_the_threshold_of_coherence_holds_over_all_frequencies():
    seeds, blood = slow(5, 400)
    spectrum = gp.get_spectrum(
        gp.neurovascular_connectivity(on_slow_clock(seeds[:, ::5], blood[:, ::5]), n_surrogates=19)
    )
    assert (
        0.015
        <= (spectrum.coherence > spectrum.threshold).groupby(spectrum.target).any().mean()
        <= 0.075
    )


def test_removing_a_task_leaves_the_gain(clean):
    """Seven trials of a free shape take a seventh of each series, from both alike."""
    (eeg, nirs, pairs), gain = clean
    eeg, onsets = eeg.copy(), np.arange(5, 520, 81)
    eeg.annotations.append(onsets, 20, "short").append(onsets + 20.5, 60, "long")
    table = alpha_table(eeg, nirs, pairs, align="start", **ALONE)
    assert table.gain.mean() == pytest.approx(gain, rel=0.1)


def test_a_task_takes_slow_noise_too_so_less_is_made_up_for():
    rest, task = (
        alpha_table(*sites("forward", 30, duration=300, task=own), **ALONE) for own in (False, True)
    )
    assert task.reliability.median() == pytest.approx(rest.reliability.median(), abs=0.08)


def test_an_uncertain_source_widens_the_interval(head, monkeypatch):
    def linked():
        table = gp.to_dataframe(gp.neurovascular_connectivity(*head, bands=ALPHA, n_surrogates=19))
        return table.query("verdict == 'forward'").eval("half = (gain_high - gain_low) / 2")

    wide = linked()
    monkeypatch.setattr(estimates, "RUNNER_UP", 0)
    added = np.sqrt(wide.half**2 - linked().half ** 2) / wide.gain.abs()
    assert wide.source_probability.min() < 0.9
    np.testing.assert_allclose(added, 0.4 * np.sqrt(1 - wide.source_probability), 0.2, 0.01)
