"""
Beside the GLM of mne-nirs
==========================

A general linear model asks which channels respond to a task. This package removes that
response, and asks where the rest of the haemoglobin follows the EEG. Here a task raises HbO
everywhere, while alpha power drives only ``S5_D5`` and ``S6_D6``.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from mne_nirs.experimental_design import make_first_level_design_matrix
from mne_nirs.statistics import run_glm

import mne_gpccm as gp

nuisance = gp.simulation.Nuisance(task=2)
eeg, nirs, truth = gp.simulation.simulate_neurovascular(duration=900, nuisance=nuisance)
hbo = nirs.copy().pick("hbo")

# %%
# The GLM finds the task in every channel.
blocks = hbo.copy().set_annotations(hbo.annotations[hbo.annotations.description == "task"])
design = make_first_level_design_matrix(blocks, stim_dur=30, high_pass=0.005)
glm = run_glm(blocks, design).to_dataframe().query("Condition == 'task'").set_index("ch_name")

# %%
# The same recording goes into the test of direction, which finds the two linked channels.
con = gp.neurovascular_connectivity(eeg, hbo, bands={"alpha": (8, 14)})
table = gp.to_dataframe(con).set_index("target").join(glm["t"].rename("glm_t"))
print(table[["glm_t", "gain", "q_value", "verdict"]].to_string())

# %%
figure, (left, right) = plt.subplots(1, 2, sharey=True, figsize=(7, 4), layout="constrained")
left.barh(table.index, table.glm_t, color="0.6")
left.set(title="Response to the task", xlabel="t of the GLM")
# Channels with an arrow are orange.
colours = np.where(table.verdict == "forward", "#D55E00", "0.6")
errors = 1e6 * np.array([table.gain - table.gain_low, table.gain_high - table.gain])
right.barh(table.index, 1e6 * table.gain, xerr=errors, color=colours)
right.set(title="Response to alpha power", xlabel="Gain (µM per unit of log power)")
left.invert_yaxis()
plt.show()
