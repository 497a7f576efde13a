"""The loop over pairs and windows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from ..core.series import Series
from ..core.threads import serial_blas, thread_map
from ..core.typing import Array
from ..measures.base import Measure
from ..measures.embedding import Chooser
from .direction import Figures, centred, tested_figures, untested_figures, with_surrogates
from .folding import choose_fold
from .layout import Layout, TooShortError, lay_out, longest_lag
from .normalising import conditioned, folded, z_scores
from .nulls import with_draws, with_null
from .periodic import PERIODIC, in_step
from .scoring import Batch, score_batches
from .verdicts import COLUMNS

FIGURES = ("direction", *COLUMNS)
LANES_AT_ONCE = 3_000_000


@dataclass(frozen=True)
class Plan:
    """How to test: every choice resolved."""

    measure: Measure
    embedding: str | tuple[int | None, int]  # a rule, or (dimension, lag in samples)
    null: str
    n_surrogates: int
    seed: int
    keep_null: bool = False
    n_jobs: int | None = None


class Outcome(NamedTuple):
    """Figures of shape (n_pairs, n_windows), and why some are NaN."""

    figures: Figures
    faults: dict[str, int]


class _Group(NamedTuple):
    layout: Layout
    window: int
    members: list[int]


def run_tests(series: Series, pairs: Array, windows: list[Series], plan: Plan) -> Outcome:
    """Test pairs of rows in each window; the series are conditioned whole, before."""
    shape = (len(pairs), len(windows))
    figures = {name: np.full(shape, np.nan) for name in FIGURES}
    if plan.keep_null:
        figures["null"] = np.full((*shape, plan.n_surrogates), np.nan, np.float32)
    faults: dict[str, int] = defaultdict(int)
    with serial_blas():
        groups = list(_groups(series, pairs.tolist(), windows, plan, faults))
    for chunk in _chunks(groups, LANES_AT_ONCE // (plan.n_surrogates + 1) + 1):
        for group, found in zip(chunk, _test(chunk, pairs, series, plan)):
            frame, at = group.layout.frame, (group.members, group.window)
            figures["dim"][at], figures["lag"][at] = frame.dim, frame.lag / series.sfreq
            figures["n_states"][at] = len(frame.rows)
            for name in found.keys() & FIGURES:
                figures[name][at] = found[name]
            if plan.keep_null:
                figures["null"][(*at, slice(found["null"].shape[1]))] = found["null"]
    untested = np.isfinite(figures["direction"]) & np.isnan(figures["p_value"])
    if plan.measure.tested and untested.any():
        faults[PERIODIC] = int(untested.sum())
    return Outcome(figures, dict(faults))


def _groups(
    series: Series,
    pairs: list[list[int]],
    windows: list[Series],
    plan: Plan,
    faults: dict[str, int],
) -> Iterator[_Group]:
    """Gather the pairs that have one embedding and the same usable samples."""
    choose = Chooser(
        cache(lambda row: _prepared(series, np.array([row]), 1, plan)[0]),
        plan.embedding,
        max(map(longest_lag, windows)),
    )
    good = np.isfinite(series.data)
    patterns: dict[bytes, int] = {}
    gaps = [patterns.setdefault(mask.tobytes(), row) for row, mask in enumerate(good)]
    alike = defaultdict(list)
    for k, (seed, target) in enumerate(pairs):
        if dead := [row for row in (seed, target) if row in series.faults]:
            faults[series.faults[dead[0]].message] += len(windows)
        else:
            alike[choose(seed, target), frozenset((gaps[seed], gaps[target]))].append(k)
    for w, window in enumerate(windows):
        for ((dim, lag), rows), members in alike.items():
            usable = good[min(rows)] & good[max(rows)]
            try:
                layout = lay_out(window, usable, dim, lag, plan.measure)
            except TooShortError as error:
                faults[str(error)] += len(members)
            else:
                yield _Group(layout, w, members)


def _chunks(groups: list[_Group], size: int) -> Iterator[list[_Group]]:
    """Bound how many pairs' surrogates are held at once."""
    chunk: list[_Group] = []
    held = 0
    for group in groups:
        for start in range(0, len(group.members), size):
            chunk.append(group._replace(members=group.members[start : start + size]))
            held += len(chunk[-1].members)
            if held >= size:
                yield chunk
                chunk, held = [], 0
    if chunk:
        yield chunk


def _test(groups: list[_Group], pairs: Array, series: Series, plan: Plan) -> list[Figures]:
    measure, count, seed = plan.measure, plan.n_surrogates, plan.seed
    ready = _ready(groups, pairs, series, plan)
    folds, rows = zip(*(_folded(g, pairs, series, ready[g.layout.frame.lag], plan) for g in groups))

    def scores(null: str) -> list:
        batches = [
            Batch(
                (with_null if measure.tested else with_draws)(g.layout, null, count, seed),
                own,
                ready[g.layout.frame.lag],
            )
            for g, own in zip(groups, rows)
        ]
        return score_batches(measure, batches, count, plan.n_jobs)

    if not measure.tested:
        null = "shuffle" if plan.null == "auto" else plan.null
        return [untested_figures(measure, *both) for both in scores(null)]
    found = [tested_figures(measure, to, fro, series.leverage) for to, fro in scores("auto")]
    if plan.null != "auto":
        decide = plan.null != "shuffle"
        found = [
            with_surrogates(figures, measure, centred(to.moved), centred(fro.moved), decide)
            for figures, (to, fro) in zip(found, scores(plan.null))
        ]
    for figures, group, fold in zip(found, groups, folds):
        frame, figures["folded"] = group.layout.frame, fold
        periodic = in_step(ready[frame.lag], pairs[group.members].tolist(), frame.rows)
        for name in ("p_value", "p_surrogate", "p_forward", "p_reverse"):
            figures[name][periodic] = np.nan
    return found


def _folded(
    group: _Group, pairs: Array, series: Series, ready: dict[int, Array], plan: Plan
) -> tuple[Array, list[tuple[int, int]]]:
    """Return each pair's fold and its rows; a folded series joins ``ready`` as ``~row``."""
    frame, rows = group.layout.frame, pairs[group.members].copy()
    layout = frame.rows, frame.blocks, frame.dim, frame.lag
    folds = np.array(
        [
            plan.measure.tested and choose_fold(ready[a], ready[b], *layout)
            for a, b in rows.tolist()
        ],
        int,
    )
    for k in np.flatnonzero(folds):
        row = rows[k, folds[k] - 1]
        if ~row not in ready:
            ready[~row] = np.nan_to_num(folded(series, row, frame.lag))
        rows[k, folds[k] - 1] = ~row
    return folds, [(a, b) for a, b in rows.tolist()]


def _ready(
    groups: list[_Group], pairs: Array, series: Series, plan: Plan
) -> dict[int, dict[int, Array]]:
    """Condition each series once for each lag at which it is used."""
    used = defaultdict(set)
    for group in groups:
        used[group.layout.frame.lag].update(pairs[group.members].ravel().tolist())
    tasks = [
        (part, lag)
        for lag, rows in used.items()
        for part in np.array_split(
            sorted(rows), min(len(rows), len(rows) * len(series.times) // 2**16 + 1)
        )
    ]
    done = thread_map(
        lambda task: _prepared(series, task[0], task[1], plan), tasks, plan.n_jobs, "Conditioning"
    )
    ready: dict[int, dict[int, Array]] = defaultdict(dict)
    for (rows, lag), block in zip(tasks, done):
        block[np.isnan(block)] = 0
        ready[lag].update(zip(rows.tolist(), block))
    return ready


def _prepared(series: Series, rows: Array, lag: int, plan: Plan) -> Array:
    return conditioned(series, rows, lag) if plan.measure.tested else z_scores(series, rows)
