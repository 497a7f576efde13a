"""Gain, delay and the whole response. Arrays only."""
