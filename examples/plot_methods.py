"""
Methods compared
================

One set of series serves every method. Six of twelve channels are driven by alpha power.
"""

# %%
import matplotlib.pyplot as plt

import mne_gpccm as gp

eeg, nirs, truth = gp.simulation.simulate_neurovascular(sites=[f"S{k}_D{k}" for k in range(1, 7)])
signals = gp.neurovascular_signals(eeg, nirs, bands={"alpha": (8, 14)})
methods = ["gpccm", "te", "ait", "te_binned", "te_ksg", "ccm"]
table = gp.to_dataframe([gp.neurovascular_connectivity(signals, method=m) for m in methods])
table = table.assign(truth=truth.expected(table), arrow=table.p_value < 0.05)
shares = table.pivot_table("arrow", "method", "truth", sort=False)
shares.plot.bar(rot=0, color=["#D55E00", "#0072B2"], ylabel="Share of pairs with an arrow")

# %%
# On a deterministic system, CCM's skill converges for the true cause alone, and is best for
# that cause's past.
x, y = gp.simulation.logistic_maps().data[0]
embedding = gp.measures.select_embedding(x, y)
gp.viz.plot_embedding(embedding, show=False)
options = {"dim": embedding.dim, "lag": embedding.lag}
gp.viz.plot_skill(gp.measures.ccm_convergence(x, y, **options), show=False)
gp.viz.plot_skill(gp.measures.ccm_lag_profile(x, y, **options), show=False)

plt.show()
