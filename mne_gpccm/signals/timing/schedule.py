"""What happened when: all that the removal of a task has to know."""

from typing import NamedTuple

from ...core.typing import Array
from .events import Events


class Schedule(NamedTuple):
    """The events of one person's runs, on the clock of their series."""

    events: Events
    """For epochs, one each."""
    baselined: bool = False
    """Whether single epochs were baselined."""
    unlocked: tuple[tuple[Array, Events], ...] = ()
    """By run of epochs, when they were cut and the events that they are not locked to."""
