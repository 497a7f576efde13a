"""Score many pairs in both directions, preparing each effect once."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ...core.frame import Frame
from ...core.threads import thread_map
from ...core.typing import Array
from ...measures.base import BatchedMeasure, Measure, Scores
from ..nulls import surrogates_of

SAMPLES_A_TASK = 40_000  # of effects that are prepared together
LONGEST_IN_PARALLEL = 250_000  # states, beyond which one prepared effect takes some 300 MB
PAIRS_AT_ONCE = 64
CAUSES_AN_EFFECT = 3  # that are prepared together


class Batch(NamedTuple):
    """Pairs that share a frame."""

    frame: Frame
    pairs: Array
    data: Mapping[int, Array]  # prepared series, by row


class _Task(NamedTuple):
    """Some effects with all of their causes. Effects are the larger to prepare and to hold."""

    batch: Batch
    backwards: bool
    links: Array  # (cause, effect) by row
    places: Array  # of the links among the batch's


def score_batches(
    measure: Measure, batches: list[Batch], n_surrogates: int, n_jobs: int | None
) -> list[tuple[Scores, Scores]]:
    """Return each batch's forward and reverse scores, a pair to a row."""
    times = (False, True) if measure.mirrored else (False,)
    tasks = [[list(_tasks(measure, batch, backwards)) for backwards in times] for batch in batches]
    every = [task for batch in tasks for part in batch for task in part]
    if max(len(batch.frame.rows) for batch in batches) > LONGEST_IN_PARALLEL:
        n_jobs = 1
    done = iter(thread_map(lambda task: _scored(measure, task), every, n_jobs, "Testing pairs"))
    results = []
    for batch, (frame, *_) in zip(tasks, batches):
        observed, surrogate = _gathered(batch[0], done)
        if measure.mirrored:
            mirror = _gathered(batch[1], done)
            mirror.observed[:, 1:] = mirror.observed[:, :0:-1]  # its blocks run backwards
            observed, surrogate = (
                (observed + mirror.observed) / 2,
                (surrogate + mirror.surrogate) / 2,
            )
        surrogate, half = surrogates_of(surrogate, frame, n_surrogates), len(observed) // 2
        # Delaying the target by s misaligns the pair as delaying the seed by n - s does.
        results.append(
            (
                Scores(observed[:half], surrogate[:half]),
                Scores(observed[half:], surrogate[half:, ::-1]),
            )
        )
    return results


def _tasks(measure: Measure, batch: Batch, backwards: bool) -> Iterator[_Task]:
    """Cover the forward links, then the reverse ones; in reversed time each is turned round."""
    links = np.vstack([batch.pairs, batch.pairs[:, ::-1]])[:, :: -1 if backwards else 1]
    # Effects go in the order of the pairs, in which those of one site share their causes.
    _, firsts, effect_of = np.unique(links[:, 1], return_index=True, return_inverse=True)
    rank = firsts.argsort().argsort()[effect_of]
    n_tasks = rank.max() // _at_once(measure, batch.frame) + 1
    task_of = rank * n_tasks // (rank.max() + 1)
    order = np.argsort(task_of, kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(task_of[order])) + 1):
        yield _Task(batch, backwards, links[places], places)


def _at_once(measure: Measure, frame: Frame) -> int:
    return SAMPLES_A_TASK // len(frame.rows) + 1 if isinstance(measure, BatchedMeasure) else 1


def _scored(measure: Measure, task: _Task) -> Scores:
    frame = task.batch.frame.reversed if task.backwards else task.batch.frame
    effect_rows, effect_of = np.unique(task.links[:, 1], return_inverse=True)
    cause_rows, cause_of = np.unique(task.links[:, 0], return_inverse=True)
    effects = measure.effects(_rescaled(task, effect_rows), frame)
    size = CAUSES_AN_EFFECT * _at_once(measure, frame) // max(frame.n_versions, 1) + 1
    observed, surrogate, order = [], [], []
    for first in range(0, len(cause_rows), size):
        causes = measure.causes(_rescaled(task, cause_rows[first : first + size]), frame)
        links = np.flatnonzero((cause_of >= first) & (cause_of < first + size))
        links = links[np.argsort(cause_of[links], kind="stable")]
        for own in np.array_split(links, -(-len(links) // PAIRS_AT_ONCE)):
            scores = measure.scores(
                causes, effects, np.c_[cause_of[own] - first, effect_of[own]], frame
            )
            observed.append(scores.observed)
            surrogate.append(scores.surrogate)
            order.append(own)
    back = np.concatenate(order).argsort()
    return Scores(np.vstack(observed)[back], np.vstack(surrogate)[back])


def _rescaled(task: _Task, rows: Array) -> Array:
    """Give a window or a condition its own mean and scale."""
    data = np.array([task.batch.data[row] for row in rows.tolist()])
    used = data.take(task.batch.frame.rows, axis=1)
    mean = used.mean(axis=1, keepdims=True)
    data -= mean
    data /= np.sqrt(np.maximum(np.vecdot(used, used)[:, None] / used.shape[1] - mean**2, 1e-12))
    return data[:, ::-1] if task.backwards else data


def _gathered(tasks: list[_Task], done: Iterator[Scores]) -> Scores:
    parts, back = [next(done) for _ in tasks], np.concatenate([t.places for t in tasks]).argsort()
    return Scores(*(np.vstack(side)[back] for side in zip(*parts)))
