"""When a link is on, sample by sample."""
