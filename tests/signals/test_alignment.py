"""Two clocks, as they are really saved."""

import mne
import numpy as np
import pytest
from helpers import ALPHA, alpha_table, assert_alike, raw_of, sites

import mne_gpccm as gp

ONSETS = np.array([31, 52, 88, 107, 149, 171, 216, 260, 279, 322, 347, 381.0])


def marked(onsets=ONSETS, link="shared"):
    eeg, nirs, pairs = sites(link, 2, gain=2)
    return eeg.set_annotations(mne.Annotations(onsets, 0, "go")), nirs, pairs


def late(nirs, onsets, offset, drift, names="1"):
    ticks = np.arange(offset, 395, (1 + drift) / 10)
    raw = mne.io.RawArray([np.interp(ticks, nirs.times, row) for row in nirs.get_data()], nirs.info)
    return raw.set_annotations(
        mne.Annotations(np.round((onsets - offset) / (1 + drift), 1), 0, names)
    )


def derived(eeg, nirs, pairs, **options):
    return gp.neurovascular_signals(eeg, nirs, pairs=pairs, bands=ALPHA, task=None, **options)


def assert_on_the_true_clock(signals, true_nirs):
    series = signals.series
    ours = series.data[series.names.index("S1_D1 hbo")]
    shifts = np.arange(-1, 1.01, 0.05)
    truths = [np.interp(series.times + s, true_nirs.times, true_nirs.get_data()[0]) for s in shifts]
    best = shifts[np.argmin([np.nanstd(ours - truth) for truth in truths])]
    assert abs(best) < 0.06


@pytest.mark.parametrize("drift", [0, 1e-3, -2e-3])
@pytest.mark.parametrize("kept", [ONSETS, ONSETS[1:], np.r_[ONSETS[:4], 130, ONSETS[5:]]])
def test_triggers_give_offset_and_drift(drift, kept):
    eeg, nirs, pairs = marked()
    signals = derived(eeg, late(nirs, kept, 17.3, drift), pairs)
    (found,) = signals.settings["alignment"]
    assert found["offset"] == pytest.approx(17.3, abs=0.06)
    assert found["drift"] == pytest.approx(drift, abs=3e-4)
    assert_on_the_true_clock(signals, nirs)


def test_a_stim_channel_serves():
    eeg, nirs, pairs = sites("shared", 2)
    pulses = np.zeros((1, eeg.n_times))
    pulses[0, (ONSETS * 100).astype(int)[:, None] + np.arange(5)] = 3
    eeg.add_channels([raw_of(pulses, ["STI"], 100, "stim")])
    assert_on_the_true_clock(derived(eeg, late(nirs, ONSETS, 9.1, 0), pairs), nirs)


@pytest.mark.parametrize("dates", [(None, None), (0, 0), (1e9, 2e9)])
def test_cropping_and_dates_play_no_part(dates):
    eeg, nirs, pairs = marked()
    other = late(nirs, ONSETS, 5, 0).set_meas_date(dates[1]).crop(12.3)
    signals = derived(eeg.set_meas_date(dates[0]).crop(40), other, pairs)
    assert signals.settings["alignment"][0]["offset"] == pytest.approx(17.3 - 40, abs=0.01)


def test_even_triggers_are_ambiguous_until_told():
    even = np.arange(40.0, 380, 20)
    eeg, nirs, pairs = marked(even)
    other = late(nirs, even[1:], 25, 0)
    with pytest.raises(ValueError, match=r"ambiguous.*align=<seconds>"):
        derived(eeg, other, pairs)
    assert_on_the_true_clock(derived(eeg, other, pairs, align=25), nirs)


def test_equal_durations_are_no_evidence_of_a_common_start():
    eeg, nirs, pairs = sites("shared", 2)
    with pytest.raises(ValueError, match=r'too few triggers.*align="start".*align=<seconds>'):
        derived(eeg, nirs, pairs)
    assert_on_the_true_clock(derived(eeg, nirs, pairs, align="start"), nirs)
    with pytest.raises(ValueError, match="do not overlap"):
        derived(eeg, nirs, pairs, align=500)


def test_joined_runs_each_have_their_own_clock():
    eeg, nirs, pairs = marked(link="forward")
    eegs, others = [eeg, eeg.copy()], [late(nirs, ONSETS, offset, 0) for offset in (3, 20)]
    pooled = alpha_table(eegs, others, pairs)
    joined = [mne.concatenate_raws([raw.copy() for raw in runs]) for runs in (eegs, others)]
    offsets = [run["offset"] for run in derived(*joined, pairs).settings["alignment"]]
    assert offsets == pytest.approx([3, 400 + 20 - 392], abs=0.11)
    assert_alike(alpha_table(*joined, pairs), pooled, 0.01)


def test_a_bad_span_in_either_counts_for_both_and_hides_its_content():
    eeg, nirs, pairs = sites("forward", 2)
    nirs.set_annotations(mne.Annotations(100, 20, "BAD_x"))
    eeg.set_annotations(mne.Annotations(250, 5, "bad y"))
    before = alpha_table(eeg, nirs, pairs)
    series = derived(eeg, nirs, pairs, align="start").series
    assert np.isnan(series.data[:, np.isin(series.times, [100, 110, 120, 250, 255])]).all()
    nirs[:, 1000:1200], eeg[:, 25000:25500] = 1.0, np.nan
    assert_alike(alpha_table(eeg, nirs, pairs), before, 0)


def test_band_power_is_centred_and_in_square_volts():
    times = np.arange(20_000) / 200
    wave = 3e-6 * np.sin(2 * np.pi * 10 * times) * np.exp(-(((times - 50) / 30) ** 2))
    power = gp.preprocessing.stft_band_power(raw_of(wave[None], ["C3"], 200, "eeg"))
    alpha, beta = power.get_data(["C3 alpha", "C3 beta"])
    assert power.times[np.nanargmax(alpha)] == 50
    assert np.nanmax(alpha) == pytest.approx(4.5e-12, rel=0.01)
    assert np.nanmax(beta) < 1e-16
    assert np.isnan(alpha[:25]).all()


def test_one_recording_with_both_kinds_of_channel_needs_no_trigger():
    eeg, nirs, pairs = sites("shared", 2, nirs_rate=100)
    both = eeg.copy().add_channels([nirs], force_update_info=True)
    both.annotations.append(150, 0, "EDGE boundary")
    assert_on_the_true_clock(derived(both, None, pairs), nirs)


def test_the_alignment_is_logged_and_a_stated_drift_is_followed():
    eeg, nirs, pairs = marked()
    other = late(nirs, ONSETS, 17.3, 0.004)
    with mne.utils.catch_logging() as log:
        derived(eeg, other, pairs, verbose=True)
    assert "by 12 triggers: the offset of the fNIRS is 17.3" in log.getvalue()
    clock = gp.Clock(offset=17.3, drift=0.004)
    assert_on_the_true_clock(derived(eeg, other.set_annotations(None), pairs, align=[clock]), nirs)
