"""Run one analysis over many recordings, on one machine or on a cluster."""

from .running import Study, run_study

__all__ = ["Study", "run_study"]
