"""Model what is locked to events: a common cause that reaches signals at different delays."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ...core.checks import check_choice
from ...core.typing import Array
from ..timing.events import MARKER, Events
from ..timing.labels import event_names
from .blocks import OpenMarkers, may_toggle
from .design import Design
from .kinds import MIN_REPEATS, by_kind, by_label
from .regression import MAX_REGRESSORS
from .responses import LEAD, TAIL, Response, even_knots, response_design, widening_knots

Task = str | Collection[str] | None
LONGEST = 90.0  # s, of a task whose end is not marked
FEW, SOME = 6, 15  # rare events that can have a step response each, or only a level
FAMILY, MAX_FAMILIES = 8, 3  # the events that it takes to share a fine shape; such shapes


class TaskModel(NamedTuple):
    """The regressors of a task, and the markers that leave its blocks open."""

    design: Design
    markers: OpenMarkers


class _Shape(NamedTuple):
    """A response of free shape, whose knots are not yet spaced."""

    onsets: Array
    length: float


class _Blocks(NamedTuple):
    """Spans in which the level may differ."""

    onsets: Array
    ends: Array


def task_events(events: Events, task: Task) -> Events:
    """Keep the events that ``task`` asks for, and refuse a name that none has."""
    if not (isinstance(task, str) and task == "auto"):
        within = {name for label in set(events.names) for name in label.within}
        for name in _wanted(task):
            check_choice(name, "task event", sorted(within.union(event_names(events))))
    return events.pick(in_task(events, task))


def in_task(events: Events, task: Task) -> Array:
    """Mark the events that ``task`` asks for."""
    if isinstance(task, str) and task == "auto":
        return np.ones(len(events.names), bool)
    wanted = _wanted(task)
    return np.array([not label.conditions.isdisjoint(wanted) for label in events.names], bool)


def task_model(times: Array, sfreq: float, events: Events, spacing: float) -> TaskModel:
    """Model the events' responses at ``times``, with knots ``spacing`` apart if data allow.

    A repeated kind of event has a response of free shape. One or two blocks cannot tell a
    free shape from the signal itself, so they have a step response of a few knots.
    """
    rare = [rows for rows in by_label(events.names) if len(rows) < MIN_REPEATS]
    once = [blocks for rows in rare for blocks in _rare_blocks(events.pick(rows))]
    if len(once) <= FEW:
        kinds, knots = by_label(events.names), widening_knots(spacing)
    else:
        kinds, knots = by_kind(events.names), np.array([-spacing, spacing, 8 * spacing])
    responses = [Response(b.onsets, knots, b.ends) for b in once] if len(once) <= SOME else []
    shapes, levels, toggles = [], [], []
    for rows in (rows for rows in kinds if len(rows) >= MIN_REPEATS):
        onsets, durations, _ = events.pick(rows)
        if np.ptp(durations) > spacing or durations.max() > TAIL:
            shapes += [_Shape(onsets, TAIL), _Shape(onsets + durations, TAIL)]
            levels.append(_Blocks(onsets, onsets + durations))
            continue
        # A marker without a duration may begin a task of any length.
        to_next = np.diff(events.onsets, append=np.inf)[rows[:-1]]
        shapes.append(_Shape(onsets, max(durations.max() + TAIL, min(np.median(to_next), LONGEST))))
        if durations.max() <= MARKER:
            levels += _until_next(events.onsets, rows, spacing)
            toggles += [onsets] if may_toggle(onsets, rows) else []
    budget = min(MAX_REGRESSORS, len(times) / sfreq / spacing / 4)
    responses += _within(budget, shapes, levels, events, spacing)
    starts = [events.onsets[rows] for rows in rare if events.durations[rows].min() <= MARKER]
    markers = OpenMarkers(toggles, starts if len(once) <= FEW else [], events.onsets)
    return TaskModel(response_design(responses, times), markers)


def _wanted(task: Task) -> Collection[str]:
    wanted = [] if task is None else [task] if isinstance(task, str) else task
    if not isinstance(wanted, Collection):
        raise TypeError(f'task must be "auto", None or event names, got {task!r}.')
    return wanted


def _rare_blocks(events: Events) -> list[_Blocks]:
    """Take spans as they are, and each marker as a step: it may be a start or an end."""
    if events.durations.min() > MARKER:
        return [_Blocks(events.onsets, events.onsets + events.durations)]
    return [_Blocks(np.array([onset]), np.empty(0)) for onset in events.onsets]


def _until_next(every: Array, rows: Array, spacing: float) -> list[_Blocks]:
    """Let markers begin blocks that markers of other kinds end, if their lengths vary."""
    ends = np.r_[every, np.inf][every.searchsorted(every[rows], "right")]
    lengths = (ends - every[rows])[np.isfinite(ends)]
    if len(rows) == len(every) or not len(lengths) or np.ptp(lengths) <= spacing:
        return []
    return [_Blocks(every[rows], ends)]


def _within(
    budget: float, shapes: list[_Shape], levels: list[_Blocks], events: Events, spacing: float
) -> list[Response]:
    """Space the knots so that the shapes take about ``budget`` regressors at most."""
    responses, fine = [], spacing
    needed = sum(shape.length + LEAD for shape in shapes)
    if needed > budget * spacing and len(shapes) > 2:
        # Too many kinds for fine shapes: families share one, and differ coarsely.
        budget /= 2
        families = [rows for rows in by_kind(events.names, FAMILY) if len(rows) >= MIN_REPEATS]
        if not 0 < len(families) <= min(MAX_FAMILIES, len(shapes) / 2):
            families = [np.arange(len(events.onsets))]
        shared = even_knots(TAIL, max(spacing, len(families) * (TAIL + LEAD) / budget))
        responses = [Response(events.onsets[rows], shared) for rows in families]
    spacing = max(spacing, needed / budget)
    responses += [Response(shape.onsets, even_knots(shape.length, spacing)) for shape in shapes]
    # A block's level sets in at once, or takes over where the free shapes end.
    for knots in (np.array([-fine, fine]), even_knots(TAIL, spacing)[-2:]):
        responses += [Response(b.onsets, knots, b.ends) for b in levels[: int(budget / 4)]]
    return responses
