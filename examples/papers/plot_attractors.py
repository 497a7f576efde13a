"""
Figs. 4, 5, 10 and 11: Lorenz and Rössler
=========================================

Ghouse et al. (2021). Only the first variables are coupled; the other links are indirect. A
positive direction is the true one, and without coupling it should be zero.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np

import mne_gpccm as gp

PAPER_SIZE = False
N_TIMES, N_RUNS, N_STEPS = (3000, 100, 9) if PAPER_SIZE else (2000, 2, 4)
METHODS = {"gpccm": 99, "gpccm_2021": 0, "ccm": 99}
LORENZ, ROSSLER = ["X1", "X2", "X3"], ["Y1", "Y2", "Y3"]
GROWING = {"diffusion": (1e-4, 1e-4), "growing": True}


def draw(title, driver, most, **noise):
    seeds, targets = (ROSSLER, LORENZ) if driver == "rossler" else (LORENZ, ROSSLER)
    couplings, indices = np.linspace(0, most, N_STEPS), (np.repeat(seeds, 3), targets * 3)
    values = np.full((3, N_STEPS, N_RUNS, 9), np.nan)
    for step, run in np.ndindex(N_STEPS, N_RUNS):
        try:
            made = gp.simulation.lorenz_rossler(
                couplings[step], driver=driver, n_times=N_TIMES, rng=run, **noise
            )
        except ValueError:  # a run that diverges is left out
            continue
        for m, (method, count) in enumerate(METHODS.items()):
            con = gp.directed_connectivity(
                made.to_raw(), indices, method=method, n_surrogates=count, verbose=False
            )
            values[m, step, run] = con.get_data()
    means = np.ma.masked_invalid(values).mean(axis=2).reshape(3, N_STEPS, 3, 3)
    figure, grid = plt.subplots(
        3, 3, figsize=(9, 6.5), sharex=True, sharey="row", layout="constrained"
    )
    for (m, s), axes in np.ndenumerate(grid):
        axes.set_prop_cycle(color=["#D55E00", "#0072B2", "#009E73"], marker=list("osv"))
        axes.plot(couplings, means[m, :, s], label=[f"→ {target}" for target in targets])
        axes.axhline(0, color="grey", lw=0.5)
        axes.set_title(f"{list(METHODS)[m]}, from {seeds[s]}", fontsize="medium")
    grid[0, 0].legend()
    figure.suptitle(title)
    figure.supxlabel("Coupling")
    figure.supylabel("Direction index")


draw("Fig. 4: Rössler drives Lorenz", "rossler", 0.6)

# %%
draw("Fig. 5: Lorenz drives Rössler", "lorenz", 0.06)

# %%
draw("Fig. 10: Rössler drives Lorenz, with growing diffusion", "rossler", 0.6, **GROWING)

# %%
draw("Fig. 11: Lorenz drives Rössler, with growing diffusion", "lorenz", 0.06, **GROWING)

plt.show()
