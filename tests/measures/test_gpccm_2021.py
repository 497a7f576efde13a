"""The published statistic, against scikit-learn and the equations as printed."""

import numpy as np
import pytest
from helpers import coupled, table_of
from scipy import optimize, stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

from mne_gpccm.core.frame import delay_states
from mne_gpccm.measures import GPCCM2021, gpccm_evidence
from mne_gpccm.measures.posterior import cost, log_posterior, unpacked

X, Y = delay_states(stats.zscore(coupled(n=82), axis=1), 2, 2).mT


def parameters(n_pseudo):
    return np.r_[np.log([1.3, 0.8, 1.7, 0.2]), Y[:: 80 // 6][:n_pseudo].ravel()]


def kernel(a, b):
    return 1.3 * RBF([0.8, 1.7])(a, b)


def test_dense_process_equals_scikit_learn():
    process = GaussianProcessRegressor(1.3 * RBF([0.8, 1.7]), alpha=0.2, optimizer=None).fit(Y, Y)
    assert -80 * cost(parameters(0), Y)[0] == pytest.approx(process.log_marginal_likelihood_value_)
    mean, covariance = process.predict(X, return_cov=True)
    law = stats.multivariate_normal(cov=covariance[..., 0] + 0.2 * np.eye(80))
    assert log_posterior(X, Y, unpacked(parameters(0), 2)) == pytest.approx(
        law.logpdf((X - mean).T).sum()
    )


def test_sparse_process_equals_the_printed_equations():
    theta = unpacked(parameters(6), 2)
    pseudo = theta.pseudo_inputs

    def nystrom(a, b):  # Eq. 16
        return kernel(a, pseudo) @ np.linalg.inv(kernel(pseudo, pseudo)) @ kernel(pseudo, b)

    def marginal(a):  # Eq. 17
        return nystrom(a, a) + np.diag(np.diag(kernel(a, a) - nystrom(a, a)) + 0.2)

    evidence = stats.multivariate_normal(cov=marginal(Y)).logpdf(Y.T).sum()
    assert -80 * cost(parameters(6), Y)[0] == pytest.approx(evidence, rel=1e-3)
    gain = nystrom(X, Y) @ np.linalg.inv(marginal(Y))
    law = stats.multivariate_normal(cov=marginal(X) - gain @ nystrom(Y, X))
    assert log_posterior(X, Y, theta) == pytest.approx(law.logpdf((X - gain @ Y).T).sum(), rel=1e-3)


@pytest.mark.parametrize("n_pseudo", [0, 6])
def test_gradients_equal_finite_differences(n_pseudo):
    numeric = optimize.approx_fprime(parameters(n_pseudo), lambda p: cost(p, Y)[0], 1e-7)
    np.testing.assert_allclose(cost(parameters(n_pseudo), Y)[1], numeric, atol=1e-4)


@pytest.mark.parametrize("n_pseudo", [None, 6])
def test_the_order_of_states_changes_nothing(n_pseudo):
    """So the statistic cannot see which states occurred together."""
    measure, rng = GPCCM2021(n_pseudo, max_iter=15), np.random.default_rng(0)
    x, y = rng.permutation(X), rng.permutation(Y)
    assert log_posterior(x, y, measure.fit(y)) == pytest.approx(
        log_posterior(X, Y, measure.fit(Y)), rel=1e-4
    )


def test_the_result_holds_kappa_and_no_verdict():
    data = coupled(n=300)
    evidence = gpccm_evidence(*data, dim=2, lag=2, n_pseudo=8)
    row = table_of(data, method=GPCCM2021(8), embedding=(2, 2)).iloc[0]
    assert evidence.kappa == pytest.approx(np.tanh((evidence.forward - evidence.reverse) / 298 / 2))
    assert row.direction == pytest.approx(evidence.kappa, abs=0.02)
    assert (row.verdict, row.n_surrogates) == ("not tested", 19)
    assert np.isnan(row.p_value)
    assert np.isnan(table_of(data, method=GPCCM2021(8), n_surrogates=0).p_surrogate[0])
