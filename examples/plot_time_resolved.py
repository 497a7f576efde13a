"""
When the link is on
===================

Windows test each stretch of a recording. Moments of interaction give a probability for every
sample, and need a stronger link.
"""

# %%
# Here alpha power drives haemoglobin in every second block of ten minutes. Four evenly
# spaced triggers cannot align the recordings, so the offset is given.
import matplotlib.pyplot as plt
import numpy as np

import mne_gpccm as gp

eeg, nirs, truth = gp.simulation.simulate_neurovascular(
    duration=2440, active="task", block=600, gain=3, eeg_rate=100
)
print("The link is on during", truth.active.round().tolist())
signals = gp.neurovascular_signals(
    eeg, nirs, pairs={"S5_D5 hbo": ["C3", "FC1"]}, bands={"alpha": (8, 14)}, align=4.3
)
gp.viz.plot_windows(gp.neurovascular_connectivity(signals, window=(300, 100)), show=False)

# %%
gp.viz.plot_moments(gp.interaction_moments(signals), signals, show=False)

# %%
# Two oscillators whose link switches every 500 samples, given as phases.
active = np.arange(6000) // 500 % 2 == 0
phases = gp.simulation.phase_oscillators(0.15, active=active).to_raw()
moments = gp.interaction_moments(phases, signal="phase")
print(f"Right for {np.mean((moments.get_data()[0] > 0.5) == active):.0%} of the samples.")
print(gp.to_annotations(moments))
gp.viz.plot_moments(moments, phases, show=False)

plt.show()
