"""
Epochs and conditions
=====================

A task moves both signals everywhere, but alpha power drives the left motor area during the
task alone. The responses to the task are removed, and what remains is tested.
"""

# %%
import matplotlib.pyplot as plt
import mne

import mne_gpccm as gp

eeg, nirs, truth = gp.simulation.simulate_neurovascular(
    duration=2400, active="task", gain=1.5, nuisance=gp.simulation.Nuisance(task=1), eeg_rate=100
)

# %%
# Cut both from their own events, with no baseline. Their drop logs may differ.
eeg_epochs, nirs_epochs = (
    mne.Epochs(raw, tmin=0, tmax=30, baseline=None, preload=True) for raw in (eeg, nirs)
)
eeg_epochs.drop([4, 9])
signals = gp.neurovascular_signals(
    eeg_epochs, nirs_epochs, bands={"alpha": (8, 14), "beta": (15, 32)}
)
for condition in ("task", "rest"):
    con = gp.neurovascular_connectivity(signals, condition=condition)
    gp.viz.plot_directionality(con, eeg.info, nirs.info, show=False).suptitle(condition)

# %%
# The annotations of the continuous recordings serve as well.
table = gp.to_dataframe(gp.neurovascular_connectivity(eeg, nirs, condition="task"))
print(table.query("verdict == 'forward'")[["target", "band", "direction"]])

plt.show()
