"""The two ways to treat a measure: test its direction, or only rank it among surrogates."""

from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ...core.frame import Frame
from ...core.normalising import folded, normalised, z_scores
from ...core.series import Series, edges_of, slices
from ...core.threads import map_rows, thread_map, together
from ...core.typing import Array, Columns
from ...measures.base import Scores
from ..combining import ResponseEvidence, ResponsePrior, under_one_error_rate, with_response
from ..nulls import far_surrogates, with_draws, with_null
from ..plan import Plan
from .direction import above_chance, exceeded_shares, jackknife_p_values, ranked, strengths_of
from .folding import choose_folds
from .layout import MIN_GAPPED_LAGS, MIN_LAGS, Demand, Layout
from .periodic import in_step
from .scoring import Batch, score_batches

N_FOLDED = 10  # a fold is the best of about so many lags and sides, which its rank must allow for
VALUES_AT_ONCE = 2**16


class Group(NamedTuple):
    """Pairs that have one embedding and the same usable samples."""

    layout: Layout
    window: Series
    pairs: Array
    """Rows of the series that is tested."""
    window_pairs: Array
    """The same, as rows of ``window``."""
    places: Array
    """Of those pairs among all."""


class _Scored(NamedTuple):
    """A group's scores, forward and reverse, under each null."""

    shifted: tuple[Scores, Scores]
    far: Array
    """Marks the shifts that leave no link."""
    drawn: tuple[Scores, Scores] | None
    response: ResponseEvidence | None

    def take(self, pairs: slice) -> "_Scored":
        shifted, far, drawn, response = self
        return _Scored(
            (shifted[0].take(pairs), shifted[1].take(pairs)),
            far,
            drawn and (drawn[0].take(pairs), drawn[1].take(pairs)),
            response and response.take(pairs),
        )


@dataclass(frozen=True)
class Strategy(ABC):
    """How series are prepared for a measure, and what is made of its scores."""

    plan: Plan

    @property
    @abstractmethod
    def demand(self) -> Demand:
        """What it needs of the data."""

    @abstractmethod
    def prepared(self, series: Series, rows: Array, lag: int) -> Array:
        """Return some rows as the measure takes them."""

    @abstractmethod
    def tested(self, series: Series, groups: list[Group]) -> list[Columns]:
        """Score the groups' pairs."""

    def _prepare(self, series: Series, groups: list[Group]) -> dict[int, dict[int, Array]]:
        """Prepare each row once for each lag at which it is used; gaps become zeros."""
        used = defaultdict(set)
        for group in groups:
            used[group.layout.frame.lag].update(group.pairs.ravel().tolist())
        size = VALUES_AT_ONCE // len(series.times) + 1
        tasks = [
            (part, lag)
            for lag, rows in used.items()
            for part in np.array_split(sorted(rows), -(-len(rows) // size))
        ]
        done = thread_map(
            lambda task: self.prepared(series, *task), tasks, self.plan.n_jobs, "Normalising"
        )
        ready: dict[int, dict[int, Array]] = defaultdict(dict)
        for (rows, lag), block in zip(tasks, done):
            block[np.isnan(block)] = 0
            ready[lag].update(zip(rows.tolist(), block))
        return ready

    def _scores(self, batches: list[Batch]) -> list[tuple[Scores, Scores]]:
        return score_batches(self.plan.measure, batches, self.plan.n_surrogates, self.plan.n_jobs)


@dataclass(frozen=True)
class Ranking(Strategy):
    """For a statistic that no null can turn into a test of coupling."""

    @property
    def demand(self) -> Demand:
        """Only the measure's own states."""
        return Demand(self.plan.measure.least_states, needs_past=False, asked_lags=0, least_lags=0)

    def prepared(self, series: Series, rows: Array, lag: int) -> Array:
        """Standardise, and nothing more."""
        return z_scores(series, rows)

    def tested(self, series: Series, groups: list[Group]) -> list[Columns]:
        """Rank the statistic among surrogates, which are shuffles by default."""
        plan, ready = self.plan, self._prepare(series, groups)
        null = "shuffle" if plan.null == "auto" else plan.null
        batches = [
            Batch(
                with_draws(layout, null, plan.n_surrogates, plan.seed),
                pairs,
                ready[layout.frame.lag],
            )
            for layout, _, pairs, *_ in groups
        ]
        return [
            ranked(plan.measure, strengths_of(*both)) | {"folded": 0}
            for both in self._scores(batches)
        ]


@dataclass(frozen=True)
class DirectionTest(Strategy):
    """Tests a direction against shifts and by the jackknife.

    Shifts test independence, not symmetry, and hold few independent draws. So a measure's
    p-value is the larger of their exceedance share and that of a block jackknife.
    """

    prior: ResponsePrior | None = None

    @property
    def demand(self) -> Demand:
        """A past and a future for each state, and enough of them for the jackknife."""
        return Demand(self.plan.measure.least_states, True, MIN_LAGS, MIN_GAPPED_LAGS)

    def prepared(self, series: Series, rows: Array, lag: int) -> Array:
        """Normalise."""
        return normalised(series, rows, lag)

    def tested(self, series: Series, groups: list[Group]) -> list[Columns]:
        """Fold where that helps, score, and test."""
        plan, ready = self.plan, self._prepare(series, groups)
        folds = [
            choose_folds(ready[g.layout.frame.lag], g.pairs, g.layout.frame, plan.n_jobs)
            for g in groups
        ]
        pairs = [_with_folds(series, *each, ready) for each in zip(groups, folds)]

        def frames(null: str) -> list[Frame]:
            return [with_null(g.layout, null, plan.n_surrogates, plan.seed) for g in groups]

        def scores(frames: list[Frame]) -> list[tuple[Scores, Scores]]:
            return self._scores([Batch(f, own, ready[f.lag]) for f, own in zip(frames, pairs)])

        def periodic() -> list[Array]:
            return [
                in_step(ready[g.layout.frame.lag], g.pairs, g.layout.frame.rows) for g in groups
            ]

        shifting = frames("auto")
        shifted, meanwhile = together(
            lambda: scores(shifting),
            lambda: (self._responses(groups, folds), periodic()),
            plan.n_jobs,
        )
        responses, rhythmic = meanwhile
        far = [far_surrogates(frame, plan.n_surrogates) for frame in shifting]
        drawn = [None] * len(groups) if plan.null == "auto" else scores(frames(plan.null))
        found = [
            self._tested(series.leverage, _Scored(*each))
            for each in zip(shifted, far, drawn, responses)
        ]
        for columns, fold, untestable in zip(found, folds, rhythmic):
            columns["folded"] = fold
            columns["p_surrogate"] = np.minimum(
                columns["p_surrogate"] * np.where(fold, N_FOLDED, 1), 1
            )
            for name in ("p_value", "p_surrogate", "p_forward", "p_reverse"):
                columns[name][untestable] = np.nan
        return found

    def _responses(self, groups: list[Group], folds: list[Array]) -> list[ResponseEvidence | None]:
        """Test the responses of all of a window's groups at once."""
        if self.prior is None:
            return [None] * len(groups)
        found: list[ResponseEvidence | None] = []
        for window, members in groupby(zip(groups, folds), lambda each: each[0].window):
            pairs, places, own = zip(
                *((group.window_pairs, group.places, fold) for group, fold in members)
            )
            evidence = self.prior.evidence(
                window,
                np.vstack(pairs),
                np.concatenate(places),
                np.concatenate(own),
                self.plan.n_surrogates,
            )
            found += map(evidence.take, slices(edges_of(list(map(len, pairs)))))
        return found

    def _tested(self, leverage: float, scored: _Scored) -> Columns:
        n_pairs, n_surrogates = scored.shifted[0].surrogate.shape
        parts = map_rows(
            lambda part: self._columns(leverage, scored.take(part)),
            n_pairs,
            n_surrogates // 2 + 1,
            self.plan.n_jobs,
            "Ranking",
        )
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _columns(self, leverage: float, scored: _Scored) -> Columns:
        measure, (shifted, far, drawn, response) = self.plan.measure, scored
        forward, reverse = map(above_chance, shifted)
        strengths = strengths_of(forward, reverse)
        # Near shifts keep some of a link. They belong in a rank, but are no sample of chance.
        unlinked = [Scores(own.observed, own.surrogate[:, far]) for own in (forward, reverse)]
        p = jackknife_p_values(measure, unlinked[0], unlinked[1], leverage)
        p = p.at_least(exceeded_shares(measure, strengths_of(*unlinked)))
        if response is not None:
            p = under_one_error_rate(p, strengths, response)
        if drawn is not None:
            strengths = strengths_of(
                forward._replace(surrogate=above_chance(drawn[0]).surrogate),
                reverse._replace(surrogate=above_chance(drawn[1]).surrogate),
            )
        if response is not None:
            strengths = with_response(strengths, response)
        # Shuffles reject for any two series with a memory, so they have no say in a verdict.
        if self.plan.null not in ("auto", "shuffle"):
            p = p.at_least(exceeded_shares(measure, strengths))
        return ranked(measure, strengths) | dict(zip(("p_value", "p_forward", "p_reverse"), p))


def strategy_for(plan: Plan, prior: ResponsePrior | None = None) -> Strategy:
    """Choose by whether the measure can be tested."""
    return DirectionTest(plan, prior) if plan.measure.tested else Ranking(plan)


def _with_folds(
    series: Series, group: Group, folds: Array, ready: dict[int, dict[int, Array]]
) -> Array:
    """Return the group's pairs with folded series in place; those join ``ready`` as ``~row``."""
    pairs, lag = group.pairs.copy(), group.layout.frame.lag
    at = np.flatnonzero(folds), folds[folds > 0] - 1
    if len(rows := np.setdiff1d(pairs[at], ~np.array(list(ready[lag])))):
        sizes = normalised(folded(series, rows, lag), np.arange(len(rows)), lag)
        ready[lag].update(zip((~rows).tolist(), np.nan_to_num(sizes)))
    pairs[at] = ~pairs[at]
    return pairs
