"""Nulls, the direction test and the loop over pairs. Arrays only."""
