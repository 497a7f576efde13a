"""Stim channels, the names of events, and the conditions that they select."""

import mne
import numpy as np
import pytest
from helpers import ALPHA, raw_of, sites

import mne_gpccm as gp
from mne_gpccm.signals.timing.events import join_edges, read_events

ONSETS = np.array([20, 61, 99, 143, 181, 228, 266, 311.0])


def stim(codes, idle=0, length=0.05):
    line = np.full((1, 40_000), float(idle))
    for onset, code in zip(ONSETS, np.resize(codes, len(ONSETS))):
        line[0, round(onset * 100) : round((onset + length) * 100)] = code
    return raw_of(line, ["STI"], 100, "stim")


def signals_of(first, second, durations=15):
    eeg, nirs, pairs = sites("none", 1)
    for raw, names in ((eeg, first), (nirs, second)):
        raw.set_annotations(mne.Annotations(ONSETS, durations, np.resize(names, len(ONSETS))))
    return gp.neurovascular_signals(eeg, nirs, pairs=pairs, bands=ALPHA)


def selected_onsets(signals, condition):
    series = signals.select(condition)
    return list(ONSETS[np.isin(ONSETS + 5, series.times[series.selected])])


@pytest.mark.parametrize(
    ("codes", "idle"),
    [([1, 2], 0), ([65281, 65282], 65280), ([-3, -7], 0), ([16777217, 16777218], 0), ([9], 8)],
)
def test_stim_channels_are_read_as_mne_reads_them(codes, idle):
    raw = stim(codes, idle)
    expected, events = mne.find_events(raw, verbose="error"), read_events(raw)
    np.testing.assert_allclose(events.onsets, expected[:, 0] / 100)
    assert list(events.names) == [str(code) for code in expected[:, 2]]
    assert not events.durations.any()


def test_a_pulse_below_the_idle_level_is_timed_at_its_start():
    events = read_events(stim([254, 253], 255))
    np.testing.assert_allclose(events.onsets, ONSETS)
    assert list(events.names[:2]) == ["254", "253"]


def test_a_noisy_voltage_gives_one_event_a_pulse():
    raw = stim([5])
    raw.apply_function(lambda x: x + np.random.default_rng(0).normal(0, 0.05, x.shape), "all")
    np.testing.assert_allclose(read_events(raw).onsets, ONSETS)


@pytest.mark.parametrize(("idle", "length"), [(0, 15), (8, 15), (0, 36)])
def test_a_line_held_high_gives_the_duration(idle, length):
    eeg, nirs, pairs = sites("none", 1)
    eeg.add_channels([stim([9], idle, length)])
    series = gp.neurovascular_signals(eeg, nirs, pairs=pairs, bands=ALPHA, align=0).select("9")
    assert series.selected.sum() / series.sfreq == len(ONSETS) * length


def test_only_whole_names_mark_a_break():
    names = ["edge_detection", "boundary crossing", "EDGE boundary", "boundary", "New Segment/"]
    raw = stim([0]).set_annotations(mne.Annotations(ONSETS[:5], 0, names))
    assert list(read_events(raw).names) == names[:2]
    assert list(join_edges(raw)) == [0, 9900, 14300, 18100, 40_000]


def test_a_tag_selects_as_it_does_epochs():
    names = ["task/left", "rest", "task/right", "rest"]
    signals = signals_of(names, names)
    assert selected_onsets(signals, "task") == list(ONSETS[::2])
    for condition in ("task/left", "left/task", "left"):
        assert selected_onsets(signals, condition) == list(ONSETS[::4])
    with pytest.raises(ValueError, match="Unknown condition 'rest/left'"):
        signals.select("rest/left")


def test_a_code_that_the_devices_use_differently_never_pools_conditions():
    shifted = signals_of(["1", "2"], ["2", "3"])
    assert selected_onsets(shifted, "1") == list(ONSETS[::2])
    assert selected_onsets(shifted, "3") == list(ONSETS[1::2])
    for signals in (shifted, signals_of(["1", "2"], ["2", "1"])):
        with pytest.raises(ValueError, match=r"'2' is ambiguous.*rename"):
            signals.select("2")
    for codes in ((["1", "2"], ["1"]), (["1"], ["1", "2"])):
        assert selected_onsets(signals_of(*codes), "1") == list(ONSETS[::2])
