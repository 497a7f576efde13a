"""Import the libraries that only some users install."""

from importlib import import_module
from types import ModuleType


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module, or name the extra that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"Reading {extra.upper()} needs {module}, from the extra mne-gpccm[{extra}]. Install "
            f'it with pip install ".[{extra}]" in the checkout.'
        ) from error
