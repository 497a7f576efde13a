"""The eigenvectors of a sparse Gaussian process's kernel over a series' states."""

import numpy as np

from ..core.jit import kernel
from ..core.typing import Array

STATES_AT_ONCE = 2**14  # bounds the copy in double precision to some MB a series


def kernel_basis(states: Array, n_inducing: int) -> tuple[Array, Array]:
    """Diagonalise a sparse squared-exponential plus linear kernel over white states.

    Parameters
    ----------
    states : ndarray, shape (n_series, dim, n_states)
        The states.
    n_inducing : int
        How many of them carry the squared-exponential kernel.

    Returns
    -------
    vectors : ndarray, shape (n_series, n_vectors, n_states)
        Orthonormal eigenvectors of the centred kernel, strongest first; zeros where it has
        fewer.
    variances : ndarray, shape (n_series, n_vectors)
        Their eigenvalues per state.
    """
    n_series, dim, n_states = states.shape
    features = np.zeros((n_series, n_inducing + dim, n_states), np.float32)
    features[:, n_inducing:] = states
    inducing = np.zeros((n_series, n_inducing), np.int64)
    _farthest_points(features, inducing, np.full((n_series, n_states), 2**31 - 1, np.int32))
    bumps = np.exp(features[:, :n_inducing], out=features[:, :n_inducing])
    # Nyström's approximation K_nm K_mm⁻¹ K_mn, with the linear kernel beside it
    among = np.tile(np.diag(np.repeat([1e-5, dim], [n_inducing, dim])), (n_series, 1, 1))
    among[:, :-dim, :-dim] += np.take_along_axis(bumps, inducing[:, None], axis=2)
    root = np.linalg.inv(np.linalg.cholesky(among))
    features -= features.mean(axis=2, keepdims=True)
    parts = [features[..., k : k + STATES_AT_ONCE] for k in range(0, n_states, STATES_AT_ONCE)]
    products = sum(part @ part.mT for part in (part.astype(float) for part in parts))
    values, vectors = np.linalg.eigh(root @ products @ root.mT)
    present = values > 1e-6 * values[:, -1:]
    rotation = (vectors / np.sqrt(np.where(present, values, np.inf))[:, None]).mT[:, ::-1] @ root
    for part in parts:
        part[:] = rotation.astype(np.float32) @ part
    return features, (values * present)[:, ::-1] / n_states


@kernel
def _farthest_points(features: Array, inducing: Array, nearest: Array) -> None:
    """Pick inducing states from the last rows, and fill the first with the log kernel to them."""
    n_series, n_features, n = features.shape
    n_inducing = inducing.shape[1]
    scale = np.float32(0.5 / (n_features - n_inducing))
    for s in range(n_series):
        pick, least = 0, nearest[s]
        for k in range(n_inducing):
            inducing[s, k], row = pick, features[s, k]
            for d in range(n_inducing, n_features):
                centre, coordinate = features[s, d, pick], features[s, d]
                for i in range(n):
                    row[i] += (coordinate[i] - centre) * (coordinate[i] - centre)
            # Positive floats sort as their bits do, and integers' maxima vectorise.
            farthest = np.int64(0)
            for i in range(n):
                least[i] = min(least[i], np.float32(row[i]).view(np.int32))
                farthest = max(farthest, np.int64(least[i]) << 32 | i)
            pick = int(farthest) & 0xFFFFFFFF
            for i in range(n):
                row[i] *= -scale
