"""Each headline figure, at its own settings and level. ``-m slow`` selects the long ones."""

import numpy as np
import pytest
from claims import (
    LINKS,
    N_NULL_RUNS,
    NULLS,
    REAL,
    SIMULATED_PEAK,
    estimates,
    minutes_needed,
    planted,
    rat_result,
    rates,
    real_signals,
    simulated,
)

import mne_gpccm as gp

pytestmark = pytest.mark.filterwarnings("ignore:.*(not computed|no signal|measurement date)")


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize("name", [name if name == "Independent" else slow(name) for name in NULLS])
def test_false_arrows_are_at_most_five_in_a_hundred(name):
    assert rates(simulated(N_NULL_RUNS, **NULLS[name])).false_arrows <= 0.05


@pytest.mark.parametrize("name", REAL)
@pytest.mark.parametrize("systemic", [0, 0.5])
def test_so_they_are_on_real_haemoglobin(data_dir, name, systemic):
    runs = planted(real_signals(data_dir, name), 600, gain=0, systemic=systemic)
    assert rates(runs).false_arrows <= 0.05


@pytest.mark.parametrize(
    ("name", "power"),
    [
        ("Forward", 0.975),
        ("Reverse", 0.945),
        ("Forward, gain 0.5", 0.855),
        slow("Two sites, every nuisance", 0.925),
        slow("Forward, every nuisance", 0.525),
    ],
)
def test_power_in_ten_minutes(name, power):
    assert rates(simulated(**LINKS[name])).power >= power


@pytest.mark.slow
@pytest.mark.parametrize("name", LINKS)
def test_no_other_method_is_more_powerful(name):
    runs = simulated(**LINKS[name])
    ours = rates(runs).power_high
    assert all(rates(runs, method=m).power <= ours for m in ("te", "ait", "te_binned", "ccm"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "minutes", "ratio"),
    [("Simulated", 8.15, 0.51), ("NIRScout", 5.75, 0.5), ("NIRSport2", 5.95, 0.78)],
)
def test_the_minutes_for_eighty_percent_power(data_dir, name, minutes, ratio):
    ours, granger, phase_slope = minutes_needed(name, data_dir).values()
    assert ours <= minutes
    assert ours <= ratio * min(granger, phase_slope)


def test_the_delay_is_within_half_a_second_and_the_intervals_cover():
    _, gain_covers, placed, error, delay_covers, _ = estimates(SIMULATED_PEAK, gain=0.5)
    assert error <= 0.5
    assert placed >= 0.8
    assert min(gain_covers, delay_covers) >= 0.9


def test_the_rats_optical_signal_dips_after_some_seconds(data_dir):
    """Its source gives a dip about 3.4 s later."""
    con = rat_result(data_dir)
    row, curve = gp.to_dataframe(con).iloc[0], gp.get_response(con)
    assert curve.lag[curve.response.idxmin()] == pytest.approx(3.4, abs=0.5)
    assert (row.verdict, np.sign(row.gain_high)) == ("forward", -1)
    assert row.delay == pytest.approx(3.4, abs=1)
