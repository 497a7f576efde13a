"""Compiled loops against slow, obvious versions."""

import os
import subprocess
import sys

import numpy as np
import pytest

from mne_gpccm.core.grid import filled
from mne_gpccm.core.series import bridged
from mne_gpccm.kernels.batched import diagonal, eliminate
from mne_gpccm.kernels.lagged import lagged_products
from mne_gpccm.kernels.products import jackknife_products, own_products
from mne_gpccm.measures.basis import _farthest_points
from mne_gpccm.signals.eeg.coefficients import Coefficients
from mne_gpccm.signals.eeg.rhythms import typical_spectra


@pytest.mark.parametrize("seed", range(3))
def test_lagged_products_equal_a_design_matrix(seed):
    rng = np.random.default_rng(seed)
    inputs, used = rng.normal(size=(2, 57)).astype("f4"), rng.random((2, 50)) < [[0.8], [1]]
    outputs = (rng.normal(size=(2, 50)) * used).astype("f4")
    for x, y, on, among, cross in zip(
        inputs, outputs, used, *lagged_products(inputs, outputs, used, 7)
    ):
        design = np.array([x[j + 1 : j + 51][on] for j in range(7)])
        np.testing.assert_allclose(among, design @ design.T, atol=1e-4)
        np.testing.assert_allclose(cross, design @ y[on], atol=1e-4)


def gappy(seed):
    """Return rows with no gap, few, many and nothing else, some of them at the ends."""
    rng = np.random.default_rng(seed)
    data = rng.normal(size=(8, 40))
    data[rng.random(data.shape) < np.linspace(0, 1, 8)[:, None]] = np.nan
    data[2, 0] = data[3, -1] = np.inf
    return data


@pytest.mark.parametrize("seed", range(5))
def test_bridges_equal_interpolation(seed):
    data, times = gappy(seed), np.arange(40)
    for row, found, good in zip(data, bridged(data), np.isfinite(data)):
        expected = np.interp(times, times[good], row[good]) if good.any() else 0
        np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_gaps_are_filled_alike_wherever_the_circle_starts(seed):
    data = gappy(seed)
    tiled = filled(np.tile(data, 3), 4.0)[:, 40:80]
    np.testing.assert_allclose(filled(data.copy(), 4.0), tiled, atol=1e-12)
    assert np.isfinite(tiled).all()


@pytest.mark.parametrize("size", [1e-13, 1e-5, 1e3])
def test_typical_spectra_equal_a_mean_of_logarithms(size):
    rng = np.random.default_rng(0)
    held = (size * rng.normal(size=(4, 50, 20))).astype("f4")
    filters, pooling = rng.normal(size=(3, 4)).astype("f4"), np.float32([[0, 1, 0], [0.5, 0, 0.5]])
    windows = np.arange(3, 45, 2)
    values = np.tensordot(filters, held.view("c8")[:, windows, 2:9].astype(complex), 1)
    expected = np.exp(np.log(np.tensordot(pooling, np.abs(values) ** 2, 1)).mean(axis=1))
    found = typical_spectra(Coefficients(held, windows), range(2, 9), pooling, filters)
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_jackknife_products_equal_sums_without_each_block():
    first, second = np.random.default_rng(0).normal(size=(2, 2, 3, 40)).astype("f4")
    blocks = np.array([0, 7, 22, 40])
    kept = [np.ones(40), *(np.digitize(np.arange(40), blocks) != k for k in (1, 2, 3))]
    ours = jackknife_products(first, second, np.array([[1, 0]]), blocks)[0]
    np.testing.assert_allclose(
        ours, np.einsum("an,bn,kn->abk", first[1], second[0], kept), atol=1e-5
    )
    slow = np.einsum("san,sbn,kn->sabk", first, first, kept)
    np.testing.assert_allclose(own_products(first, blocks), slow, atol=1e-5)


def test_pivots_are_the_squares_of_choleskys_diagonal():
    rows = np.random.default_rng(0).normal(size=(2, 9, 5, 20))
    products = rows @ rows.mT
    batch = np.moveaxis(products, 1, -1).astype("f4", order="C")
    eliminate(batch, 5)
    slow = np.diagonal(np.linalg.cholesky(products), axis1=2, axis2=3) ** 2
    np.testing.assert_allclose(diagonal(batch), slow.mT, rtol=1e-5)


def test_inducing_states_are_the_farthest_points():
    states = np.random.default_rng(0).normal(size=(3, 80))
    features, picks = (
        np.vstack([np.zeros((6, 80)), states])[None].astype("f4"),
        np.zeros((1, 6), int),
    )
    _farthest_points(features, picks, np.full((1, 80), 2**31 - 1, np.int32))
    squares, slow = np.sum((states[:, None] - states[..., None]) ** 2, axis=0), [0]
    while len(slow) < 6:
        slow.append(squares[slow].min(axis=0).argmax())
    assert picks[0].tolist() == slow
    np.testing.assert_allclose(features[0, :6], -squares[slow] / 6, atol=1e-5)


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    """Only the folder that the user names is tried, and that one lies under a file."""
    (tmp_path / "file").touch()
    variables = {
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    script = """
import numba, pytest
from mne_gpccm.simulation import logistic_maps, systems
with pytest.raises(RuntimeError, match="no locator"):
    numba.njit(systems._logistic.py_func, cache=True)
assert logistic_maps(n_times=10).data.all()
"""
    assert (
        subprocess.run([sys.executable, "-c", script], env=os.environ | variables).returncode == 0
    )
