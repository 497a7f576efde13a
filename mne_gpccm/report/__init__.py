"""Reports and methods paragraphs. They read results and compute no measure."""

from .adding import add_to_report
from .methods.text import get_methods

__all__ = ["add_to_report", "get_methods"]
