"""Score many pairs in both directions, preparing each series once."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..core.frame import Frame
from ..core.threads import thread_map
from ..core.typing import Array
from ..measures.base import Measure, Scores

CACHED_SAMPLES = 2_000_000


class Batch(NamedTuple):
    """Pairs that share a frame."""

    frame: Frame
    pairs: Array
    data: Mapping[int, Array]  # prepared series, by row


def score_batches(
    measure: Measure, batches: list[Batch], n_surrogates: int, n_jobs: int | None
) -> list[tuple[Scores, Scores]]:
    """Return each batch's forward and reverse scores, a pair to a row.

    A task is one effect with all of its causes: effects are the larger to prepare and
    to hold, so each lives only as long as its task.
    """
    tasks: dict[tuple[int, bool, int], set[int]] = defaultdict(set)
    for b, batch in enumerate(batches):
        for backwards in (False, True) if measure.mirrored else (False,):
            for seed, target in batch.pairs.tolist():
                tasks[b, backwards, target].add(seed)
                tasks[b, backwards, seed].add(target)

    def view(b: int, backwards: bool, row: int) -> tuple[Array, Frame]:
        x, frame = batches[b].data[row], batches[b].frame
        # A window or a condition has its own mean and scale.
        used = x.take(frame.rows)
        mean = used.sum() / len(used)
        x = (x - mean) / np.sqrt(max(used @ used / len(used) - mean**2, 1e-12))
        return (x[::-1], frame.reversed) if backwards else (x, frame)

    largest = max(batch.frame.n_times * max(batch.frame.n_versions, 1) for batch in batches)

    @lru_cache(maxsize=CACHED_SAMPLES // largest + 1)
    def cause(b: int, backwards: bool, row: int) -> Any:
        return measure.cause(*view(b, backwards, row))

    def run(task: tuple[int, bool, int]) -> dict[int, Scores]:
        x, frame = view(*task)
        effect = measure.effect(x, frame)
        return {
            row: measure.score(cause(*task[:2], row), effect, frame) for row in sorted(tasks[task])
        }

    done = dict(zip(tasks, thread_map(run, list(tasks), n_jobs, "Testing pairs")))

    def stacked(b: int, backwards: bool, pairs: Array) -> Scores:
        scores = [done[b, backwards, effect][cause] for cause, effect in pairs.tolist()]
        observed, surrogate = (np.array(part, float) for part in zip(*scores))
        surplus = max(surrogate.shape[1] - n_surrogates, 0) // 2
        return Scores(observed, surrogate[:, surplus : surrogate.shape[1] - surplus])

    def directed(b: int, pairs: Array) -> Scores:
        scores = stacked(b, False, pairs)
        if not measure.mirrored:
            return scores
        observed, surrogate = stacked(b, True, pairs[:, ::-1])
        observed[:, 1:] = observed[:, :0:-1]
        return Scores((scores.observed + observed) / 2, (scores.surrogate + surrogate) / 2)

    results = []
    for b, batch in enumerate(batches):
        observed, surrogate = directed(b, batch.pairs[:, ::-1])
        # Delaying the target by s misaligns the pair as delaying the seed by n - s does.
        results.append((directed(b, batch.pairs), Scores(observed, surrogate[:, ::-1])))
    return results
