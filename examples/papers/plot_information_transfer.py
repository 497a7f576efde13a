"""
Bauwens et al., Fig. 2
======================

Two noisy oscillators are coupled for 3000 samples, and then on and off in stretches.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.metrics import roc_auc_score

import mne_gpccm as gp
from mne_gpccm.simulation import phase_oscillators

PAPER_SIZE = False
N_RUNS, N_NULL = (20, 10_000) if PAPER_SIZE else (2, 1000)
COUPLINGS, LENGTHS = [0.02, 0.05, 0.1, 0.2], [25, 50, 100, 200, 500]


def scores(coupling, length):
    """Return the accuracy, then the AUC over stretches: ours, and of binned entropy."""
    active, found = np.r_[np.ones(3000), np.arange(12_000) // length % 2] > 0, []
    for phases in phase_oscillators(coupling, active=active, n_realisations=N_RUNS).data:
        on = gp.interaction_moments(phases, signal="phase").get_data()[0, 3000:]
        stretches = phases[:, 3000:].reshape(2, -1, length).swapaxes(0, 1) % (2 * np.pi)
        entropy = [gp.measures.transfer_entropy(*pair, estimator="binned") for pair in stretches]
        ranks = [
            roc_auc_score(active[3000::length], x)
            for x in (on.reshape(-1, length).mean(axis=1), entropy)
        ]
        found.append([np.mean((on > 0.5) == active[3000:]), *ranks])
    return np.mean(found, axis=0)


figure, ((a, b, c), (d, e, f)) = plt.subplots(2, 3, figsize=(11, 6), layout="constrained")
by_coupling = {
    length: np.array([scores(size, length) for size in COUPLINGS]) for length in (100, 500)
}
by_length = np.array([scores(0.2, length) for length in LENGTHS])
for length, shape in zip(by_coupling, ("o-", "s-")):
    a.plot(COUPLINGS, by_coupling[length][:, 0], shape, label=f"stretches of {length}")
a.set(title="a", xlabel="Coupling", ylabel="Accuracy")
b.plot(LENGTHS, by_length[:, 0], "o-", label="coupling 0.2")
b.set(title="b", xlabel="Samples in a stretch", ylabel="Accuracy")
for axes, x, values in ((c, COUPLINGS, by_coupling[100]), (d, LENGTHS, by_length)):
    axes.plot(x, values[:, 1], "o-", label="information transfer")
    axes.plot(x, values[:, 2], "s--", label="4-bin transfer entropy")
c.set(title="c: stretches of 100", xlabel="Coupling", ylabel="AUC")
d.set(title="d: coupling 0.2", xlabel="Samples in a stretch", ylabel="AUC")

uncoupled = phase_oscillators(0, n_times=1000, n_realisations=N_NULL).data
saved = np.array(
    [gp.measures.information_transfer(*pair, signal="phase").forward for pair in uncoupled]
)
bits = np.arange(1, 9)
e.semilogy(bits, np.mean(saved[:, None] >= bits, axis=0), "o", label="uncoupled runs")
e.semilogy(bits, 2.0 ** (1 - bits), "--", label="the bound")
e.set(title="e", xlabel="Bits saved", ylabel="Share that save as many")

active = np.r_[np.ones(3000), np.arange(4000) // 500 % 2]
moments = gp.interaction_moments(phase_oscillators(active=active).data[0], signal="phase")
f.fill_between(moments.times, active, color="lightgrey", label="link on")
f.plot(moments.times, moments.get_data()[0], label="probability")
f.set(title="f", xlabel="Sample")
for axes in figure.axes:
    axes.legend(fontsize="small")

plt.show()
