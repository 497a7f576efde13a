"""
Figs. 3 and 14: logistic maps
=============================

Ghouse et al. (2021). Below the diagonal X drives Y more than Y drives X, so the direction
should be positive (red) there, and negative above it.
"""

# %%
from itertools import product

import matplotlib.pyplot as plt
import numpy as np

import mne_gpccm as gp

PAPER_SIZE = False
N_TIMES, N_RUNS, N_STEPS = (3000, 100, 21) if PAPER_SIZE else (1000, 2, 7)
METHODS, VALUES = {"gpccm": 99, "gpccm_2021": 0, "ccm": 99}, ["direction", "forward", "reverse"]

couplings = np.linspace(0, 0.9, N_STEPS)
maps = np.full((3, 3, N_STEPS, N_STEPS), np.nan)
for i, j in product(range(N_STEPS), repeat=2):
    try:
        runs = gp.simulation.logistic_maps(
            (couplings[j], couplings[i]), n_times=N_TIMES, n_realisations=N_RUNS
        )
    except ValueError:  # they diverge, and the cell stays grey
        continue
    for m, (method, count) in enumerate(METHODS.items()):
        options = {"method": method, "n_surrogates": count, "embedding": (2, 1), "verbose": "error"}
        table = gp.to_dataframe([gp.directed_connectivity(run, **options) for run in runs.data])
        maps[:, m, i, j] = table[VALUES].mean()

# %%
# The first row is Fig. 3, and the two strengths below it are Fig. 14.
figure, grid = plt.subplots(3, 3, figsize=(10, 8), sharex=True, sharey=True, layout="constrained")
for (v, value), (m, method) in product(enumerate(VALUES), enumerate(METHODS)):
    limit = np.nanmax(np.abs(maps[0, m]))
    look = {} if v else {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}
    figure.colorbar(grid[v, m].pcolormesh(couplings, couplings, maps[v, m], **look))
    grid[v, m].set(title=f"{method}: {value}", facecolor="grey")
figure.supxlabel("Coupling X → Y")
figure.supylabel("Coupling Y → X")

plt.show()
