"""Turn the arguments that both connectivity functions share into a plan."""

from dataclasses import fields
from numbers import Integral
from typing import Any

import numpy as np

from ..core.checks import check_choice, check_integer, check_pair, check_positive
from ..core.limits import MAX_DIM, MAX_SURROGATES, check_tests
from ..core.series import Series
from ..core.threads import count_workers
from ..core.typing import Array, Seed
from ..measures.embedding import RULES
from ..measures.table import get_measure, name_of
from .layout import MIN_LAGS, TooShortError, lay_out
from .nulls import NULLS
from .pairs import Plan

NEUROVASCULAR_LAG = 2.0  # s


def make_plan(
    method: Any,
    embedding: Any,
    null: str,
    n_surrogates: int | None,
    rng: Seed,
    keep_null: bool,
    n_jobs: int | None,
    sfreq: float,
) -> Plan:
    """Check each choice and resolve its default; an embedding's lag comes in seconds."""
    measure = get_measure(method)
    check_choice(null, "null", NULLS)
    if n_surrogates is None:
        n_surrogates = 999 if measure.tested else 19
    check_integer(n_surrogates, "n_surrogates", 19 * measure.tested, MAX_SURROGATES)
    count_workers(n_jobs)
    if isinstance(rng, Integral):
        check_integer(rng, "rng", 0)
    seed = rng if isinstance(rng, Integral) else np.random.default_rng(rng).integers(2**31)
    resolved = resolve_embedding(embedding, sfreq)
    return Plan(measure, resolved, null, int(n_surrogates), int(seed), keep_null, n_jobs)


def resolve_embedding(embedding: Any, sfreq: float) -> str | tuple[int | None, int]:
    """Return a rule's name, or (dimension, lag in samples)."""
    if isinstance(embedding, str):
        check_choice(embedding, "embedding rule", RULES)
        return embedding
    dim, lag = check_pair(embedding, "embedding", "None, (dimension, lag in s) or a rule")
    if dim is not None:
        check_integer(dim, "The embedding's dimension", 2, MAX_DIM)
    check_positive(lag, "The embedding's lag")
    if lag * sfreq < 0.5:
        raise ValueError(
            f"A lag of {lag:g} s is shorter than a sample, {1 / sfreq:g} s. Lengthen it, "
            "or check sfreq."
        )
    return dim and int(dim), round(lag * sfreq)


def cut_windows(
    series: Series, window: Any, n_rows: int, plan: Plan
) -> tuple[list[Series], Array | None]:
    """Return what to test, and the windows' centres; refuse what is too short for it."""
    windows, centres = [series], None
    if window is not None:
        length, step = check_pair(window, "window", "(length, step) in s")
        check_positive(length, "The window's length")
        check_positive(step, "The window's step")
        first, held = series.times.min(), np.ptp(series.times) + 1 / series.sfreq
        if length > held + 0.5 / series.sfreq:
            raise ValueError(
                f"A window of {length:g} s is longer than the data, {held:g} s. Shorten it."
            )
        count = int((held - length + 0.5 / series.sfreq) // step) + 1
        check_tests(n_rows * count)
        check_tests(count, len(series.times))
        starts = first + step * np.arange(count)
        windows, centres = ([series.during(s, length) for s in starts], starts + length / 2)
    check_tests(n_rows * len(windows), plan.n_surrogates if plan.keep_null else 1)
    dim, lag = (None, 1) if isinstance(plan.embedding, str) else plan.embedding
    fullest = max(windows, key=lambda part: part.selected.sum())
    least = MIN_LAGS - (window is None)  # band power takes a lag from a recording's length
    try:
        lay_out(fullest, np.ones(len(series.times), bool), dim, lag, plan.measure, least)
    except TooShortError as error:
        prefix = "" if window is None else f"A window of {length:g} s is too short. "
        raise ValueError(f"{prefix}{error}") from None
    return windows, centres


def describe(plan: Plan, series: Series) -> dict[str, Any]:
    """List the plan's settings, for the result."""
    measure, embedding = plan.measure, plan.embedding
    return {
        "method": name_of(measure),
        "options": {field.name: getattr(measure, field.name) for field in fields(measure)},
        "label": measure.label,
        "reference": measure.reference,
        "unit": measure.unit,
        "tested": measure.tested,
        "embedding": embedding
        if isinstance(embedding, str)
        else (embedding[0], embedding[1] / series.sfreq),
        "null": plan.null,
        "n_surrogates": plan.n_surrogates,
        "rng": plan.seed,
        "sfreq": series.sfreq,
        "epoched": series.epoched,
        "duration": series.selected.sum() / series.sfreq,
    }
