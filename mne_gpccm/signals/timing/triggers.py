"""Decide whether two lists of triggers can be read in one way, and one only."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from ...core.typing import Array
from .events import Events
from .fitting import Match, fitted, paired
from .tracking import CANDIDATES, Search, chance_of_a_hit, likely_offsets, track

MAX_DRIFT = 0.0105  # 1%, and the error of its estimate
WIDEST_DRIFT = 0.06  # searched only so that a refusal can name it
TWO_TRIGGER_DRIFT = 0.0025  # beyond this, two triggers cannot tell drift from a loss
MOST = 0.8


class Reading(NamedTuple):
    """How two lists of triggers belong together."""

    matches: list[Match]
    """A match for each piece between jumps of the offset; none if there is no reading."""
    rivals: tuple[Match, ...] = ()
    """If there is none because several remain, those."""


class _Window(NamedTuple):
    """The triggers that the other pieces leave to one."""

    first: slice
    second: slice


def match_triggers(
    first: Events,
    second: Events,
    tolerance: float,
    rate: float = 1.0,
    offset: float | None = None,
) -> Reading:
    """Match triggers by their intervals and names, at a rate near the one given.

    A known ``offset`` at the start settles the first piece. The rate that is found may
    lie beyond ``MAX_DRIFT``, which is for the caller to refuse.
    """
    if min(len(first.onsets), len(second.onsets)) < 2:
        return Reading([])
    search, max_drift = Search(first.onsets, second.onsets, tolerance, rate, offset), MAX_DRIFT
    matches = track(search, max_drift)
    if _support(matches) < MOST * min(len(first.onsets), len(second.onsets)):
        wider = track(search, WIDEST_DRIFT)
        if _support(wider) > _support(matches) + 1 and _credible(search, wider, WIDEST_DRIFT):
            matches, max_drift = wider, WIDEST_DRIFT
    barred: list[Match] = []
    while matches := _without_strays(search, matches, first.names, second.names):
        if not _credible(search, matches, max_drift):
            break
        main = max(matches, key=_size)
        contests = [
            [match] if k == 0 and offset is not None else [match, *_rivals(search, match, window)]
            for k, (match, window) in enumerate(zip(matches, _windows(matches)))
        ]
        left = [_unbeaten(contest, first.names, second.names) for contest in contests]
        lost = [m for m, own in zip(matches, left) if len(own) == 1 and own[0] is not m]
        if lost and len(barred) < CANDIDATES:
            barred += lost
            matches = track(search, max_drift, barred)
            continue
        settled = [m for m, own in zip(matches, left) if len(own) == 1 and own[0] is m]
        if any(match is main for match in settled):
            return Reading(settled)
        return Reading([], next(tuple(c) for c in contests if c[0] is main))
    return Reading([])


def _size(match: Match) -> int:
    return len(match.first)


def _support(matches: list[Match]) -> int:
    """Count the pairs, less two for each jump, which could make as many."""
    return sum(map(_size, matches)) - 2 * max(len(matches) - 1, 0)


def _windows(matches: list[Match]) -> Iterator[_Window]:
    for before, after in zip([None, *matches], [*matches[1:], None]):
        yield _Window(
            slice(before.first[-1] + 1 if before else 0, after.first[0] if after else None),
            slice(before.second[-1] + 1 if before else 0, after.second[0] if after else None),
        )


def _without_strays(
    search: Search, matches: list[Match], first: Array, second: Array
) -> list[Match]:
    """Drop the lesser pieces that may be luck, or that pair other names than the main one."""
    if len(matches) < 2:
        return matches
    main, hit = max(matches, key=_size), _chance_of_a_pair(search)
    twins = set(zip(first[main.first], second[main.second]))
    seen_first = set(first[main.first[0] : main.first[-1] + 1])
    seen_second = set(second[main.second[0] : main.second[-1] + 1])
    kept = []
    for match, window in zip(matches, _windows(matches)):
        few, many = sorted((len(search.first[window.first]), len(search.second[window.second])))
        span = min(np.ptp(match.first), np.ptp(match.second))
        luck = few * many * special.bdtrc(_size(match) - 2, span, hit)
        renamed = [
            a in seen_first and b in seen_second and (a, b) not in twins
            for a, b in zip(first[match.first], second[match.second])
        ]
        if match is main or (
            np.mean(renamed) <= 0.5 and (luck < 0.01 or _size(match) >= MOST * many)
        ):
            kept.append(match)
    return fitted(search.first, search.second, kept, search.tolerance, search.rate)


def _chance_of_a_pair(search: Search) -> float:
    """Allow for intervals that are alike, which match more often than random times do."""
    a, b = np.sort(np.diff(search.first)), np.diff(search.second)
    alike = a.searchsorted(b + search.tolerance) - a.searchsorted(b - search.tolerance)
    random = max(chance_of_a_hit(times, search.tolerance) for times in search[:2])
    # Even spacing is not luck: it is caught by its rivals.
    return max(random, min(alike.mean() / len(a), 0.1))


def _credible(search: Search, matches: list[Match], max_drift: float) -> bool:
    a, b, tolerance, rate, _ = search
    n, pieces = sum(map(_size, matches)), len(matches)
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
    hit = _chance_of_a_pair(search)
    if complete:
        hit = max(chance_of_a_hit(times, tolerance) for times in (a, b))
    drift = min(max_drift, 2 * abs(head.rate - rate) + TWO_TRIGGER_DRIFT)
    tries = np.log(len(a) * len(b) * (1 + 2 * drift * min(np.ptp(a), np.ptp(b)) / tolerance))
    tries += (pieces - 1) * np.log(len(a) * len(b) / pieces**2)
    # One trigger of each piece matches by construction; the others would have to by luck.
    luck = special.bdtrc(n - pieces - 1, max(few, n) - pieces, hit)
    return bool(luck == 0 or tries + np.log(luck) < np.log(0.5 if complete else 0.01))


def _rivals(search: Search, match: Match, window: _Window) -> Iterator[Match]:
    """Yield other offsets for a piece, unless their misses rule them out."""
    a, b, tolerance = search.first[window.first], search.second[window.second], search.tolerance
    if len(a) < len(b):
        offsets = [-match.rate * o for o in likely_offsets(b, a, 1 / match.rate, tolerance, 24)]
    else:
        offsets = likely_offsets(a, b, match.rate, tolerance, 24)
    for offset in offsets:
        rival = paired(a, b, offset, match.rate, tolerance)
        rival = rival._replace(
            first=rival.first + window.first.start, second=rival.second + window.second.start
        )
        if abs(offset - match.offset) > 2 * tolerance and _competes(rival, match):
            yield rival


def _competes(rival: Match, match: Match) -> bool:
    n, top = _size(rival), _size(match)
    if n >= max(top - max(2, 0.1 * top), 0.6 * top, 2):
        return True
    # Ends of trials match as well as their starts do, and fewer starts may have been lost.
    shared = np.isin(rival.first, match.first) & np.isin(rival.second, match.second)
    if n < max(4, top / 4) or shared.mean() > 0.25:
        return False
    return n > 0.55 * top or n >= MOST * (1 + min(np.ptp(rival.first), np.ptp(rival.second)))


def _unbeaten(contest: list[Match], first: Array, second: Array) -> list[Match]:
    """Keep the readings that no other beats by its names."""
    if len(contest) == 1:
        return contest
    twins = [Counter(zip(first[match.first], second[match.second])) for match in contest]
    same = [sum(n for (a, b), n in own.items() if a == b) / own.total() for own in twins]
    patterns = np.array([_pattern(own) for own in twins])
    if patterns.max() >= 4:
        clear = patterns > 0.5 * patterns.max()
        contest, same = (
            [m for m, ok in zip(contest, clear) if ok],
            np.compress(clear, same).tolist(),
        )
    if max(same) >= MOST:
        return [match for match, share in zip(contest, same) if share > 0.5]
    return contest


def _pattern(twins: Counter[tuple[str, str]]) -> int:
    """Count the pairs that one renaming gets right, beyond a guess of the commonest name."""
    gains, right = [], 0
    for side in (0, 1):
        best: Counter[str] = Counter()
        others: Counter[str] = Counter()
        for names, count in twins.items():
            best[names[side]] = max(best[names[side]], count)
            others[names[1 - side]] += count
        gains.append(sum(count for count in best.values() if count > 1) - max(others.values()))
        right = max(right, best.total())
    return max(min(gains), 0) if right >= 0.9 * twins.total() else 0
