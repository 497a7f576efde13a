"""Sort events into the kinds that share a response."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from ...core.typing import Array
from ..timing.labels import Label

MIN_REPEATS = 3


class _Word(NamedTuple):
    place: tuple[int, int]  # the recording, and the position in its name
    text: str


def by_label(labels: Array) -> list[Array]:
    """Return the rows of each label."""
    return _grouped(list(labels))


def by_kind(labels: Array, least: int = MIN_REPEATS) -> list[Array]:
    """Return the rows of each kind: a label that occurs ``least`` times, or rarer ones pooled.

    Rare labels lose their most varied word or number until they are frequent, so "go/17"
    and "go/18" are one kind, and "nogo/19" is another.
    """
    counts = Counter(labels)
    rare = {label: _words(label) for label, count in counts.items() if count < least}
    variety = Counter(word.place for word in set().union(*rare.values()))
    kinds: dict[Label, frozenset[_Word]] = {}
    for place in sorted(variety, key=lambda place: (variety[place], place), reverse=True):
        rare = {label: frozenset(w for w in own if w.place != place) for label, own in rare.items()}
        totals: Counter[frozenset[_Word]] = Counter()
        for label, words in rare.items():
            totals[words] += counts[label]
        frequent = [words for words, total in totals.items() if total >= least]
        for label, words in list(rare.items()):
            # An event that one recording lacks has the other's words only.
            wider = [own for own in frequent if own >= words] if None in label.written else []
            if len(wider) == 1 or words in frequent:
                kinds[label] = wider[0] if len(wider) == 1 else words
                del rare[label]
    kinds |= dict.fromkeys(rare, frozenset())
    return _grouped([kinds.get(label, label) for label in labels])


def _words(label: Label) -> frozenset[_Word]:
    return frozenset(
        _Word((side, position), text)
        for side, name in enumerate(label.written)
        for position, text in enumerate(re.findall(r"\d+|[^\W\d_]+", name or ""))
    )


def _grouped(keys: list[object]) -> list[Array]:
    rows: dict[object, list[int]] = {}
    for row, key in enumerate(keys):
        rows.setdefault(key, []).append(row)
    return [np.array(own) for own in rows.values()]
