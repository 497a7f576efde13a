"""A table of a study with a known effect."""

from itertools import product

import numpy as np
import pandas as pd

REGIONS = {"left": ["S1_D1", "S2_D2"], "right": ["S3_D3"]}


def study(seed=0, effect=0.3, people=12, method="gpccm"):
    """Make a table in which alpha drives the first channel during the task."""
    levels = {
        "subject": range(people),
        "condition": ["task", "rest"],
        "target": [f"S{k}_D{k} hbo" for k in (1, 2, 3)],
        "band": ["theta", "alpha", "beta"],
    }
    table = pd.DataFrame(product(*levels.values()), columns=list(levels))
    linked = table.eval("condition == 'task' and target == 'S1_D1 hbo' and band == 'alpha'")
    direction = np.random.default_rng(seed).normal(0, 0.05, len(table)) + effect * linked
    return table.assign(
        seed=[f"C3+E{k}" for k in table.subject],
        method=method,
        direction=direction,
        forward=2 * direction,
        reverse=0.0,
        p_surrogate=np.where(table.subject < 8, 0.05, 0.5),
    )
