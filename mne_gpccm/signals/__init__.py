"""From MNE recordings to series on one clock."""
