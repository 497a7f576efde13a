"""From two directed scores to strengths, a direction and their p-values."""

import numpy as np
from scipy import special

from ..core.typing import Array
from ..measures.base import Measure, Scores

Figures = dict[str, Array]


def tested_figures(measure: Measure, forward: Scores, reverse: Scores, leverage: float) -> Figures:
    """Test pairs, one to a row, against shifts and by the jackknife.

    Shifts test independence, not symmetry, and hold few independent draws. So a p-value
    is the larger of their exceedance share and that of a block jackknife.
    """
    forward, reverse = _above_chance(forward), _above_chance(reverse)
    noises = [scores.moved.std(axis=1, keepdims=True) for scores in (forward, reverse)]
    noise = (noises[0] + noises[1]) / 2
    contrast = measure.stabilised(forward.kept, noise)
    contrast -= measure.stabilised(reverse.kept, noise)
    contrast *= np.where(contrast[:, :1] < 0, -1, 1)
    figures = _strengths(measure, forward.kept[:, 0], reverse.kept[:, 0])
    for name, scores, own in zip(("p_forward", "p_reverse"), (forward, reverse), noises):
        excess = measure.stabilised(scores.kept, own) - measure.stabilised(0 * own, own)
        figures[name] = _jackknife_tail(excess, leverage)
    figures["p_value"] = 2 * _jackknife_tail(contrast, leverage)
    return with_surrogates(figures, measure, forward.moved, reverse.moved)


def with_surrogates(
    figures: Figures, measure: Measure, forward: Array, reverse: Array, decide: bool = True
) -> Figures:
    """Rank the figures among surrogate strengths, which can only raise a p-value."""
    figures = figures | _ranked(measure, figures, forward, reverse)
    if decide:
        shares = {
            "p_value": figures["exceeded"],
            "p_forward": np.mean(forward >= figures["forward"][:, None], axis=1),
            "p_reverse": np.mean(reverse >= figures["reverse"][:, None], axis=1),
        }
        figures |= {name: np.maximum(figures[name], p) for name, p in shares.items()}
    return figures


def untested_figures(measure: Measure, forward: Scores, reverse: Scores) -> Figures:
    """Report a statistic that is no test of coupling, with its rank among surrogates."""
    figures = _strengths(measure, forward.kept[:, 0], reverse.kept[:, 0])
    return figures | _ranked(measure, figures, forward.moved, reverse.moved)


def centred(moved: Array) -> Array:
    """Subtract each row's median."""
    return moved - np.median(moved, axis=1, keepdims=True)


def _above_chance(scores: Scores) -> Scores:
    chance = np.median(scores.moved, axis=1, keepdims=True)
    return Scores(scores.kept - chance, scores.moved - chance)


def _strengths(measure: Measure, forward: Array, reverse: Array) -> Figures:
    direction = measure.index(forward, reverse)
    return {"direction": direction, "forward": forward, "reverse": reverse}


def _ranked(measure: Measure, figures: Figures, forward: Array, reverse: Array) -> Figures:
    null = measure.index(forward, reverse)
    # A surrogate that equals the observed value up to rounding is an exceedance.
    limit = np.abs(figures["direction"][:, None]) * (1 - 1e-6) - 1e-9
    exceedances, count = np.sum(np.abs(null) >= limit, axis=1), null.shape[1]
    return {
        "p_surrogate": (1 + exceedances) / (1 + (count or np.nan)),
        "exceeded": exceedances / max(count, 1),
        "n_surrogates": np.full(len(null), count),
        "null": null,
    }


def _jackknife_tail(kept: Array, leverage: float) -> Array:
    degrees = kept.shape[1] - 2
    # Residuals of a regression vary less from block to block than new data would.
    error = np.sqrt(degrees * kept[:, 1:].var(axis=1) / (1 - leverage))
    return special.stdtr(degrees, -kept[:, 0] / np.maximum(error, 1e-7))
