"""Whether people agree on a direction."""

import numpy as np
import pandas as pd

from ..core.typing import Seed
from ..inference.verdicts import ALPHA
from .flips import draw_signs, flip_test
from .matching import Regions
from .people import averaged, check_value, gather_people, spread
from .rows import Results


def group_direction(
    results: Results, *, regions: Regions = None, n_permutations: int = 9999, rng: Seed = 0
) -> pd.DataFrame:
    """Test whether people agree on a direction, per target or region and band.

    People's signs are flipped at random, and the largest t over the whole table corrects
    for multiple tests: the chance of any false finding is at most 5%.

    Parameters
    ----------
    results, regions
        As in :func:`per_subject`. Each session and condition has rows of its own.
    n_permutations : int
        Sign flips.
    rng : int | numpy.random.Generator | None
        Seeds them.

    Returns
    -------
    pandas.DataFrame
        The mean ``direction``, ``n_subjects``, ``t``, ``p_value``, ``p_corrected`` and
        ``verdict``. That is ``global`` where people agree only until the rest of the head is
        regressed out. Rows with under six people are ``not computed``, and those of a method
        without a test, such as ``"gpccm_2021"``, are ``not tested``.
    """
    rows = gather_people(results, regions)
    check_value(rows.table, "direction")
    table = averaged(rows)
    table = table.assign(unadjusted=table.get("unadjusted", np.nan))
    out, (direction, unadjusted, has_test) = spread(
        table, rows.keys, ["direction", "unadjusted", "tested"]
    )
    untested = (has_test == 0).any(axis=1)
    # One family, so that both kinds of finding share the error rate.
    family = np.where(untested[:, None], np.nan, [direction, unadjusted])
    signs = draw_signs(n_permutations, direction.shape[1], rng)
    tests = flip_test(np.concatenate(family), signs)
    people = pd.DataFrame(direction)
    out["direction"], out["n_subjects"] = people.mean(axis=1), people.count(axis=1)
    out = out.join(tests[["t", "p_value", "p_corrected"]])
    found, found_before = (tests.p_corrected < ALPHA).to_numpy().reshape(2, -1)
    cases = {
        "not tested": untested,
        "not computed": out.p_value.isna(),
        "forward": found & (out.direction > 0),
        "reverse": found,
        "global": found_before,
    }
    return rows.described(out.assign(verdict=np.select(list(cases.values()), list(cases), "none")))
