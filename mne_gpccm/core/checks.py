"""Checks on arguments, with messages that give the remedy."""

from collections.abc import Collection
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

import numpy as np

from .limits import MAX_VALUES, check_series
from .typing import Array


def check_integer(value: Any, name: str, least: int, most: float = np.inf) -> None:
    """Refuse anything but a whole number within the limits."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, got {value!r}.")
    if not least <= int(value) <= most:
        limits = f"at least {least}" if most == np.inf else f"{least} to {most}"
        raise ValueError(f"{name} must be {limits}, got {value}.")


def check_positive(value: Any, name: str) -> None:
    """Refuse anything but a finite number above zero."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, got {value!r}.")
    if not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be finite and above zero, got {value}.")


def check_pair(value: Any, name: str, form: str) -> tuple[Any, Any]:
    """Unpack two items, or show the expected form."""
    if isinstance(value, str) or not isinstance(value, Collection) or len(value) != 2:
        raise TypeError(f"{name} must be {form}, got {value!r}.")
    first, second = value
    return first, second


def check_choice(value: Any, name: str, choices: Collection[Any]) -> None:
    """Refuse a value that is not among the choices, and list the likeliest."""
    if any(value is choice or _same_text(value, choice) for choice in choices):
        return
    shown = list(choices)
    if len(shown) > 12:
        shown = get_close_matches(str(value), list(map(str, shown)), n=8, cutoff=0)
    more = ", ..." if len(shown) < len(choices) else ""
    listed = ", ".join(map(repr, shown)) + more
    remedy = f"Choose from {listed}." if shown else "There are none to choose from."
    raise ValueError(f"Unknown {name} {value!r}. {remedy}")


def _same_text(value: Any, choice: Any) -> bool:
    return isinstance(value, str) and value == choice


def real_array(values: Any, name: str) -> Array:
    """Convert to double precision, with masked entries as NaN."""
    values = np.asanyarray(values)
    if values.dtype.kind not in "biuf":
        raise TypeError(
            f"{name} must hold real numbers, got {values.dtype}. For a complex "
            "signal, pass its amplitude or its angle."
        )
    if values.size > MAX_VALUES:
        check_series(values.size // values.shape[-1], values.shape[-1])
    return np.ma.filled(values.astype(float, copy=False), np.nan)


def plain_signals(**signals: Any) -> Array:
    """Stack whole, varying, one-dimensional signals of one length."""
    arrays = {name: real_array(values, name) for name, values in signals.items()}
    shapes = {name: values.shape for name, values in arrays.items()}
    if len(set(shapes.values())) > 1 or any(len(s) != 1 for s in shapes.values()):
        raise ValueError(f"Pass one-dimensional arrays of one length, got {shapes}.")
    check_series(len(arrays), max(map(len, arrays.values())))
    for name, values in arrays.items():
        if not np.isfinite(values).all():
            raise ValueError(
                f"{name} holds NaN or infinite values. Cut them out, or use "
                "directed_connectivity, which leaves gaps out."
            )
        if values.size < 2 or np.ptp(values) == 0:
            raise ValueError(f"{name} is constant. Pass a signal that varies.")
    return np.array(list(arrays.values()))
