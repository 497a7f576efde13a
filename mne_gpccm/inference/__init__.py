"""Nulls, the tests of direction and their scheduling. Arrays only."""
