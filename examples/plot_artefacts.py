"""
Artefacts that make or hide a link
==================================

A task and a systemic signal each reach the EEG first and the fNIRS later, which is what a link
does. Head movements bury a true link. The defaults deal with all three.
"""

# %%
import matplotlib.pyplot as plt
import pandas as pd

import mne_gpccm as gp
from mne_gpccm.simulation import Nuisance, simulate_neurovascular

alone = gp.Preprocessing(regress_global=False)
cases = {
    "No link,\na task": ("none", Nuisance(task=2), {"task": None, "preprocessing": alone}),
    "No link,\na systemic signal": (
        "none",
        Nuisance(systemic=1.5),
        {"preprocessing": alone},
    ),
    "A link,\n10 movements": (
        "forward",
        Nuisance(movements=10),
        {"preprocessing": gp.Preprocessing(mask_movement=False)},
    ),
}
sites, shares = [f"S{k}_D{k}" for k in range(1, 13)], pd.DataFrame()
for name, (link, nuisance, off) in cases.items():
    eeg, nirs, _ = simulate_neurovascular(duration=900, link=link, sites=sites, nuisance=nuisance)
    for label, options in (("protection off", off), ("default", {})):
        con = gp.neurovascular_connectivity(eeg, nirs, bands={"alpha": (8, 14)}, **options)
        shares.loc[name, label] = (gp.to_dataframe(con).p_value < 0.05).mean()
axes = shares.plot.bar(
    rot=0, color=["#D55E00", "#0072B2"], ylabel="Share of pairs with an arrow", ylim=(0, 1.25)
)
for bars in axes.containers:
    axes.bar_label(bars, fmt="{:.0%}")

# %%
# Movements become gaps, and the result says how much was lost.
signals = gp.neurovascular_signals(eeg, nirs)
print(signals.settings["data_lost"])
gp.viz.plot_signals(signals, show=False)

plt.show()
