"""
Artefacts that look like a link
===============================

There is no link here. But a head movement, a task and a systemic signal each reach the EEG
first and the fNIRS later, which is what a link does. The defaults remove all three.
"""

# %%
import matplotlib.pyplot as plt
import pandas as pd

import mne_gpccm as gp
from mne_gpccm.simulation import Nuisance, simulate_neurovascular

cases = {
    "20 movements": (
        Nuisance(movements=20),
        {"preprocessing": gp.Preprocessing(mask_movement=False)},
    ),
    "A task": (Nuisance(task=2), {"task": None}),
    "A systemic signal": (
        Nuisance(systemic=1.5, short_channels=True),
        {"preprocessing": gp.Preprocessing(regress_short=False)},
    ),
}
shares = {}
for name, (nuisance, off) in cases.items():
    eeg, nirs, _ = simulate_neurovascular(duration=900, link="none", nuisance=nuisance)
    shares[name] = {
        label: (
            gp.to_dataframe(gp.neurovascular_connectivity(eeg, nirs, **options)).p_value < 0.05
        ).mean()
        for label, options in (("protection off", off), ("default", {}))
    }
axes = pd.DataFrame(shares).T.plot.bar(
    rot=0, color=["#D55E00", "#0072B2"], ylabel="Share of false arrows"
)
axes.axhline(0.05, color="black", ls=":")

# %%
# Movements become gaps, and the result says how much was lost.
eeg, nirs, _ = simulate_neurovascular(link="none", nuisance=Nuisance(movements=6))
signals = gp.neurovascular_signals(eeg, nirs)
print(signals.settings["data_lost"])
gp.viz.plot_signals(signals, show=False)

plt.show()
