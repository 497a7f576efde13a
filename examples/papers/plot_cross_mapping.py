"""
Fig. 9: what a cross map is
===========================

Ghouse et al. (2021). The three nearest neighbours of a state of one Lorenz variable occurred at
times when another variable, too, was near its own state.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np

import mne_gpccm as gp

PAPER_SIZE = False
N_TIMES, LAG, NOW = 3000 if PAPER_SIZE else 2000, 5, 700

x, y = gp.simulation.lorenz_rossler(0, sfreq=50, n_times=N_TIMES).data[0, :2]
states = [np.c_[z[LAG:], z[:-LAG]] for z in (x, y)]
distances = np.linalg.norm(states[0] - states[0][NOW], axis=1)
distances[NOW - 20 : NOW + 21] = np.inf
near = distances.argsort()[:3]

figure, row = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
for axes, own, name in zip(row, states, ("X1", "X2")):
    axes.plot(*own.T, color="grey", lw=0.3)
    axes.plot(
        *own[NOW], "o", color="black", markerfacecolor="white", markersize=12, label="a state"
    )
    axes.plot(*own[near].T, "^", color="#D55E00", label="at the times of X1's neighbours")
    axes.set(xlabel=f"{name} now", ylabel=f"{name} a lag ago")
row[0].legend()

# %%
# CCM averages over such neighbours; GP-CCM fits a smooth map instead.
for method in ("gpccm", "gpccm_2021", "ccm"):
    con = gp.directed_connectivity([x, y], method=method, embedding=(2, LAG), verbose=False)
    print(method, gp.to_dataframe(con).loc[0, ["forward", "reverse"]].to_dict())

plt.show()
