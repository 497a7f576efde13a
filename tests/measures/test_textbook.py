"""The textbook functions, against published values and closed forms."""

import numpy as np
import pytest
from helpers import coupled, red_noise
from scipy import stats
from sklearn.neighbors import NearestNeighbors

from mne_gpccm import measures, simulation
from mne_gpccm.kernels.coding import nested_lengths
from mne_gpccm.kernels.neighbours import nearest

# From pyEDM 2.5.7's Simplex: (quantised, E, -tau, Tp, exclusionRadius, rho)
PYEDM = [
    (False, 2, 1, 0, 0, 0.2451952),
    (False, 4, 3, 0, 10, 0.1428289),
    (False, 3, 2, -3, 0, 0.6228614),
    (False, 3, 1, 2, 5, 0.1112368),
    (True, 2, 1, 0, 0, 0.2372741),
    (True, 4, 3, 0, 10, 0.1416613),
    (True, 3, 1, 2, 5, 0.0993875),
]
# As asserted in the tests of JIDT (Lizier 2014): (file, history, Theiler window, values)
JIDT = [
    ("2coupledRandomCols-1", 1, 0, {(0, 1): 0.3058006, (1, 0): -0.0029744}),
    ("2coupledRandomCols-1", 1, 10, {(0, 1): 0.2930714, (1, 0): -0.0387031}),
    ("2coupledRandomCols-1", 1, 20, {(0, 1): 0.2995997, (1, 0): -0.0381608}),
    ("4ColsPairedOneStepNoisyDependence-1", 2, 0, {(0, 2): 0.1400645, (2, 0): -0.0181459}),
    ("4ColsPairedOneStepNoisyDependence-1", 2, 0, {(1, 3): 0.1639186, (3, 1): 0.0036976}),
]


@pytest.mark.parametrize(("quantised", "dim", "lag", "horizon", "theiler", "rho"), PYEDM)
@pytest.mark.parametrize("scale", [1, 1e-9])
def test_cross_map_equals_pyedm(quantised, dim, lag, horizon, theiler, rho, scale):
    data = scale * (np.round(2 * coupled(n=500)) if quantised else coupled(n=500))
    skill = measures.cross_map(*data, dim=dim, lag=lag, horizon=horizon, theiler=theiler)
    assert skill == pytest.approx(rho, abs=1e-4)


@pytest.mark.parametrize(("name", "history", "theiler", "values"), JIDT)
@pytest.mark.parametrize("scale", [1, 1e-12])
def test_transfer_entropy_equals_jidt(data_dir, name, history, theiler, values, scale):
    data = scale * np.loadtxt(data_dir / "jidt_te_reference_synthetic" / f"{name}.txt").T
    for pair, value in values.items():
        ours = measures.transfer_entropy(*data[list(pair)], history=history, theiler=theiler)
        assert ours == pytest.approx(value, abs=1e-5)


@pytest.mark.parametrize("estimator", ["ksg", "gaussian"])
@pytest.mark.parametrize("step", [1e-12, 0.2])
def test_transfer_entropy_of_a_gaussian_channel(estimator, step):
    x, noise = np.random.default_rng(0).normal(size=(2, 8000))
    x, y = np.round(np.array([x, np.roll(x, 1) + noise]) / step)
    both = [measures.transfer_entropy(a, b, estimator=estimator) for a, b in ((x, y), (y, x))]
    assert both == pytest.approx([np.log(2) / 2, 0], abs=0.025)


def test_binned_transfer_entropy_of_a_copy_is_that_of_four_bins():
    x = np.random.default_rng(0).normal(size=8000)
    found = measures.transfer_entropy(x, np.roll(x, 1), estimator="binned")
    assert found == pytest.approx(np.log(4), abs=0.005)


@pytest.mark.parametrize(("n", "dim"), [(20, 1), (33, 3), (700, 6)])
def test_neighbours_equal_scikit_learn(n, dim):
    points = np.random.default_rng(n).normal(size=(dim, n))
    distances, indices = nearest(points, np.arange(n), 4, 0)
    theirs = NearestNeighbors(n_neighbors=4).fit(points.T).kneighbors()
    np.testing.assert_allclose(distances, theirs[0], rtol=1e-6)
    np.testing.assert_array_equal(indices, theirs[1])


def test_an_exclusion_radius_beyond_the_data_is_refused():
    with pytest.raises(ValueError, match="fewer than 4 neighbours"):
        nearest(red_noise(0, (2, 50)), np.arange(50), 4, 2**32)


def test_the_matrix_holds_each_cross_map():
    data = red_noise(0, (3, 300))
    slow = [[measures.cross_map(a, b, dim=3, lag=2) for b in data] for a in data]
    np.testing.assert_allclose(measures.cross_map_matrix(data, dim=3, lag=2), slow, atol=1e-12)


def test_skill_converges_for_the_cause_alone():
    x, y = simulation.logistic_maps(n_times=1000).data[0]
    curves = measures.ccm_convergence(x, y, dim=2, n_draws=5)
    assert curves.forward[-1] == pytest.approx(measures.cross_map(x, y, dim=2))
    assert curves.forward[-1].mean() - curves.forward[0].mean() > 0.4
    assert np.abs(curves.reverse).max() < 0.2


def test_skill_peaks_at_the_delay():
    x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    curves = measures.ccm_lag_profile(x, np.roll(x, 4) + 0.3 * noise, dim=1)
    assert curves.values[curves.forward.argmax()] == -4
    assert curves.values[curves.reverse.argmax()] == 4


@pytest.mark.parametrize(("rule", "lag"), [("paper", 20), ("mutual_information", 10), ("decay", 4)])
def test_embedding_of_a_circle(rule, lag):
    waves = np.sin(2 * np.pi * np.arange(4000) / 40.1) + 0.2 * red_noise(0, (2, 4000), 0)
    assert measures.select_embedding(*waves, rule=rule).lag == pytest.approx(lag, abs=1)


def test_false_neighbours_give_lorenz_three_dimensions():
    x = simulation.lorenz_rossler(0, sfreq=50, n_times=5000).data[0, 0]
    assert measures.select_embedding(x, x, rule="mutual_information").dim == 3


def test_the_information_parts_have_their_closed_forms():
    x, noise = np.random.default_rng(0).normal(size=(2, 6150))
    delayed = measures.information_transfer(x, np.roll(x, 1) + noise)
    instant = measures.information_transfer(x, x + noise)
    for found, parts in ((delayed, [0.5, 0, 0]), (instant, [0, 0, 0.5])):
        rates = np.divide([found.forward, found.reverse, found.simultaneous], 6000)
        assert rates == pytest.approx(parts, abs=0.03)
        assert found.shared / 6000 == pytest.approx(0.5, abs=0.03)
        assert np.isnan(found.local[:, :150]).all()


def test_code_lengths_equal_the_student_predictive():
    rows = np.random.default_rng(0).normal(size=(40, 4))
    x, y, prior = rows[:, :3], rows[:, 3], np.array([0.5, 1, 2])
    bits = nested_lengths(rows, prior, np.array([3]), np.ones(40, bool))[0]
    for n in (1, 10, 40):
        law = stats.multivariate_t(shape=np.eye(n) + x[:n] / prior @ x[:n].T, df=1)
        assert bits[:n].sum() == pytest.approx(-law.logpdf(y[:n]) / np.log(2))


def test_the_lag_profile_holds_each_cross_map():
    x, y = coupled(n=300)
    curves = measures.ccm_lag_profile(x, y, dim=3, lag=2, theiler=3, horizons=[-30, -2, 0, 25])
    slow = [measures.cross_map(x, y, dim=3, lag=2, theiler=3, horizon=h) for h in curves.values]
    np.testing.assert_allclose(curves.forward[:, 0], slow, atol=1e-9)
