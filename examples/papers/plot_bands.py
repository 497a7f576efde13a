"""
Figs. 7 and 8: bands across people
==================================

The design of Ghouse et al. (2021), with their preprocessing, on a simulated group in which
only alpha power drives the region. For their data, take the recordings from
:func:`mne_gpccm.datasets.shin2017.load` instead.
"""

# %%
from dataclasses import replace

import matplotlib.pyplot as plt

import mne_gpccm as gp

PAPER_SIZE = False
N_PEOPLE, METHODS = 29 if PAPER_SIZE else 12, {"gpccm": 99, "gpccm_2021": 0, "ccm": 99}
recipe = replace(gp.PAPER_PREPROCESSING, chromophores=("hbo",))
if not PAPER_SIZE:
    recipe = replace(recipe, sfreq=2, clean_eeg=False)

whole, split = {}, {}
for name, eeg, nirs, truth in gp.simulation.simulate_group(
    N_PEOPLE, block=60, nuisance=gp.simulation.Nuisance(task=0.5)
):
    signals = gp.neurovascular_signals(
        eeg, nirs, pairs={"left": gp.Region(truth.sites)}, preprocessing=recipe, verbose=False
    )
    for results, conditions in ((whole, [None]), (split, ["task", "rest"])):
        results[name] = [
            gp.neurovascular_connectivity(
                signals, method=m, n_surrogates=n, condition=c, verbose=False
            )
            for m, n in METHODS.items()
            for c in conditions
        ]

# %%
# Fig. 7. The published statistic differs from zero in the unlinked bands too.
gp.viz.plot_group(whole, tests=gp.stats.group_direction(whole), show=False)
gp.viz.plot_band_comparison(gp.stats.compare_bands(whole, value="direction"), show=False)

# %%
# Fig. 8.
gp.viz.plot_group(split, tests=gp.stats.group_direction(split), show=False)

plt.show()
