"""Clocks, triggers, events and epochs."""
