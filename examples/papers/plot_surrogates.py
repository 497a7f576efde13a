"""
Fig. 13: the surrogate test
===========================

Ghouse et al. (2021). Rössler's Y1 against Lorenz's X1. The published statistic lies outside its
shuffled surrogates at every coupling, and so also at none. The other two, against shifts,
leave their surrogates only as the coupling grows.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np

import mne_gpccm as gp

PAPER_SIZE = False
N_TIMES, N_RUNS = (3000, 30) if PAPER_SIZE else (1500, 3)
COUPLINGS = [0, 0.2, 0.4, 0.6]

runs = [
    gp.simulation.lorenz_rossler(c, n_times=N_TIMES, n_realisations=N_RUNS).data[:, [3, 0]]
    for c in COUPLINGS
]
figure, row = plt.subplots(1, 3, figsize=(10, 3.2), layout="constrained")
for axes, method in zip(row, ("gpccm", "gpccm_2021", "ccm")):
    for coupling, pairs in zip(COUPLINGS, runs):
        cons = [
            gp.directed_connectivity(pair, method=method, keep_null=True, verbose=False)
            for pair in pairs
        ]
        null = np.hstack([gp.get_null(con)[0] for con in cons])
        axes.boxplot(
            null[np.isfinite(null)],
            positions=[coupling],
            widths=0.1,
            whis=(2.5, 97.5),
            showfliers=False,
        )
        axes.plot([coupling] * N_RUNS, [con.get_data()[0] for con in cons], "^", color="#D55E00")
    axes.set(title=method, xlabel="Coupling", xlim=(-0.1, 0.7))
row[0].set_ylabel("Direction index")
figure.suptitle("Observed (triangles) and 95% of the surrogates (whiskers)")

plt.show()
