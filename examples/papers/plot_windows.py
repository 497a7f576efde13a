"""
Fig. 12: moving windows
=======================

Ghouse et al. (2021). Rössler drives Lorenz at a coupling of 0.3 while the diffusion grows, in
windows of 400 samples. A positive direction is the true one.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np

import mne_gpccm as gp

PAPER_SIZE = False
N_RUNS, METHODS = 100 if PAPER_SIZE else 5, {"gpccm": 99, "gpccm_2021": 0, "ccm": 99}

raws = []
for seed in range(10 * N_RUNS):
    try:
        made = gp.simulation.lorenz_rossler(
            0.3, diffusion=(1e-4, 1e-4), growing=True, n_times=4000, rng=seed
        )
    except ValueError:  # a run that diverges is left out
        continue
    raws.append(made.to_raw())
    if len(raws) == N_RUNS:
        break

targets = ["X1", "X2", "X3"]
figure, row = plt.subplots(1, 3, figsize=(10, 3), layout="constrained")
for axes, (method, count) in zip(row, METHODS.items()):
    options = {"method": method, "n_surrogates": count, "window": (40, 40), "verbose": False}
    cons = [gp.directed_connectivity(raw, (["Y1"] * 3, targets), **options) for raw in raws]
    axes.set_prop_cycle(color=["#D55E00", "#0072B2", "#009E73"], marker=list("osv"))
    axes.plot(
        cons[0].times,
        np.mean([con.get_data() for con in cons], axis=0).T,
        label=[f"Y1 → {t}" for t in targets],
    )
    axes.axhline(0, color="grey", lw=0.5)
    axes.set(title=method, xlabel="Time")
row[0].set_ylabel("Direction index")
row[0].legend()

plt.show()
