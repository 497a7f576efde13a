"""Set the response prior beside the cross map, under one error rate."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.normalising import folded
from ..core.series import Series
from ..core.typing import Array
from ..core.whitening import Whitened, whiten
from .cross_map.direction import PValues, Strengths
from .response.chromophores import shared_targets
from .response.scores import ResponseScores, ResponseTest

# Shares of the error rate, which add up to one. Most links are nearly linear, and on those the
# cross map adds nothing; it and the folded series are there for the few that are not.
RESPONSE_SHARE, MAP_SHARE, FOLDED_SHARE = 0.9, 0.05, 0.05
ALONE_SHARE = 0.05  # of the response test's, for a source's row without its blend or its partner
INDEPENDENT = 2.0  # s from one independent sample to the next, as the cross map counts them


class ResponseEvidence(NamedTuple):
    """What the response test says of some pairs."""

    strength: Array
    """In nats per sample and signed as a direction: as recorded, then the surrogates'."""
    p_value: Array
    """Divided by its share of the error rate."""

    def take(self, pairs: slice) -> "ResponseEvidence":
        """Keep some pairs."""
        return ResponseEvidence(self.strength[pairs], self.p_value[pairs])

    def strength_like(self, strengths: Strengths) -> Array:
        """Keep as many evenly spread surrogates as the cross map has."""
        have, wanted = self.strength.shape[1], strengths.forward.shape[1]
        if have == wanted:
            return self.strength
        return self.strength[:, np.r_[0, np.linspace(1, have - 1, wanted - 1).round().astype(int)]]


@dataclass(frozen=True)
class ResponsePrior:
    """The response test of a set of pairs."""

    test: ResponseTest
    rows: Whitened
    pairs: Array
    pooled: Array | None = None
    """By pair, the row of HbO and HbR together if that is to be tested, or else -1."""

    def evidence(
        self, series: Series, pairs: Array, which: Array, folds: Array, n_surrogates: int
    ) -> ResponseEvidence:
        """Test some pairs on the selected samples; those with a fold also with that series folded.

        ``pairs`` are their rows in ``series``, and ``which`` their places among all.
        """
        tested, shares = self.pairs[which], np.full(len(which), RESPONSE_SHARE)
        if self.pooled is not None:
            kinds = np.array([series.nodes[row].chromophore for row in pairs[:, 1]])
            tested[:, 1] = shared_targets(
                self.test, self.rows, tested, self.pooled[which], kinds, series.selected
            )
            # The real part can blend or pool amiss, so the row alone keeps a share of its own.
            both = self.test.scores(self.rows, np.r_[tested, pairs], series.selected).p_value
            alone = both[len(pairs) :] / ALONE_SHARE < both[: len(pairs)] / (1 - ALONE_SHARE)
            tested[alone] = pairs[alone]
            shares *= np.where(alone, ALONE_SHARE, 1 - ALONE_SHARE)
        found = _evidence(
            self.test.scores(self.rows, tested, series.selected, n_surrogates), shares
        )
        if len(which := np.flatnonzero(folds)):
            other = _evidence(
                self._folded(series, pairs[which], folds[which], n_surrogates), FOLDED_SHARE
            )
            better = other.p_value < found.p_value[which]
            for ours, theirs in zip(found, other):
                ours[which[better]] = theirs[better]
        return found

    def _folded(self, series: Series, pairs: Array, folds: Array, count: int) -> ResponseScores:
        at, side = np.arange(len(pairs)), folds - 1
        sizes = folded(series, pairs[at, side], round(series.pace))
        rows = [whiten(sizes, self.test.grid, 1), self.rows.take(pairs[at, 1 - side])]
        places = np.c_[at + len(at) * side, at + len(at) * (1 - side)]
        return self.test.scores(Whitened.joined(rows), places, series.selected, count)


def with_response(strengths: Strengths, evidence: ResponseEvidence) -> Strengths:
    """Let the prior that sees the larger difference between the two directions set it."""
    shared, response = np.minimum(*strengths), evidence.strength_like(strengths)
    difference = strengths.forward - strengths.reverse
    difference += (np.abs(response) > np.abs(difference)) * (response - difference)
    return Strengths(shared + np.maximum(difference, 0), shared - np.minimum(difference, 0))


def under_one_error_rate(
    cross_map: PValues, strengths: Strengths, evidence: ResponseEvidence
) -> PValues:
    """Take the smaller weighted p-value of those priors that point the way the direction does.

    ``strengths`` are the cross map's own.
    """
    by_map = strengths.forward[:, 0] - strengths.reverse[:, 0]
    by_response = evidence.strength[:, 0]
    sign = np.sign(np.where(np.abs(by_response) > np.abs(by_map), by_response, by_map))
    p = np.minimum(
        np.where(np.sign(by_map) == sign, cross_map.direction / MAP_SHARE, 1),
        np.where(np.sign(by_response) == sign, evidence.p_value, 1),
    ).clip(max=1)
    # A direction implies a dependence that way.
    return PValues(
        p,
        np.where(sign > 0, np.minimum(cross_map.forward, p), cross_map.forward),
        np.where(sign < 0, np.minimum(cross_map.reverse, p), cross_map.reverse),
    )


def _evidence(scores: ResponseScores, share: float | Array) -> ResponseEvidence:
    # The real part holds as much evidence as the imaginary part, z² / 2, that is tested.
    z = np.hstack([scores.observed[:, None].astype(np.float32), scores.surrogate])
    per_sample = (INDEPENDENT / scores.duration[:, None]).astype(np.float32)
    return ResponseEvidence(z * np.abs(z) * per_sample, scores.p_value / share)
