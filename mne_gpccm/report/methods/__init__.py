"""Say in sentences what was done, from what a result records."""
