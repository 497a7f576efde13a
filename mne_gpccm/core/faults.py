"""Why something was not computed."""

from enum import StrEnum
from typing import NamedTuple


class Cause(StrEnum):
    """The kinds of fault. Code tells them apart by this, never by a message."""

    NO_SIGNAL = "no signal"
    POOR_COUPLING = "poor scalp coupling"
    SAME_IN_EVERY_EPOCH = "same in every epoch"
    TOO_SHORT = "too little data"
    PERIODIC = "periodic"


class Fault(NamedTuple):
    """A cause, and one or more whole sentences that explain it to the user."""

    cause: Cause
    message: str


def no_signal(name: str) -> Fault:
    """Describe a series that holds nothing usable."""
    return Fault(
        Cause.NO_SIGNAL, f"{name} has no signal: it is flat, saturated or not finite throughout."
    )
