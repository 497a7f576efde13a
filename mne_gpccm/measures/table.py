"""The measures by name."""

from ..core.checks import check_choice
from .ait import AIT
from .base import Measure
from .ccm import CCM
from .gpccm import GPCCM
from .gpccm_2021 import GPCCM2021
from .te import TE
from .te_binned import TEBinned
from .te_ksg import TEKSG

MEASURES: dict[str, type[Measure]] = {
    "gpccm": GPCCM,
    "gpccm_2021": GPCCM2021,
    "ccm": CCM,
    "te": TE,
    "te_ksg": TEKSG,
    "te_binned": TEBinned,
    "ait": AIT,
}


def get_measure(method: str | Measure) -> Measure:
    """Return the measure of that name with its defaults, or the measure itself."""
    if isinstance(method, Measure):
        return method
    check_choice(method, "method", MEASURES)
    return MEASURES[method]()


def name_of(measure: Measure) -> str:
    """Return a measure's name in the table, or else that of its class."""
    names = {kind: name for name, kind in MEASURES.items()}
    return names.get(type(measure), type(measure).__name__)
