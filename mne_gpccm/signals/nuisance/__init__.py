"""Artefacts, and what is regressed out of every series."""
