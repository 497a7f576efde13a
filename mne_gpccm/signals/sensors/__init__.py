"""Channels, their positions and their pairing."""
