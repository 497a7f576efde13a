"""
Fig. 6: the RL circuit
======================

Ghouse et al. (2021). A sinusoidal voltage drives a noisy current. The published statistic
favours the voltage as noise grows, but as much against a current that no voltage drives. The
other two give an index but no verdict, since no shift can part two sinusoids.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np

import mne_gpccm as gp

PAPER_SIZE = False
N_TIMES, N_RUNS = (3000, 100) if PAPER_SIZE else (2000, 6)
METHODS, NOISES = (
    {"gpccm": 199, "gpccm_2021": 0, "ccm": 199},
    np.array([0.1, 0.5, 1, 2, 5, 10]) / 1000,
)

driven = np.array(
    [gp.simulation.rl_circuit(n, n_times=N_TIMES, n_realisations=N_RUNS).data for n in NOISES]
)
undriven = driven.copy()
undriven[:, :, 1] -= gp.simulation.rl_circuit(0, n_times=N_TIMES).data[0, 1]

figure, row = plt.subplots(1, 3, figsize=(10, 3), layout="constrained")
for axes, (method, count) in zip(row, METHODS.items()):
    for label, data, shape in (("V drives I", driven, "o-"), ("no link", undriven, "s--")):
        rows = np.arange(0, 2 * len(NOISES) * N_RUNS, 2)
        options = {"method": method, "n_surrogates": count, "verbose": "error"}
        con = gp.directed_connectivity(data.reshape(-1, N_TIMES), (rows, rows + 1), **options)
        values = con.get_data().reshape(len(NOISES), N_RUNS)
        axes.plot(NOISES, values.mean(axis=1), shape, label=label)
        axes.fill_between(NOISES, *np.percentile(values, [2.5, 97.5], axis=1), alpha=0.2)
    axes.set(title=method, xscale="log", xlabel="Diffusion of the current")
row[0].set_ylabel("Direction index")
row[0].legend()

plt.show()
