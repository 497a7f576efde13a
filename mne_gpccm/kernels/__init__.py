"""Compiled loops that several measures share."""
