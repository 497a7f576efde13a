"""Verdicts, at a false discovery rate over the rows that were computed."""

import numpy as np
from scipy import stats

from ..core.typing import Array

ALPHA = 0.05
# Saved results hold positions in this tuple: only ever append to it.
VERDICTS = ("none", "forward", "reverse", "undirected", "not tested", "not computed", "global")
# What a row holds beside its direction.
COLUMNS = (
    "p_value",
    "q_value",
    "p_surrogate",
    "forward",
    "reverse",
    "p_forward",
    "p_reverse",
    "dim",
    "lag",
    "verdict",
    "n_states",
    "n_surrogates",
    "folded",
)


def q_values(p: Array) -> Array:
    """Apply Benjamini and Hochberg's correction to the p-values that are not NaN."""
    q, known = np.full(p.shape, np.nan), np.isfinite(p)
    q[known] = stats.false_discovery_control(np.clip(p[known], 0, 1))
    return q


def judged(figures: dict[str, Array]) -> dict[str, Array]:
    """Return ``q_value``, and ``verdict`` as positions in ``VERDICTS``."""
    direction, q = figures["direction"], q_values(figures["p_value"])
    either = q_values(2 * np.minimum(figures["p_forward"], figures["p_reverse"]))
    cases = {
        "not computed": np.isnan(direction),
        "not tested": np.isnan(q),
        "forward": (q < ALPHA) & (direction > 0),
        "reverse": (q < ALPHA) & (direction < 0),
        "undirected": either < ALPHA,
    }
    verdict = np.select(list(cases.values()), [VERDICTS.index(name) for name in cases])
    return {"q_value": q, "verdict": verdict}
