"""Decide whether two lists of triggers can be read in one way, and one only."""

from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import special

from ...core.typing import Array
from .events import Events
from .fitting import USUAL_DRIFT, Match, fitted
from .rivals import MOST, rivals_of, unbeaten, windows_of
from .tracking import CANDIDATES, Search, track

MAX_DRIFT = 0.0105  # 1%, and the error of its estimate
WIDEST_DRIFT = 0.06  # searched only so that a refusal can name it
TWO_TRIGGER_DRIFT = 0.0025  # beyond this, two triggers cannot tell drift from a loss


class Reading(NamedTuple):
    """How two lists of triggers belong together."""

    matches: list[Match]
    """A match for each piece between jumps of the offset; none if there is no reading."""
    rivals: tuple[Match, ...] = ()
    """If there is none because several remain, those."""


def match_triggers(
    first: Events,
    second: Events,
    tolerance: float,
    rate: float = 1.0,
    offset: float | None = None,
) -> Reading:
    """Match triggers by their intervals and names, at a rate near the one given.

    A known ``offset`` settles the first piece, which must bear it out. The rate that is found may
    lie beyond ``MAX_DRIFT``, which is for the caller to refuse.
    """
    if min(len(first.onsets), len(second.onsets)) < 2:
        return Reading([])
    search = Search(first.onsets, second.onsets, tolerance, rate, offset)
    reading = _read(search, first.names, second.names)
    # Events that only one recording marks, such as responses, bury the rest in lucky hits.
    if reading.matches:
        main = max(reading.matches, key=lambda match: match.size)
        kept = is_shared(first.names, main.first), is_shared(second.names, main.second)
        again = _read_some(search, first, second, *kept) if main.size < min(map(sum, kept)) else []
        if any(np.isin(main.first, match.first).mean() > 0.5 for match in again):
            return Reading(again)
    elif not reading.rivals:
        most = 3 * min(len(first.names), len(second.names))
        kept = _is_rarer(first.names, most), _is_rarer(second.names, most)
        return Reading(_read_some(search, first, second, *kept))
    return reading


def is_shared(names: Array, matched: Array) -> Array:
    """Mark the triggers of all names but those that seldom have a match."""
    _, kinds = np.unique(names, return_inverse=True)
    seen = np.bincount(kinds[matched.min() : matched.max() + 1], minlength=kinds.max() + 1)
    found = np.bincount(kinds[matched], minlength=kinds.max() + 1)
    shares = found / np.maximum(seen, 1)
    # Where trials are numbered, every name is new.
    numbered = np.mean(seen[kinds[matched]] == 1) > 0.5
    return np.where(seen > 0, shares >= shares[kinds[matched]].mean() / 3, numbered)[kinds]


def _is_rarer(names: Array, most: int) -> Array:
    _, kinds, counts = np.unique(names, return_inverse=True, return_counts=True)
    return counts[kinds] <= most


def _read_some(search: Search, first: Events, second: Events, *kept: Array) -> list[Match]:
    """Read the triggers again without some of them, if that is a different question."""
    if all(own.all() for own in kept) or min(map(sum, kept)) < 3:
        return []
    a, b = map(np.flatnonzero, kept)
    search = search._replace(first=first.onsets[a], second=second.onsets[b])
    matches = _read(search, first.names[a], second.names[b]).matches
    return [match._replace(first=a[match.first], second=b[match.second]) for match in matches]


def _read(search: Search, first: Array, second: Array) -> Reading:
    """Track the triggers, and keep the pieces that have no rival; the arrays are names."""
    max_drift = MAX_DRIFT
    barred: list[Match] = []
    matches = track(search, max_drift)
    if _support(matches) < MOST * min(len(first), len(second)):
        # A false drift can stand in for several small jumps, and jumps for a large drift.
        for other in (USUAL_DRIFT, WIDEST_DRIFT):
            found = track(search, other)
            if _support(found) > _support(matches) and _credible(search, found, other):
                matches, max_drift = found, other
    while matches := _without_strays(search, matches, first, second):
        anchored = _is_anchored(search, matches[0])
        if not anchored and (
            search.offset is not None or not _credible(search, matches, max_drift)
        ):
            break
        contests = [[m, *rivals_of(search, m, w)] for m, w in zip(matches, windows_of(matches))]
        if anchored:
            contests[0] = matches[:1]
        left = [unbeaten(contest, first, second) for contest in contests]
        lost = [m for m, own in zip(matches, left) if not any(m is other for other in own)]
        if lost and len(barred) < CANDIDATES:
            barred += lost
            matches = track(search, max_drift, barred)
            continue
        main = 0 if anchored else int(np.argmax([match.size for match in matches]))
        alone = [len(own) == 1 and own[0] is match for match, own in zip(matches, left)]
        if not alone[main]:
            return Reading([], tuple(contests[main]))
        return Reading(list(compress(matches, alone)))
    return Reading([])


def _is_anchored(search: Search, match: Match) -> bool:
    """Tell whether a piece bears out the known offset, beyond luck."""
    if search.offset is None or abs(match.offset - search.offset) > search.tolerance:
        return False
    hit = search.hit_chance
    tries = 1 + min(match.first[-1], match.second[-1])
    return bool(special.bdtrc(match.size - 1, tries, hit) < 1e-3)


def _support(matches: list[Match]) -> int:
    """Count the pairs, less two for each jump, which could make as many."""
    return sum(match.size for match in matches) - 2 * max(len(matches) - 1, 0)


def _without_strays(
    search: Search, matches: list[Match], first: Array, second: Array
) -> list[Match]:
    """Drop the lesser pieces that may be luck, or that pair other names than the main one."""
    if len(matches) < 2:
        return matches
    main, hit = max(matches, key=lambda match: match.size), _chance_of_a_pair(search)
    twins = set(zip(first[main.first], second[main.second]))
    seen_first = set(first[main.first[0] : main.first[-1] + 1])
    seen_second = set(second[main.second[0] : main.second[-1] + 1])
    kept = []
    for match, window in zip(matches, windows_of(matches)):
        few, many = sorted((len(search.first[window.first]), len(search.second[window.second])))
        span = min(np.ptp(match.first), np.ptp(match.second))
        luck = few * many * special.bdtrc(match.size - 2, span, hit)
        renamed = [
            a in seen_first and b in seen_second and (a, b) not in twins
            for a, b in zip(first[match.first], second[match.second])
        ]
        complete = match.size >= MOST * many or 2 < few == match.size >= many - 2
        credible = np.mean(renamed) <= 0.5 and (luck < 0.01 or complete)
        if credible or match is main or _is_anchored(search, match):
            kept.append(match)
    return fitted(search.first, search.second, kept, search.tolerance, search.rate)


def _chance_of_a_pair(search: Search) -> float:
    """Allow for intervals that are alike, which match more often than random times do."""
    a, b = np.sort(np.diff(search.first)), np.diff(search.second)
    alike = a.searchsorted(b + search.tolerance) - a.searchsorted(b - search.tolerance)
    random = search.hit_chance
    # Even spacing is not luck: it is caught by its rivals.
    return max(random, min(alike.mean() / len(a), 0.2))


def _credible(search: Search, matches: list[Match], max_drift: float) -> bool:
    a, b, tolerance, rate, _ = search
    n, pieces = sum(match.size for match in matches), len(matches)
    if n == len(a) == len(b) and pieces == 1:
        slack = abs(matches[0].rate - rate) * np.ptp(b) - TWO_TRIGGER_DRIFT * np.ptp(b)
        return n > 2 or slack <= tolerance
    head, tail = matches[0], matches[-1]
    few = min(
        np.sum((a >= head.mapped(b[0]) - tolerance) & (a <= tail.mapped(b[-1]) + tolerance)),
        np.sum((head.mapped(b) >= a[0] - tolerance) & (tail.mapped(b) <= a[-1] + tolerance)),
    )
    if n < max(2 * pieces + 1, few / 3):
        return False
    complete = n >= MOST * min(len(a), len(b))
    hit = search.hit_chance if complete else _chance_of_a_pair(search)
    drift = min(max_drift, 2 * abs(head.rate - rate) + TWO_TRIGGER_DRIFT)
    tries = np.log(len(a) * len(b) * (1 + 2 * drift * min(np.ptp(a), np.ptp(b)) / tolerance))
    tries += (pieces - 1) * np.log(len(a) * len(b) / pieces**2)
    # One trigger of each piece matches by construction; the others would have to by luck.
    luck = special.bdtrc(n - pieces - 1, max(few, n) - pieces, hit)
    return bool(luck == 0 or tries + np.log(luck) < np.log(0.5 if complete else 0.01))
