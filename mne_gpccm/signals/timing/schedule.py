"""What happened when: all that the removal of a task has to know."""

from typing import NamedTuple

from ...core.typing import Array
from .events import Events


class Surroundings(NamedTuple):
    """One run of epochs, on the clock of the recording that they were cut from."""

    onsets: Array
    """When each epoch's own event happened."""
    events: Events
    """The recording's annotations."""


class Schedule(NamedTuple):
    """The events of one person's runs, on the clock of their series."""

    events: Events
    """For epochs, one each."""
    baselined: bool = False
    """Whether single epochs were baselined."""
    surroundings: tuple[Surroundings, ...] = ()
    """For epochs, by run."""
