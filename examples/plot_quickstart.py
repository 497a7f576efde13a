"""
Quick start
===========

Simulate twenty minutes of EEG and fNIRS in which alpha power drives the haemoglobin of two
channels over the left motor area, and see whether the test finds just that.
"""

# %%
# The fNIRS starts late, on a clock of its own. One call aligns the recordings by their
# triggers, pairs each channel with its four nearest electrodes, and tests five bands.
import matplotlib.pyplot as plt

import mne_gpccm as gp

eeg, nirs, truth = gp.simulation.simulate_neurovascular(duration=1200)
con = gp.neurovascular_connectivity(eeg, nirs)

# %%
# A positive direction means that the EEG drives the fNIRS.
table = gp.to_dataframe(con)
table["truth"] = truth.expected(table)
shown = table.query("verdict in ('forward', 'reverse') or truth != 'none'")
print(shown[["seed", "target", "band", "direction", "q_value", "verdict", "truth"]].to_string())
print(f"No arrow and no true link in the other {len(table) - len(shown)} of {len(table)} tests.")

# %%
figure = gp.viz.plot_directionality(con, eeg.info, nirs.info, show=False)
figure.suptitle(f"Truth: {truth.band} power drives {' and '.join(truth.sites)}, on the left")
plt.show()
