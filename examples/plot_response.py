"""
How strong, which sign, how late
================================

Alpha power drives one region here, and a task moves both signals everywhere. The response to the
ongoing fluctuations of alpha tells the two apart, and the response to the task does not.
"""

# %%
import matplotlib.pyplot as plt

import mne_gpccm as gp

task = gp.simulation.Nuisance(task=1.5)
eeg, nirs, truth = gp.simulation.simulate_neurovascular(duration=1200, nuisance=task, eeg_rate=100)
options = {
    "pairs": {"linked": gp.Region(truth.sites), "unlinked": gp.Region(["S7_D7", "S8_D8"])},
    "bands": {"alpha": (8, 14)},
    "verbose": False,
}


def show(con):
    table = gp.to_dataframe(con)
    table[["gain", "gain_low", "gain_high"]] *= 1e6  # µM
    columns = ["target", "verdict", "gain", "gain_low", "gain_high", "delay", "explained"]
    print(table[columns].round(2).to_string())
    gp.viz.plot_response(con, target=["linked", "unlinked"], show=False)


# %%
# Ongoing coupling
# ----------------
# By default the mean response to the task is removed. In the linked region HbO rises and HbR falls
# about five seconds after alpha rises. In the other region the curves are flat.
show(gp.neurovascular_connectivity(eeg, nirs, **options))

# %%
# Evoked coupling
# ---------------
# ``task=None`` keeps the task in both signals. This task reaches the whole head, so the rest of the
# head has to stay in too.
evoked = gp.Preprocessing(regress_global=False)
show(gp.neurovascular_connectivity(eeg, nirs, task=None, preprocessing=evoked, **options))

# %%
# The task lowers alpha and raises HbO, so the unlinked region now has a negative gain. That gain
# says how much haemodynamic response goes with a given EEG response to this task, which is worth
# comparing between groups. It does not say that alpha drives the blood: the task drives both, and
# an arrow from this analysis shows only that the EEG responds first.
plt.show()
