"""Each of these fails when its safeguard is switched off."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import ALPHA, arrows, coupled, many, red_noise, sites, table_of
from scipy import stats

import mne_gpccm as gp
from mne_gpccm.core.frame import Frame
from mne_gpccm.inference.cross_map.folding import FOLDS, choose_folds
from mne_gpccm.inference.cross_map.scoring import Batch, score_batches
from mne_gpccm.measures import TE


def test_a_shared_source_is_undirected_and_independence_is_nothing():
    assert set(many(lambda seed: coupled(seed, 2000, 2, delay=0), 8).verdict) == {"undirected"}
    assert set(many(lambda seed: red_noise(seed, (2, 2000)), 8).verdict) == {"none"}


@pytest.mark.parametrize(("method", "taken"), [("gpccm", 0.3), ("te", 0.45)])
def test_leverage_widens_each_test_by_its_share(method, taken):
    eeg, nirs, pairs = sites("forward", 4, duration=600, gain=0.6)
    signals = gp.neurovascular_signals(eeg, nirs, pairs=pairs, bands=ALPHA, align="start")
    regressed = replace(signals, series=replace(signals.series, leverage=0.3))
    plain, wide = (
        gp.to_dataframe(gp.neurovascular_connectivity(own, method=method)).p_value.to_numpy()
        for own in (signals, regressed)
    )
    share, degrees = (0.9, 200) if method == "gpccm" else (1, 19)
    best = plain.argmin()
    before, after = stats.t.isf(np.array([plain[best], wide[best]]) * share / 2, degrees)
    assert after / before == pytest.approx(np.sqrt(1 - taken), rel=0.02)


def test_regressed_out_events_leave_the_false_arrows_at_their_level():
    """A third of the data goes into the task's shape; uncorrected, 9% would get an arrow."""
    eeg, nirs, pairs = sites("none", 500, duration=200)
    for raw in (eeg, nirs):
        raw.annotations.append([3, 41, 77, 118, 160], 25, "task")
    alone = gp.Preprocessing(regress_global=False)
    con = gp.neurovascular_connectivity(
        eeg, nirs, pairs=pairs, bands=ALPHA, align="start", preprocessing=alone
    )
    assert sum(arrows(gp.to_dataframe(con))) <= 0.055


@pytest.mark.parametrize("null", ["phase", "iaaft"])
def test_drawn_surrogates_raise_a_p_value_to_their_exceedance_share(null):
    """With few surrogates, the share often lies above the jackknife's p-value."""
    usual, drawn = (
        many(lambda seed: red_noise(seed, (2, 500), 0.9), 100, null=own, n_surrogates=19)
        for own in ("auto", null)
    )
    usual, drawn = (table[drawn.folded == "neither"] for table in (usual, drawn))
    share = (20 * drawn.p_surrogate - 1) / 19
    np.testing.assert_allclose(drawn.p_value, np.maximum(usual.p_value, share), atol=1e-9)
    assert (drawn.p_value > usual.p_value).any()


def test_a_block_is_left_out_of_both_halves_of_a_mirrored_score():
    """The link lies in the first block alone, so only that block's absence may remove it."""
    x, y = np.random.default_rng(0).normal(size=(2, 1004))
    y[3:200] += 3 * x[2:199]
    frame = Frame(3, 1, 1004, np.arange(2, 1002), np.arange(0, 1001, 200), 100, 1, 19)
    ((forward, _),) = score_batches(TE(), [Batch(frame, np.array([[0, 1]]), {0: x, 1: y})], 19, 1)
    whole, first, *others = forward.observed[0]
    assert first < 0.05 * whole < 0.9 * whole < min(others)


def test_kraskovs_jackknife_is_as_wide_as_the_estimate_varies():
    """Without the factor of √2 the ratio is near 0.7."""
    frame = Frame(2, 1, 402, np.arange(1, 401), np.arange(0, 401, 20), 100, 1, 1)
    measure, found = gp.measures.TEKSG(4), []
    for x, y in np.random.default_rng(0).normal(size=(300, 2, 402)):
        scores = measure.score(measure.cause(x, frame), measure.effect(y, frame), frame).observed
        found.append([scores[0], 19 * scores[1:].var()])
    estimates, variances = np.transpose(found)
    assert np.sqrt(variances.mean()) / estimates.std() == pytest.approx(1, abs=0.15)


def slow_fold(x, y, rows, blocks, dim, lag):
    found = []
    for a, b in ((x, y), (np.abs(x), y), (x, np.abs(y))):
        a, b = ((z - z[rows].mean()) / z[rows].std() for z in (a, b))
        lags = range(1 - dim, dim)
        products = [a[rows + max(-k, 0) * lag] * b[rows + max(k, 0) * lag] for k in lags]
        best = np.abs(np.mean(products, axis=1)).argmax()
        t = stats.ttest_1samp(np.add.reduceat(products[best], blocks[:-1]), 0).statistic
        found.append((abs(products[best].mean()), abs(t), lags[best]))
    fold = 1 if found[1][0] > found[2][0] else 2
    r, t, lead = found[fold]
    lead *= 1 if fold == 1 else -1
    misleads = lead == 0 and (r > 0.35 or t > 10)
    return fold if r > 2 * found[0][0] and t > 3 and (lead > 0 or misleads) else 0


def test_the_choice_of_a_fold_equals_a_plain_version():
    rows, blocks, chosen = np.r_[8:300, 320:592], np.linspace(0, 564, 11).astype(int), []
    for seed, (size, delay, step) in enumerate(np.ndindex(4, 3, 2)):
        x, y = red_noise(seed, (2, 600), 0.6)
        x, y = np.array([x, y + size / 3 * np.roll(x**2 - 1, 2 * delay - 2)])[
            :: 1 - 2 * step
        ].copy()
        chosen.append(
            choose_folds({0: x, 1: y}, np.array([[0, 1]]), Frame(3, 2, 600, rows, blocks), 1)[0]
        )
        assert chosen[-1] == slow_fold(x, y, rows, blocks, 3, 2)
    assert set(chosen) == set(range(len(FOLDS)))


def test_a_row_that_was_not_computed_has_no_fold():
    with pytest.warns(RuntimeWarning, match="no signal"):
        table = table_of([*coupled(), np.zeros(1000)])
    assert list(table.folded.isna()) == [False, True, True]
