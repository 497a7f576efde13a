"""Other tools on the same work. Each function returns their jobs, a setting each."""

from functools import partial

import numpy as np
import pandas as pd


def embedded(x, dim=5, lag=1):
    return np.column_stack([np.roll(x, k * lag) for k in range(dim)]).astype(np.float32)


def fastccm_surrogates(x, y):
    """One library against 1000 shifted targets: 1/720 of a whole head."""
    from fastccm import PairwiseCCM

    shifted = np.column_stack([np.roll(y, s) for s in range(1000)]).astype(np.float32)
    score = partial(PairwiseCCM().score_matrix, [embedded(x, lag=4)])
    return [partial(score, [shifted]), partial(score, list(shifted.T[..., None]))]


def all_cross_maps(data):
    import kedm
    from fastccm import PairwiseCCM

    targets = list(data[..., None].astype(np.float32))
    return [
        partial(kedm.xmap, data.T.astype(np.float32), [5] * len(data), tau=1, Tp=0),
        partial(PairwiseCCM().score_matrix, [embedded(x) for x in data], targets),
    ]


def pyedm_cross_map(x, y):
    import pyEDM

    frame, span = pd.DataFrame({"t": range(len(x)), "x": x, "y": y}), f"1 {len(x)}"
    return [partial(pyEDM.Simplex, frame, "y", "x", span, span, E=5, Tp=0)]


def infomeasure_entropy(x, y, approach="ksg"):
    import infomeasure

    if approach == "discrete":
        x, y = (np.digitize(z, np.quantile(z, [0.25, 0.5, 0.75])) for z in (x, y))
    options = {"k": 4, "noise_level": 0} if approach == "ksg" else {}
    return [partial(infomeasure.transfer_entropy, x, y, approach=approach, **options)]


def sklearn_fits(x, y):
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF, WhiteKernel

    def fit():
        for z in (x, y):
            kernel = 1.0 * RBF(np.ones(5), (0.1, 100)) + WhiteKernel(0.1, (1e-3, 10))
            states = embedded(z / z.std()).astype(float)
            GaussianProcessRegressor(kernel).fit(states, states)

    return [fit]
