"""
A group study
=============

Twelve people, each with two bad electrodes of their own. Alpha power drives the left region
during the task, and nothing else drives anything.
"""

# %%
import matplotlib.pyplot as plt

import mne_gpccm as gp

sites = {
    "left": ["S5_D5", "S6_D6"],
    "right": ["S7_D7", "S8_D8"],
    "front": ["D1", "D2"],
    "back": ["D11", "D12"],
}
regions = {name: gp.Region(optodes) for name, optodes in sites.items()}
total = gp.Preprocessing(chromophores=("hbt",))
results = {}
for name, eeg, nirs, _ in gp.simulation.simulate_group(12, active="task", block=60):
    signals = gp.neurovascular_signals(eeg, nirs, pairs=regions, preprocessing=total, verbose=False)
    results[name] = [
        gp.neurovascular_connectivity(signals, condition=c, verbose=False) for c in ("task", "rest")
    ]

# %%
group = gp.stats.group_direction(results)
print(group.query("verdict != 'none'").to_string())
gp.viz.plot_group(results, tests=group, show=False)

# %%
# A finding in one condition and none in another is no difference until it is tested.
# The test compares the gain, which does not depend on how long each condition lasted.
contrast = gp.stats.contrast_conditions(results, "task", "rest")
print(contrast.query("significant").to_string())
gp.viz.plot_group(results, tests=contrast, band="alpha", show=False)

plt.show()
