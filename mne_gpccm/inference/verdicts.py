"""Verdicts, at a false discovery rate over the rows that were computed."""

from typing import NamedTuple

import numpy as np
from scipy import special, stats

from ..core.typing import Array
from .figures import Figures

ALPHA = 0.05
# Saved results hold positions in this tuple: only ever append to it.
VERDICTS = ("none", "forward", "reverse", "undirected", "not tested", "not computed", "global")
# Stricter, since on a real head any direction that chance gives is one that the head explains.
GLOBAL_ALPHA = 0.01
LEFT_OVER = 0.6  # the most of a direction's z-score that may remain, if the head explains it


class HeadScores(NamedTuple):
    """The response test's z-scores before and after the rest of the head is regressed out."""

    before: Array
    after: Array


class Judgement(NamedTuple):
    """False discovery rates of the direction, and verdicts as positions in ``VERDICTS``."""

    q_value: Array
    verdict: Array


def q_values(p: Array) -> Array:
    """Apply Benjamini and Hochberg's correction to the p-values that are not NaN."""
    q, known = np.full(p.shape, np.nan), np.isfinite(p)
    q[known] = stats.false_discovery_control(np.clip(p[known], 0, 1))
    return q


def judged(figures: Figures, head: HeadScores | None) -> Judgement:
    """Give each row the first verdict that holds."""
    direction, q = figures.direction, q_values(np.asarray(figures.p_value))
    cases = {
        "not computed": np.isnan(direction),
        "not tested": np.isnan(q),
        "forward": (q < ALPHA) & (direction > 0),
        "reverse": (q < ALPHA) & (direction < 0),
    }
    if head is not None:
        directed = q_values(2 * special.ndtr(-np.abs(head.before))) < GLOBAL_ALPHA
        cases["global"] = directed & (head.after * head.before < LEFT_OVER * head.before**2)
    cases["undirected"] = q_values(2 * np.minimum(figures.p_forward, figures.p_reverse)) < ALPHA
    return Judgement(q, np.select(list(cases.values()), [VERDICTS.index(name) for name in cases]))
