"""When a link is on."""

import numpy as np
import pytest
from helpers import ALPHA, coupled, raw_of, sites
from scipy import special

import mne_gpccm as gp
from mne_gpccm.moments.switching import _forward_backward, paper_rule, paper_switch
from mne_gpccm.simulation import phase_oscillators

ACTIVE = np.arange(6000) // 750 % 2 == 0
PHASES = phase_oscillators(0.2, active=ACTIVE).data[0]


def moments(data, *indices, **options):
    return gp.interaction_moments(data, *indices, **options).get_data()


@pytest.mark.parametrize("options", [{}, {"rule": "paper"}, {"model": "svr"}])
def test_a_switching_link_is_followed(options):
    forward, reverse = moments(PHASES, ([0, 1], [1, 0]), signal="phase", **options)
    assert np.mean((forward > 0.5) == ACTIVE) > 0.85
    assert not np.any(reverse > 0.5)


def test_wrapping_changes_nothing():
    wrapped = np.angle(np.exp(1j * PHASES))
    np.testing.assert_allclose(
        moments(wrapped, signal="phase"), moments(PHASES, signal="phase"), atol=1e-4
    )


def test_nothing_is_marked_without_a_directed_link():
    assert not np.any(moments(phase_oscillators(0).data[0], signal="phase") > 0.5)
    assert not np.any(moments(coupled(0, 3000, delay=0), ([0, 1], [1, 0])) > 0.5)


def test_phases_come_from_a_band_of_a_raw():
    phases = phase_oscillators(n_times=20_000).data[0]
    raw = raw_of(np.cos(phases), ["a", "b"], 140, "eeg")
    forward, reverse = moments(raw, (["a", "b"], ["b", "a"]), signal="phase", band=(6, 14)) > 0.5
    assert forward.mean() > 0.8 > 0.05 > reverse.mean()


def test_derived_signals_and_their_raw_serve():
    eeg, nirs, pairs = sites("forward", 1, gain=3, duration=900)
    signals = gp.neurovascular_signals(eeg, nirs, pairs=pairs, bands=ALPHA, align="start")
    assert np.mean(moments(signals) > 0.5) > 0.8
    assert np.mean(moments(signals.to_raw()) > 0.5) > 0.8


@pytest.mark.parametrize("date", [None, 1e9])
def test_annotations_cover_the_marked_samples(date):
    raw = raw_of(PHASES, ["a", "b"], 10, "misc").set_meas_date(date).crop(30)
    con = gp.interaction_moments(raw, signal="phase")
    marks = raw.copy().set_annotations(gp.to_annotations(con)).annotations
    onsets = marks.onset - raw.first_time
    edges = np.c_[onsets, onsets + marks.duration].ravel()
    np.testing.assert_array_equal(edges.searchsorted(raw.times + 0.05) % 2, con.get_data()[0] > 0.5)
    assert set(marks.description) == {"a → b"}
    joined = raw.copy().set_annotations(raw.annotations + gp.to_annotations(con, raw))
    np.testing.assert_allclose(joined.annotations.onset, marks.onset)


def test_gaps_are_nan():
    data = PHASES.copy()
    data[0, 700:720] = np.nan
    np.testing.assert_array_equal(np.isnan(moments(data, signal="phase")[0]), np.isnan(data[0]))


def test_the_smoother_equals_a_sum_over_all_paths():
    ratios, rate = np.random.default_rng(0).lognormal(size=10), 0.2
    paths = (np.arange(1024)[:, None] >> np.arange(10)) & 1
    logs = paths @ np.log(ratios) + np.log(np.where(np.diff(paths), rate, 1 - rate)).sum(axis=1)
    on, bits = _forward_backward(ratios, np.array([rate]), 1, 0.0)
    np.testing.assert_allclose(on, special.softmax(logs) @ paths, atol=1e-5)
    assert bits == pytest.approx(special.logsumexp(logs) / np.log(2) - 1, abs=1e-4)


def test_the_papers_rules_equal_loops():
    saved = np.random.default_rng(0).normal(size=600) + (np.arange(600) // 150 % 2 - 0.5)
    chosen, k = paper_switch(saved)
    assert list(chosen) == [saved[max(t - k, 0) : t].sum() > 0 for t in range(600)]
    around = [saved[max(t - k, 0) : t + k + 1].mean() > saved.mean() for t in range(600)]
    assert list(paper_rule(saved, k)) == around


def test_the_smoother_over_several_chunks_equals_plain_matrices():
    ratios, rates = np.random.default_rng(1).lognormal(size=700), np.array([0.02, 0.3])
    flows, size, change = np.tile(rates, 6), 12, 1e-3
    ring = np.diag(1 - flows) + np.roll(np.diag(flows), 2, axis=1)
    moves = (1 - change) * ring + change / size
    seen = np.where(np.arange(size) < 6, 1, ratios[:, None])
    before, after, bits = [np.full(size, 1 / size)], [np.ones(size)], 0
    for early, late in zip(seen, seen[::-1]):
        bits += np.log2(before[-1] @ early)
        before.append(before[-1] * early @ moves / (before[-1] @ early))
        after.append(moves @ (after[-1] * late) / (after[-1] @ late))
    posterior = np.array(before[:-1]) * seen * after[-2::-1]
    on, ours = _forward_backward(ratios, rates, 3, change)
    np.testing.assert_allclose(on, posterior[:, 6:].sum(axis=1) / posterior.sum(axis=1), atol=1e-4)
    assert ours == pytest.approx(bits, abs=0.01)
