"""When one series drives another, sample by sample."""

from typing import Any

import numpy as np
from scipy import special

from ..core.series import covered, stretches
from ..core.typing import Array
from ..kernels.coding import BURN_IN, nested_lengths, regressor_lengths
from ..measures.textbook.designs import HISTORY, Design, Terms, design_of, terms_of, with_present
from ..measures.textbook.information import savings
from .switching import paper_rule, paper_switch, smoothed

RULES = ("probability", "paper")
MIN_STEPS = 100
PRIOR_BITS = 7.0  # odds against there being any link
N_BLOCKS = 20


def step_times(good: Array, edges: Array, lag: int) -> Array:
    """Return every ``lag``-th sample whose history lies in one usable stretch."""
    spans = stretches(good, edges)
    steps = [np.arange(start + HISTORY * lag, stop, lag) for start, stop in spans]
    return np.concatenate([np.empty(0, int), *steps])


def link_probability(
    pair: Array, edges: Array, lag: int, signal: str, model: Any, rule: str
) -> Array:
    """Return P(row 0 drives row 1) by sample; NaN outside the usable stretches."""
    good = np.isfinite(pair[0] + pair[1])
    times = step_times(good, edges, lag)
    x, y = pair[:, times - lag * np.arange(HISTORY + 1)[:, None]]
    terms = terms_of(x, y, signal)
    design = design_of(terms)
    saved = savings(design)
    on, bits = smoothed(saved)
    # Each decision below presumes that there is a link at some time.
    belief = special.expit((bits - PRIOR_BITS) * np.log(2))
    if belief > 0.01:
        design = design.narrowed()
        if _explained_away(x, y, signal, terms, design, saved):
            belief = 0.0
        else:
            on = _refined(design, on, model, rule)
    out = np.interp(np.arange(len(good)), times, belief * on)
    spans = stretches(good, edges)
    usable = covered(spans[np.ptp(spans, axis=1) > HISTORY * lag], len(good))
    return np.where(usable, out, np.nan)


def _refined(design: Design, on: Array, model: Any, rule: str) -> Array:
    if model == "bayes" and rule == "probability":
        for _ in range(3):
            on = smoothed(_two_regimes(design, on))[0]
        return on
    first = savings(design, model)
    chosen, k = paper_switch(first)
    # A compressor counts once it has been taught as many samples as any other code.
    taught = np.minimum(chosen.cumsum(), (~chosen).cumsum()) > BURN_IN
    saved = np.where(taught, _two_compressors(design, chosen, model), first)
    return paper_rule(saved, k) if rule == "paper" else smoothed(saved)[0]


def _two_compressors(design: Design, chosen: Array, model: Any) -> Array:
    """Compare a code taught by the chosen samples with one taught by the rest: C″."""
    sides = ((design.own_rows.copy(), ~chosen), (design.rows, chosen))
    without, with_source = (
        nested_lengths(rows, design.precisions, np.array([rows.shape[1] - 1]), train)[0]
        if model == "bayes"
        else regressor_lengths(model, rows, train)
        for rows, train in sides
    )
    return without - with_source


def _two_regimes(design: Design, on: Array) -> Array:
    """Refit with the source's terms weighted by P(on), and return the bits they save.

    The regimes share everything else, or any change in the target would pass for one.
    """
    own, source = np.split(design.rows[:, :-1], [design.n_own], axis=1)
    target, k = design.rows[:, -1], design.n_own
    expected = np.hstack([own, on[:, None] * source])
    gram = expected.T @ expected
    gram[k:, k:] = expected[:, k:].T @ source
    weights = np.linalg.solve(gram + np.diag(design.precisions[:-1]), expected.T @ target)
    without = target - own @ weights[:k]
    gain = without**2 - (without - source @ weights[k:]) ** 2
    return gain / (2 * np.log(2) * np.mean(without**2 - on * gain))


def _explained_away(
    x: Array, y: Array, signal: str, terms: Terms, narrowed: Design, forward: Array
) -> bool:
    """Find savings that come from a shared source, or from the opposite link.

    With noisy measurements both make the source's past useful. But a shared source saves
    as much with time reversed, and shows at zero lag; the opposite link saves more.
    """
    reverse, echo, reverse_echo = (
        savings(design_of(terms_of(a, b, signal)))
        for a, b in ((y, x), (x[::-1], y[::-1]), (y[::-1], x[::-1]))
    )
    net = forward + reverse_echo - reverse - echo
    blocks = np.array([part.sum() for part in np.array_split(net, N_BLOCKS)])
    t = blocks.mean() * np.sqrt(N_BLOCKS) / max(blocks.std(ddof=1), 1e-12)
    if t > 2.5:
        return False
    instant = savings(with_present(narrowed, terms)).sum()
    return bool(instant > 0 or (t < -1 and echo.sum() > 2 * forward.sum()))
