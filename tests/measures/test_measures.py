"""Each tested measure against a slow, obvious version."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from helpers import TESTED, arrows, coupled, many, red_noise, table_of
from scipy import special, stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct
from sklearn.linear_model import Ridge

from mne_gpccm.core.algebra import whitened
from mne_gpccm.core.frame import Frame
from mne_gpccm.core.series import Series
from mne_gpccm.inference.cross_map.layout import Demand, lay_out
from mne_gpccm.inference.nulls import with_null
from mne_gpccm.kernels.coding import OWN_PRECISION, SOURCE_PRECISION, nested_lengths
from mne_gpccm.measures import AIT, CCM, GPCCM, TE, TEKSG, Measure, TEBinned, ccm, ccm_null
from mne_gpccm.measures.base import Scores, left_out
from mne_gpccm.measures.basis import kernel_basis
from mne_gpccm.measures.gpccm import SIGNAL_TO_NOISE
from mne_gpccm.measures.te_ksg import _levels

N, DIM, LAG = 480, 3, 2


def frame_for(case):
    edges = np.arange(0, N + 1, 40 if case == "epochs" else N)
    every = np.ones(N, bool)
    series = Series(np.zeros((0, N)), [], 1.0, np.arange(N), edges, edges, every, case == "epochs")
    good = every.copy()
    if case == "gaps":
        good[[100, 101, 300]] = False
    layout = lay_out(series, good, DIM, LAG, Demand(20, True, 80, 60))
    return with_null(
        layout, "phase" if case == "phase" else "auto", 19 if case == "few" else 999, 0
    )


def slow_gpccm(past, y, frame):
    (vectors,), (variances,) = kernel_basis(whitened(frame.future(y))[None], 64)
    n = past.shape[1]
    total, cross = past @ past.T / n + 1e-3 * np.eye(DIM), past @ vectors.T / np.sqrt(n)
    gains = []
    for prior in SIGNAL_TO_NOISE[:, None] * variances * n / LAG:
        left = np.linalg.det(total - cross * (prior / (1 + prior)) @ cross.T)
        gains.append(np.log(np.linalg.det(total) / left) - DIM * LAG / n * np.log1p(prior).sum())
    return max(gains) / 2


def slow_te(past, y, frame):
    own = frame.past(y) - frame.past(y).mean(axis=1, keepdims=True)
    errors = [np.linalg.lstsq(x.T, own[0])[1][0] for x in (own[1:], np.r_[own[1:], past[1:]])]
    return np.log(errors[0] / errors[1]) / 2


def slow_ccm(past, y, frame):
    states = whitened(frame.future(y)).T  # at a lag of 2, every state is estimated
    distances = np.linalg.norm(states[:, None] - states, axis=2)
    distances[np.abs(frame.rows[:, None] - frame.rows) <= DIM * LAG] = np.inf
    near = distances.argsort(axis=1)[:, : DIM + 1]
    gaps = np.take_along_axis(distances, near, 1)
    weights = np.exp(-gaps / gaps[:, :1])
    truth = whitened(past)
    estimate = np.sum(truth[:, near] * weights, axis=2) / weights.sum(axis=1)
    return np.corrcoef(truth.ravel(), estimate.ravel())[0, 1]


def slow_binned(past, y, frame):
    def entropy(*columns):
        return stats.entropy(np.unique(np.array(columns), axis=1, return_counts=True)[1])

    now, before = np.digitize(frame.past(y)[:2], quartiles(y[frame.rows]))
    causes = np.digitize(past[1:], quartiles(DATA[0][frame.rows]))
    known = np.mean([entropy(now, before, x) - entropy(before, x) for x in causes])
    return entropy(now, before) - entropy(before) - known


def slow_ksg(past, y, frame):
    return ksg_terms(past, y, frame).mean()


def ksg_terms(past, y, frame):
    levels = _levels(np.vstack([frame.past(y)[:2], [2, 1] @ past[1:]])).astype(float)
    now, own, source = np.abs(levels[:, None] - levels[..., None])
    own[np.abs(frame.rows[:, None] - frame.rows) <= 2 * LAG] = np.inf
    spaces = [own, np.maximum(own, now), np.maximum(own, source)]
    radius = np.sort(np.maximum(*spaces[1:]), axis=1)[:, 15:16]
    a, b, c = (special.digamma(np.sum(space < radius, axis=1) + 1) for space in spaces)
    return special.digamma(16) + a - b - c


def slow_ait(past, y, frame):
    own = frame.past(y)
    n = own.shape[1]
    rows = np.vstack([np.ones(n), own[1:], (own[1:] ** 2 - 1) / 2])
    rows = np.vstack([rows, past[1:], (past[1:] ** 2 - 1) / 2, own[0]]).T.copy()
    precisions = np.repeat([OWN_PRECISION, SOURCE_PRECISION], 5)
    bits = nested_lengths(rows, precisions, np.array([5, 7, 9]), np.ones(n, bool)).cumsum(axis=1)
    saved = np.logaddexp2(*bits[0] - bits[1:])
    return (saved[-1] - saved[149]) / (n - 150)


def quartiles(x):
    return np.sort(x)[np.arange(1, 4) * len(x) // 4]


DATA = stats.zscore(coupled(1, N), axis=1)
SLOW = {GPCCM: slow_gpccm, TE: slow_te, CCM: slow_ccm, TEBinned: slow_binned}
SLOW |= {TEKSG: slow_ksg, AIT: slow_ait}


@pytest.mark.parametrize("case", ["shifts", "few", "gaps", "epochs", "phase"])
@pytest.mark.parametrize("kind", SLOW)
def test_scores_equal_a_loop_over_surrogates(kind, case, monkeypatch):
    monkeypatch.setattr(ccm, "by_diagonals", lambda _: False)  # those are held to this, below
    frame, measure, (x, y) = frame_for(case), kind(), DATA
    scores = measure.score(measure.cause(x, frame), measure.effect(y, frame), frame)
    pasts = frame.past(frame.moving(frame.versions(x)))
    surrogate = [(past, shift) for past in pasts for shift in frame.shifts]
    if kind in (CCM, TEKSG):  # these order their surrogates by shift first
        surrogate = [(past, shift) for shift in frame.shifts for past in pasts]
    assert len(scores.surrogate) == len(surrogate)
    assert scores.observed[0] == pytest.approx(SLOW[kind](frame.past(x), y, frame), abs=1e-3)
    far = [k for k, (_, shift) in enumerate(surrogate) if 24 <= shift <= len(frame.rows) - 24]
    # Near shifts of a linked pair need ratios that GPCCM's surrogates leave out.
    for k in (far[0], far[7], far[-1], *([] if kind is GPCCM else [0, len(surrogate) // 2, -1])):
        slow = SLOW[kind](np.roll(*surrogate[k], axis=1), y, frame)
        assert scores.surrogate[k] == pytest.approx(slow, abs=1e-3)


@pytest.mark.parametrize(("n", "dim", "k"), [(200, 2, 3), (201, 5, 6), (150, 7, 9)])
def test_sums_by_diagonals_equal_a_weight_matrix(n, dim, k):
    rng, queries = np.random.default_rng(n), np.arange(0, n, 2)
    states = rng.normal(size=(dim, n)).astype("f4")
    frame = Frame(dim, 4, n, np.arange(n), np.array([0, n]), start=n - 55, count=111)
    table = frame.surrogate_table(states[None])[0]
    indices, weights = rng.integers(n, size=(len(queries), k)), rng.random((len(queries), k), "f4")
    links = ccm_null.diagonals(indices, weights, 2, n)
    agreement, covariance = ccm_null.diagonal_sums(table, [links, links], frame.count)
    shifted = np.array([np.roll(states, shift, axis=1) for shift in range(n)])
    estimates = np.sum(shifted[..., indices] * weights, axis=-1)
    expected = np.sum(estimates * shifted[..., queries], axis=(1, 2))[frame.shifts]
    np.testing.assert_allclose(agreement, [expected] * 2, atol=2e-3)
    assert links.overlap @ covariance == pytest.approx(np.sum(estimates**2) / n, rel=1e-4)


@pytest.mark.parametrize("case", ["shifts", "gaps"])
@pytest.mark.parametrize("strength", [0, 1, 10])
def test_ccms_null_by_diagonals_is_close_to_the_exact_one(case, strength, monkeypatch):
    frame, measure, (x, noise) = frame_for(case), CCM(), stats.zscore(red_noise(4, (2, N)), axis=1)
    y = stats.zscore(strength * np.roll(x, 4) + noise)

    def null():
        return measure.score(measure.cause(x, frame), measure.effect(y, frame), frame).surrogate

    assert ccm.by_diagonals(frame)
    quick = null()
    monkeypatch.setattr(ccm, "by_diagonals", lambda _: False)
    exact, far = null(), slice(24, -24)
    assert np.std((quick - exact)[far]) < 0.05 * exact[far].std()
    assert quick[far].std() == pytest.approx(exact[far].std(), rel=0.02)
    np.testing.assert_allclose(quick, exact, atol=0.05)


def test_the_leading_vectors_give_the_null_of_an_unlinked_pair():
    frame, measure, (x, y) = (
        frame_for("shifts"),
        GPCCM(),
        stats.zscore(red_noise(2, (2, N), 0.5), axis=1),
    )
    surrogate = measure.score(measure.cause(x, frame), measure.effect(y, frame), frame).surrogate
    slow = [
        slow_gpccm(np.roll(frame.past(x), shift, axis=1), y, frame) for shift in frame.shifts[::9]
    ]
    errors = np.abs(surrogate[::9] - slow) / np.std(slow)
    assert np.median(errors) < 0.05
    assert errors.max() < 0.2


def test_sparse_evidence_equals_a_dense_scikit_learn_process():
    frame, (x, y) = frame_for("shifts"), DATA
    states, target = whitened(frame.future(y)), x[frame.rows] - x[frame.rows].mean()
    (vectors,), (variances,) = kernel_basis(states[None], 200)
    dense = (RBF(np.sqrt(DIM)) + DotProduct(0) * (1 / DIM))(states.T)
    dense = dense - dense.mean(axis=0) - dense.mean(axis=1)[:, None] + dense.mean()
    values, axes = np.linalg.eigh(dense)
    process = GaussianProcessRegressor(DotProduct(0, "fixed"), alpha=1, optimizer=None)
    process.fit(axes * np.sqrt(values.clip(0)), target)
    prior = variances * len(target)
    explained = np.sum((vectors @ target) ** 2 * prior / (1 + prior))
    ours = stats.norm.logpdf(target).sum() + (explained - np.log1p(prior).sum()) / 2
    assert ours == pytest.approx(process.log_marginal_likelihood_value_, abs=0.1)
    assert abs(ours - stats.norm.logpdf(target).sum()) > 5


def test_jackknife_equals_refitting_without_each_block():
    frame, measure, (x, y) = frame_for("gaps"), TE(), DATA
    observed = measure.score(measure.cause(x, frame), measure.effect(y, frame), frame).observed
    own, past = frame.past(y) - frame.past(y).mean(axis=1, keepdims=True), frame.past(x)[1:]
    for k in (1, 9, 20):
        rows = np.delete(np.r_[own, past], slice(*frame.blocks[k - 1 : k + 1]), axis=1)
        errors = [np.linalg.lstsq(rows[1:end].T, rows[0])[1][0] for end in (DIM, None)]
        assert observed[k] == pytest.approx(np.log(errors[0] / errors[1]) / 2, abs=1e-4)


@pytest.mark.parametrize("method", TESTED)
def test_every_method_finds_a_link_and_none_in_a_shared_source(method):
    options = {"method": method, "n_surrogates": 99}
    assert arrows(many(lambda s: coupled(s, 2000, 1.5), 3, **options)) == (1, 0)
    assert sum(arrows(many(lambda s: coupled(s, delay=0), 20, **options))) <= 0.15


def test_a_u_shaped_link_is_found_and_not_reversed_at_zero_lag():
    def squared(seed, delay):
        x, noise = red_noise(seed, (2, 2000))
        return [x, noise + np.roll(x**2, delay)]

    delayed = many(lambda seed: squared(seed, 4), 10)
    assert set(delayed.verdict) == {"forward"}
    assert set(delayed.folded) == {"seed"}
    assert arrows(many(lambda seed: squared(seed, 0), 10))[1] == 0


def test_any_regressor_serves_ait():
    table = table_of(coupled(0, 800, 2), method=AIT(Ridge()), n_surrogates=19)
    assert table.verdict[0] == "forward"
    assert table.forward[0] == pytest.approx(
        table_of(coupled(0, 800, 2), method="ait").forward[0], rel=0.3
    )


def test_a_new_measure_gets_nulls_and_verdicts_for_nothing():
    @dataclass(frozen=True)
    class Lagged(Measure):
        label = reference = "lagged covariance"

        def cause(self, x, frame):
            return frame.past(frame.versions(x))[:, 1]

        def effect(self, x, frame):
            return x[frame.rows]

        def score(self, cause, effect, frame):
            surrogate = [np.roll(v, s) @ effect for v in frame.moving(cause) for s in frame.shifts]
            return Scores(
                left_out(cause[0] * effect, frame.blocks), np.divide(surrogate, len(effect))
            )

    assert table_of(coupled(), method=Lagged(), null="iaaft").verdict[0] == "forward"


def without_block(frame, k):
    return replace(frame, rows=np.delete(frame.rows, slice(*frame.blocks[k - 1 : k + 1])))


def scores_of(measure, frame):
    return measure.score(measure.cause(DATA[0], frame), measure.effect(DATA[1], frame), frame)


@pytest.mark.parametrize("k", [1, 9, 20])
def test_the_default_jackknife_equals_the_evidence_without_a_block(k):
    """The basis and the best ratio stay those of all rows."""
    frame, (x, y) = frame_for("gaps"), DATA
    (vectors,), (variances,) = kernel_basis(whitened(frame.future(y))[None], 64)
    n = len(frame.rows)
    past, every = frame.past(x) / np.sqrt(n), np.arange(n)

    def gain(ratio, rows):
        kernel = vectors[:, rows].T * (ratio * variances * n / LAG) @ vectors[:, rows]
        covariance, own, ridge = np.eye(len(rows)) + kernel, past[:, rows], 1e-3 * np.eye(DIM)
        before, after, occam = (
            np.linalg.slogdet(matrix)[1]
            for matrix in (
                own @ own.T + ridge,
                own @ np.linalg.solve(covariance, own.T) + ridge,
                covariance,
            )
        )
        return (before - after - DIM * LAG / n * occam) / 2

    best = max(SIGNAL_TO_NOISE, key=lambda ratio: gain(ratio, every))
    observed = scores_of(GPCCM(), frame).observed
    slow = gain(best, np.delete(every, slice(*frame.blocks[k - 1 : k + 1])))
    assert observed[k] == pytest.approx(slow, abs=3e-4)
    assert abs(observed[k] - observed[0]) > 1e-3


@pytest.mark.parametrize("k", [1, 9, 20])
def test_the_binned_jackknife_equals_counting_without_a_block(k):
    frame, (x, y) = frame_for("gaps"), DATA
    rest = without_block(frame, k)
    now, before = np.digitize(rest.past(y)[:2], quartiles(y[frame.rows]))
    causes = np.digitize(rest.past(x)[1:], quartiles(x[frame.rows]))

    def entropy(*columns):
        return stats.entropy(np.unique(np.array(columns), axis=1, return_counts=True)[1])

    known = np.mean([entropy(now, before, own) - entropy(before, own) for own in causes])
    slow = entropy(now, before) - entropy(before) - known
    assert scores_of(TEBinned(), frame).observed[k] == pytest.approx(slow, abs=1e-6)


@pytest.mark.parametrize("k", [9, 20])
def test_the_jackknife_of_ait_equals_coding_without_a_block(k):
    frame, (x, y) = frame_for("gaps"), DATA
    rest = without_block(frame, k)
    slow = slow_ait(rest.past(x), y, rest)
    assert scores_of(AIT(), frame).observed[k] == pytest.approx(slow, abs=1e-4)


def test_kraskovs_jackknife_drops_a_blocks_own_terms():
    frame, (x, y) = frame_for("gaps"), DATA
    terms = ksg_terms(frame.past(x), y, frame)
    rest = np.delete(terms, slice(*frame.blocks[8:10])).mean()
    slow = terms.mean() + np.sqrt(2) * (rest - terms.mean())
    assert scores_of(TEKSG(), frame).observed[9] == pytest.approx(slow, abs=1e-4)


@pytest.mark.parametrize("lag", [2, 4, 7])
def test_ccm_with_a_stride_and_its_jackknife_equal_a_weight_matrix(lag):
    rows, (x, y) = np.arange(2 * lag, N - 2 * lag), DATA
    frame = Frame(DIM, lag, N, rows, np.linspace(0, len(rows), 7).astype(int), 60, 5, 19)
    states, truth = whitened(frame.future(y)).T, whitened(frame.past(x))
    distances = np.linalg.norm(states[:, None] - states, axis=2)
    distances[np.abs(rows[:, None] - rows) <= DIM * lag] = np.inf
    ordered, estimated = np.sort(distances), np.arange(0, len(rows), lag // 2)
    weights = np.exp(-distances / ordered[:, :1]) * (distances <= ordered[:, DIM : DIM + 1])
    weights = (weights / weights.sum(axis=1, keepdims=True))[estimated]

    def skill(states, kept, power):
        agreement = np.sum(states[:, estimated] * (states @ kept.T)) * weights.sum() / kept.sum()
        return agreement / np.sqrt(np.sum((states @ weights.T) ** 2) * power)

    scores, power = scores_of(CCM(), frame), np.sum(truth[:, estimated] ** 2)
    outside = np.digitize(np.arange(len(rows)), frame.blocks) != 3
    assert scores.observed[0] == pytest.approx(skill(truth, weights, power), abs=1e-4)
    kept = weights * outside * outside[estimated, None]
    assert scores.observed[3] == pytest.approx(skill(truth, kept, power), abs=1e-4)
    power = np.sum(truth**2) * len(estimated) / len(rows)
    shifted = np.roll(truth, frame.shifts[7], axis=1)
    assert scores.surrogate[7] == pytest.approx(skill(shifted, weights, power), abs=1e-4)
