"""Rates and their intervals."""

from functools import partial

import numpy as np
import pytest
from helpers import ALPHA, coupled, sites
from scipy import stats

import mne_gpccm as gp
from mne_gpccm.simulation import Simulation, simulate_neurovascular
from mne_gpccm.validation import arrow_rates, planted_link, rates_by_duration


def simulator(links, copies=1):
    """Link half of the runs, whatever the truth claims."""
    gains = iter([2, 0] * 10)

    def run(rng):
        x, y = coupled(rng, gain=next(gains))
        return Simulation(np.array([[x, *[y] * copies]]), ["x", *"yzuvw"[:copies]], 1, links)

    return run


def test_rates_count_right_and_wrong_arrows_with_wilsons_interval():
    right = arrow_rates(simulator({("x", "y")}))
    wilson = stats.binomtest(10, 20).proportion_ci(method="wilson")
    assert [right.power, right.power_low, right.power_high] == pytest.approx(
        [0.5, *wilson], abs=0.01
    )
    assert right.false_arrows == 0
    wrong, absent = arrow_rates(simulator({("y", "x")})), arrow_rates(simulator(set()))
    assert (wrong.power, wrong.false_arrows, absent.false_arrows) == (0, 0.5, 0.5)
    assert np.isnan(absent.power)


def test_copies_within_a_run_do_not_narrow_the_interval():
    one, five = (arrow_rates(simulator({("x", y) for y in "yzuvw"}, n)) for n in (1, 5))
    assert five.power_n == 100
    assert five.power_low == pytest.approx(one.power_low)


def test_planting_destroys_the_true_link_and_adds_its_own():
    eeg, nirs, pairs = sites("reverse", 10, gain=3, duration=600)
    signals = gp.neurovascular_signals(eeg, nirs, pairs=pairs, bands=ALPHA, align="start")
    before = signals.series.data.copy()
    assert arrow_rates(planted_link(signals, gain=0), n_runs=5).false_arrows <= 0.06
    table = rates_by_duration(planted_link(signals, gain=0.8, share=0.5), [180, 600], n_runs=15)
    assert table.power[0] < 0.9 <= table.power[1]
    assert table.false_arrows.max() <= 0.06
    np.testing.assert_array_equal(signals.series.data, before)
    with pytest.raises(ValueError, match="holds 600"):
        rates_by_duration(planted_link(signals), [900])


def test_the_neurovascular_simulator_serves():
    rates = arrow_rates(partial(simulate_neurovascular, gain=3, eeg_rate=100), n_runs=2)
    assert (rates.power, rates.power_n, rates.false_arrows_n) == (1, 8, 240)


def test_a_planted_recording_keeps_the_leverage_of_its_task():
    eeg, nirs, pairs = sites("none", 2, task=True)
    signals = gp.neurovascular_signals(eeg, nirs, pairs=pairs, bands=ALPHA)
    assert planted_link(signals)()[0].series.leverage == signals.series.leverage > 0.05


def test_a_planted_systemic_signal_makes_arrows_only_without_the_rest_of_the_head():
    raws = simulate_neurovascular(link="none", nuisance=gp.simulation.Nuisance(shared_blood=2))[:2]
    rates = []
    for regress in (False, True):
        options = gp.Preprocessing(regress_global=regress, chromophores="hbo")
        signals = gp.neurovascular_signals(*raws, bands=ALPHA, preprocessing=options)
        rates.append(
            arrow_rates(planted_link(signals, gain=0, systemic=0.7), n_runs=8).false_arrows
        )
    assert rates[0] > 0.7 > 0.08 > rates[1]
