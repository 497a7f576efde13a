"""Other signals: shared cycles, tables, and what a Raw says about its channels."""

import mne
import numpy as np
import pandas as pd
import pytest
from helpers import arrows, assert_alike, coupled, many, raw_of, red_noise, table_of
from scipy import signal

import mne_gpccm as gp
from mne_gpccm.signals.generic import any_signals

N = 3000


def cycles(periods=(24, 168), shape=np.sin):
    """The second series' cycles come a radian late."""
    return sum(shape(2 * np.pi * np.arange(N) / period - np.c_[[0, 1]]) for period in periods)


def noise(seed):
    return red_noise(seed, (2, N), 0.5)


SEASONAL = {
    "sines": lambda seed: noise(seed) + 1.2 * cycles([24]),
    "squares": lambda seed: noise(seed) + cycles([31.7], signal.square),
    "factors": lambda seed: np.exp(0.5 * noise(seed) + 0.6 * cycles([24])),
}


@pytest.mark.parametrize("kind", SEASONAL)
def test_shared_cycles_make_arrows_unless_they_are_removed(kind):
    assert sum(arrows(many(SEASONAL[kind], 10, task=None))) >= 0.3
    assert sum(arrows(many(SEASONAL[kind], 20))) <= 0.1


def test_a_link_under_cycles_is_found_and_the_periods_are_recorded():
    data = coupled(0, N) + cycles()
    data[0, 500:600] = np.nan
    con = gp.directed_connectivity(data[::-1], sfreq=2)
    assert gp.to_dataframe(con).verdict[0] == "reverse"
    assert gp.get_settings(con)["cycles"] == pytest.approx([12, 84], rel=0.01)


def test_each_run_has_its_own_phase():
    runs = [
        raw_of(noise(k) + np.roll(cycles([24]), 7 * k), ["a", "b"], 1, "misc") for k in range(2)
    ]
    series = any_signals(mne.concatenate_raws(runs), None, 1.0, None, "auto").series
    assert np.std(series.data - np.hstack([noise(0), noise(1)])) < 0.15


def test_what_is_no_shared_cycle_stays():
    chaos = gp.simulation.lorenz_rossler().data[0, [3, 0]]
    one_sided = noise(0) + cycles() * [[1], [0]]
    for data in (chaos, one_sided, *(red_noise(seed, (2, N), 0.95) for seed in range(20))):
        signals = any_signals(data, None, 1.0, None, "auto")
        np.testing.assert_array_equal(signals.series.data, data)
        assert signals.settings["cycles"] == []
    kept = any_signals(SEASONAL["sines"](0), None, 1.0, None, None)
    np.testing.assert_array_equal(kept.series.data, SEASONAL["sines"](0))


def test_a_table_goes_by_its_columns():
    data = coupled()
    data[0, 100] = np.nan
    frame = pd.DataFrame(data.T, pd.date_range("2020", periods=1000, freq="h"), ["rain", "river"])
    expected = table_of(data, names=["rain", "river"])
    for table in (frame, frame.convert_dtypes()):
        assert_alike(table_of(table), expected, 0)
    for table, message in (
        (frame.reset_index(names="when"), r"\['when'\].*set_index"),
        (frame.dropna(), "even steps.*asfreq"),
        (frame.T, "transpose"),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            table_of(table)


def test_a_list_of_recordings_is_refused_with_what_to_do():
    raw = raw_of(coupled(), ["a", "b"], 10, "eeg")
    with pytest.raises(TypeError, match=r"neurovascular_connectivity.*add_channels"):
        gp.directed_connectivity([raw, raw])


def test_a_bad_span_that_names_a_channel_masks_that_alone():
    raw = raw_of(red_noise(0, (3, 1000)), ["a", "b", "c"], 10, "eeg")
    raw.annotations.append(20, 9.9, "BAD_x", [["c"]])
    series = any_signals(raw, None, 1.0, None, "auto").series
    assert list(np.isnan(series.data).sum(axis=1)) == [0, 0, 100]


@pytest.mark.parametrize("epoched", [False, True])
def test_projectors_are_applied(epoched):
    data = raw_of(red_noise(0, (4, 1000)), list("abcd"), 10, "eeg").set_eeg_reference(
        projection=True
    )
    if epoched:
        data = mne.make_fixed_length_epochs(data, 10, preload=True, proj=False)
    ours, applied = (
        any_signals(own, ([0], [1]), 1.0, None, None).series.data
        for own in (data, data.copy().apply_proj())
    )
    np.testing.assert_allclose(ours, applied, atol=1e-12)
    assert not data.proj
