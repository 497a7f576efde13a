"""
How long must I record?
=======================

Take a pilot recording, misalign its EEG and fNIRS so that no true link is left, and plant one of
the size that you hope to find. Power then rises with length, and false arrows stay rare.
"""

# %%
import matplotlib.pyplot as plt

import mne_gpccm as gp

eeg, nirs, _ = gp.simulation.simulate_neurovascular(duration=920)  # stands in for your pilot
planted = gp.validation.planted_link(gp.neurovascular_signals(eeg, nirs), band="alpha", gain=0.6)
table = gp.validation.rates_by_duration(planted, [180, 300, 450, 600, 900])
print(table[["duration", "power", "power_low", "power_high", "false_arrows"]].round(2))
gp.viz.plot_power(table, show=False)

plt.show()
