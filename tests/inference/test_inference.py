"""Nulls, windows and seeded properties of the direction test."""

import mne
import numpy as np
import pandas as pd
import pytest
from helpers import TESTED, arrows, assert_alike, coupled, many, raw_of, red_noise, table_of
from scipy import stats

import mne_gpccm as gp
from mne_gpccm.inference import nulls
from mne_gpccm.inference.verdicts import q_values


@pytest.mark.parametrize("method", [*TESTED, "gpccm_2021"])
@pytest.mark.parametrize("shape", [(2, 600), (12, 2, 50)])
def test_swapping_flips_the_sign(method, shape):
    data = coupled(3, 600, 0.5).reshape(2, -1, shape[-1]).swapaxes(0, 1).reshape(shape)
    count = 3 if method == "gpccm_2021" else 99
    a, b = table_of(data, ([0, 1], [1, 0]), method=method, n_surrogates=count).to_dict("records")
    mirrored = [-b["direction"], b["reverse"], b["p_reverse"], b["p_value"], b["p_surrogate"]]
    own = [a[key] for key in ("direction", "forward", "p_forward", "p_value", "p_surrogate")]
    assert own == pytest.approx(mirrored, abs=1e-6, nan_ok=True)


@pytest.mark.parametrize("method", TESTED)
@pytest.mark.parametrize("seed", range(2))
def test_gain_offset_and_other_channels_change_nothing(method, seed):
    rng, data = np.random.default_rng(seed), coupled(seed, 600)
    changed = (data + rng.uniform(-50, 50, (2, 1))) * 10 ** rng.uniform(-12, 6, (2, 1))
    options = {"method": method, "n_surrogates": 49}
    others = np.vstack([changed, red_noise(9, 600, 0.99), np.zeros(600)])
    with pytest.warns(RuntimeWarning, match="3 has no signal"):
        table = table_of(others, **options)
    assert_alike(table[:1], table_of(data, **options))
    assert list(table.verdict == "not computed") == list(table.target == "3")


@pytest.mark.parametrize("seed", range(3))
def test_what_lies_in_a_bad_span_changes_nothing(seed):
    data, start = coupled(seed), 100 + 200 * seed
    marks = mne.Annotations(start, 40, "BAD_x")
    clean = table_of(raw_of(data.copy(), ["a", "b"], 1, "misc").set_annotations(marks))
    data[:, start : start + 41] = 1e6
    assert_alike(
        table_of(raw_of(data.copy(), ["a", "b"], 1, "misc").set_annotations(marks)), clean, 0
    )
    data[0, start : start + 41], data[1, start : start + 41] = np.nan, np.inf
    assert_alike(table_of(data, names=["a", "b"]), clean, 0)


@pytest.mark.parametrize("null", ["auto", "phase", "iaaft", "shuffle"])
def test_p_values_are_not_too_small_under_any_null(null):
    table = many(lambda seed: red_noise(seed, (2, 600), 0.9), 60, null=null, n_surrogates=199)
    p = table[["p_value", "q_value", "p_surrogate", "p_forward", "p_reverse"]]
    assert ((p >= 0) & (p <= 1)).all(axis=None)
    assert stats.kstest(table.p_value, "uniform", alternative="greater").pvalue > 0.05
    assert set(table.verdict) == {"none"}


@pytest.mark.parametrize("method", TESTED)
@pytest.mark.parametrize("null", ["phase", "iaaft", "shuffle"])
def test_other_nulls_keep_a_link_and_its_strengths(method, null):
    data, options = coupled(0, 1200, 2), {"method": method, "n_surrogates": 49}
    table, usual = table_of(data, null=null, **options), table_of(data, **options)
    assert_alike(table, usual, 0)
    assert (table.verdict[0], table.p_surrogate[0]) == ("forward", 1 / 50)


def test_rhythms_that_stay_in_step_get_no_verdict():
    waves = np.sin(np.arange(3000) / 3) + red_noise(0, (2, 3000), 0) * [[0.05], [0.6]]
    rosslers = gp.simulation.lorenz_rossler(0, n_realisations=2).data[:, 3]
    for data in (waves, rosslers):
        with pytest.warns(RuntimeWarning, match="nearly periodic"):
            row = table_of(data).iloc[0]
        assert row.verdict == "not tested"
        assert np.isnan(row.p_value)
    assert table_of(gp.simulation.lorenz_rossler().data[0, [3, 0]]).verdict[0] == "forward"


def test_each_null_keeps_what_it_says():
    x, rng = np.exp(red_noise(0, 512) / 2), np.random.default_rng(0)
    phase, iaaft, shuffled = (nulls.DRAWS[k](x, 1, rng)[0] for k in ("phase", "iaaft", "shuffle"))
    np.testing.assert_allclose(np.abs(np.fft.rfft(phase)), np.abs(np.fft.rfft(x)))
    for kept in (iaaft, shuffled):
        np.testing.assert_array_equal(np.sort(kept), np.sort(x))
    memory = [np.corrcoef(z[1:], z[:-1])[0, 1] for z in (x, iaaft, shuffled)]
    assert memory[1:] == pytest.approx([memory[0], 0], abs=0.1)
    assert np.abs(np.corrcoef([x, phase, iaaft, shuffled])[0, 1:]).max() < 0.3


def test_the_kept_null_gives_the_surrogate_p_value():
    con = gp.directed_connectivity(red_noise(0, (3, 1500)), keep_null=True)
    table, null = gp.to_dataframe(con), gp.get_null(con)
    exceeded = np.sum(np.abs(null) >= table.direction.abs().to_numpy()[:, None], axis=1)
    np.testing.assert_allclose(table.p_surrogate, (1 + exceeded) / 1000, atol=0.002)


def test_q_values_skip_nan():
    found = q_values(np.array([0.01, np.nan, 0.04, 0.03]))
    np.testing.assert_allclose(found, [0.03, np.nan, 0.04, 0.04])


@pytest.mark.parametrize("method", TESTED)
def test_windows_follow_a_link_that_turns_round(method):
    data = np.hstack([coupled(0, 1500, 2), coupled(1, 1500, 2)[::-1]])
    table = table_of(data, sfreq=10, window=(150, 150), method=method, n_surrogates=49)
    assert list(table.time) == [75, 225]
    assert list(table.verdict) == ["forward", "reverse"]


def test_a_short_window_is_refused_with_the_length_that_would_do():
    options = {"sfreq": 10, "embedding": (3, 0.2)}
    with pytest.raises(ValueError, match=r"window of 15 s is too short.* 16 s of"):
        table_of(coupled(), window=(15, 15), **options)
    assert table_of(coupled(), window=(16, 16), **options).p_value.notna().all()


@pytest.mark.parametrize("method", TESTED)
def test_threads_change_nothing(method):
    data = red_noise(0, (4, 400))
    one, two = (
        table_of(data, method=method, null="phase", n_surrogates=29, n_jobs=n) for n in (1, 2)
    )
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_integers_and_single_precision_give_the_same():
    counts = np.round(1000 * coupled())
    for kind in (np.int16, np.float32):
        assert_alike(table_of(counts.astype(kind)), table_of(counts), 0)


@pytest.mark.parametrize("rule", ["paper", "mutual_information"])
def test_embedding_rules_serve_the_test(rule):
    table = many(lambda seed: coupled(seed, 6000, 2, 12), 3, embedding=rule)
    assert arrows(table) == (1, 0)
