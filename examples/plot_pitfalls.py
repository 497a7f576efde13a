"""
Three ways to a false arrow
===========================

An arrow says that one signal's past goes with the other's future. None of these pairs has a
link, and nothing in the two signals can reveal that.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import signal

import mne_gpccm as gp


def pair(seed):
    source, a, b = signal.lfilter(
        [1], [1, -0.8], np.random.default_rng(seed).normal(size=(3, 3000))
    )
    return source + a / 2, source + b / 2


one_way = signal.butter(4, 0.2, output="sos")
cases = {
    "A shared source": lambda x, y: (x, y),
    "Clocks 3\nsamples apart": lambda x, y: (x, np.roll(y, 3)),
    "One signal\nfiltered one way": lambda x, y: (x, signal.sosfilt(one_way, y)),
    "The source reaches\none signal slowly": lambda x, y: (x, signal.lfilter([1], [1, -0.8], y)),
}
shares = [
    (
        gp.to_dataframe(
            [gp.directed_connectivity(spoil(*pair(k)), verbose=False) for k in range(20)]
        ).p_value
        < 0.05
    ).mean()
    for spoil in cases.values()
]
_, axes = plt.subplots(layout="constrained")
axes.bar_label(axes.bar(list(cases), shares, color="#D55E00"), fmt="{:.0%}")
axes.set_ylabel("Share of pairs with an arrow")

# %%
# A shared source alone does no harm. So align by triggers, filter with zero phase only, and
# record what may drive both signals, so that it can be regressed out.

plt.show()
