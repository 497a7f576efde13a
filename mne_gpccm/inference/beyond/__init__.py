"""Test a pair beyond further series: the rest of the head, other bands, or given signals."""
