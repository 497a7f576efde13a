"""Stated size limits, checked before any long work."""

MAX_SAMPLES = 500_000
MAX_VALUES = 100_000_000
MAX_TESTS = 1_000_000
MAX_SURROGATES = 20_000
MAX_DIM = 12


def check_series(n_series: int, n_times: int) -> None:
    """Refuse series that are too long, or too many of them."""
    if n_times > MAX_SAMPLES or n_series * n_times > MAX_VALUES:
        raise ValueError(
            f"{n_series:,} series of {n_times:,} samples are too large: the limits are "
            f"{MAX_SAMPLES:,} samples a series and {MAX_VALUES:,} in all. Crop, lower the "
            "rate, or take fewer channels or bands."
        )


def check_tests(n_tests: int, values_each: int = 1) -> None:
    """Refuse a result with too many rows, or too many values."""
    if n_tests > MAX_TESTS or n_tests * values_each > MAX_VALUES:
        raise ValueError(
            f"{n_tests:,} tests (pairs × bands × windows) are too many: the limits are "
            f"{MAX_TESTS:,} tests and {MAX_VALUES:,} stored values. Take fewer pairs, "
            "bands or windows, or keep no null distributions."
        )
