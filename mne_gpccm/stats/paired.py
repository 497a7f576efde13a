"""Statistics across people, as tidy tables.

Each function takes ``results``: a dict by subject, or a list with an entry per person, of
results or of lists of them; or the table that :func:`~mne_gpccm.to_dataframe` makes of
that. People's seeds may differ, since rows are matched by target and band.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ..core.checks import check_choice, check_integer
from ..core.typing import Array, Seed
from ..inference.verdicts import ALPHA
from ..results import to_dataframe

Regions = Mapping[str, Sequence[str]] | None
VALUES = ("direction", "forward", "reverse")
KEYS = ("method", "condition", "seed", "target", "band", "time")
MIN_PEOPLE = 6  # with fewer, no sign test can reach 0.05


def per_subject(
    results: Any, *, regions: Regions = None, significant_only: bool = False
) -> pd.DataFrame:
    """Average each person's rows, over runs and over the channels of a region.

    Parameters
    ----------
    results : dict | list | pandas.DataFrame
        By subject.
    regions : dict | None
        ``{"left": ["S1_D1", "S2_D1"]}`` makes the targets ``left hbo`` and ``left hbr``.
    significant_only : bool
        Keep only rows whose ``p_surrogate`` is at most 0.05, as Ghouse et al. do.

    Returns
    -------
    pandas.DataFrame
        ``direction``, ``forward`` and ``reverse`` by subject, method, condition, target
        and band; by seed too where a target has several, and by time for windows.
    """
    table = _table(results)
    by_seed = table.groupby(["subject", "target"]).seed.nunique().max() > 1
    # Runs of one person may differ in their nearest electrodes, which are groups.
    by_seed = table.band.isna().all() or (
        by_seed and not table.seed.str.contains("+", regex=False).all()
    )
    keys = [key for key in _keys(table) if key != "seed" or by_seed]
    if "verdict" in table:  # a periodic pair's direction means nothing
        periodic = (table.verdict == "not tested") & (table.method != "gpccm_2021")
        table = table.assign(**{value: table[value].mask(periodic) for value in VALUES})
    if regions is not None:
        table = _by_region(table, regions)
    if significant_only:
        table = table[table.p_surrogate <= ALPHA]
    groups = table.groupby(["subject", *keys], dropna=False, sort=False)
    return groups[list(VALUES)].mean().reset_index()


def group_direction(
    results: Any, *, regions: Regions = None, n_permutations: int = 9999, rng: Seed = 0
) -> pd.DataFrame:
    """Test whether people agree on a direction, per target or region and band.

    People's signs are flipped at random, and the largest t over the whole table corrects
    for multiple tests: the chance of any false finding is at most 5%.

    Parameters
    ----------
    results, regions
        As in :func:`per_subject`.
    n_permutations : int
        Sign flips.
    rng : int | numpy.random.Generator | None
        Seeds them.

    Returns
    -------
    pandas.DataFrame
        The mean ``direction``, ``n_subjects``, ``t``, ``p_value``, ``p_corrected`` and
        ``verdict``. Rows with under six people are ``not computed``, and those of
        ``"gpccm_2021"`` are ``not tested``.
    """
    table = per_subject(results, regions=regions)
    wide = _wide(table, "direction", _keys(table))
    untested = wide.index.get_level_values("method") == "gpccm_2021"
    out = _flip_test(wide, "direction", ~untested, n_permutations, rng)
    found = out.p_corrected < ALPHA
    cases = {
        "not tested": untested,
        "not computed": out.p_value.isna(),
        "forward": found & (out.direction > 0),
        "reverse": found,
    }
    return out.assign(verdict=np.select(list(cases.values()), list(cases), "none"))


def contrast_conditions(
    results: Any,
    first: str,
    second: str,
    *,
    value: str = "direction",
    regions: Regions = None,
    n_permutations: int = 9999,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Test whether two conditions differ within people.

    Parameters
    ----------
    results, regions, n_permutations, rng
        As in :func:`group_direction`, whose test this is.
    first, second : str
        The conditions.
    value : "direction" | "forward" | "reverse"
        What to compare.

    Returns
    -------
    pandas.DataFrame
        The mean ``difference``, first less second, ``n_subjects``, ``t``, ``p_value``,
        ``p_corrected`` and ``significant``.
    """
    table = per_subject(results, regions=regions)
    for name in (first, second):
        check_choice(name, "condition", table.condition.dropna().unique().tolist())
    keys = [key for key in _keys(table) if key != "condition"]
    a, b = (_wide(table[table.condition == name], value, keys) for name in (first, second))
    out = _flip_test(
        a - b.reindex_like(a), "difference", np.ones(len(a), bool), n_permutations, rng
    )
    return out.assign(significant=out.p_corrected < ALPHA)


def compare_bands(
    results: Any,
    *,
    value: str = "direction",
    regions: Regions = None,
    significant_only: bool = False,
) -> pd.DataFrame:
    """Compare every two bands by Wilcoxon's signed-rank test, as Ghouse et al. do.

    Parameters
    ----------
    results, regions, significant_only
        As in :func:`per_subject`.
    value : "direction" | "forward" | "reverse"
        The direction index, or either strength.

    Returns
    -------
    pandas.DataFrame
        Per target, ``band`` and ``other``: the median ``difference``, ``n_subjects``,
        ``p_value``, ``p_corrected`` by Holm's method over the table, and ``significant``.
    """
    table = per_subject(results, regions=regions, significant_only=significant_only)
    bands = table.band.dropna().unique().tolist()
    check_integer(len(bands), "To compare bands, the number that have data", 2)
    keys = [key for key in _keys(table) if key != "band"]
    wide = {band: _wide(table[table.band == band], value, keys) for band in bands}
    parts = []
    for band, other in combinations(bands, 2):
        differences = wide[band] - wide[other].reindex_like(wide[band])
        rows = [row[np.isfinite(row)] for row in differences.to_numpy()]
        part = differences.index.to_frame(index=False).assign(band=band, other=other)
        part["difference"] = [np.median(row) if len(row) else np.nan for row in rows]
        part["n_subjects"] = [len(row) for row in rows]
        parts.append(part.assign(p_value=[_signed_rank(row) for row in rows]))
    out = pd.concat(parts, ignore_index=True)
    ordered = out.p_value.dropna().sort_values()
    out["p_corrected"] = (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1)
    return out.assign(significant=out.p_corrected < ALPHA)


def _table(results: Any) -> pd.DataFrame:
    if isinstance(results, list | tuple):
        results = dict(enumerate(results))
    table = results if isinstance(results, pd.DataFrame) else to_dataframe(results)
    if not {"subject", "method", *VALUES} <= set(table) or table.subject.isna().any():
        raise ValueError(
            'Pass connectivity results by subject, such as {"sub-01": con, "sub-02": '
            "[task, rest]}, or the table that to_dataframe makes of them."
        )
    return table


def _keys(table: pd.DataFrame) -> list[str]:
    return [key for key in KEYS if key in table]


def _by_region(table: pd.DataFrame, regions: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    site, _, kind = (column for _, column in table.target.str.rpartition(" ").items())
    parts = []
    for name, members in regions.items():
        members = [members] if isinstance(members, str) else list(members)
        for member in members:
            check_choice(member, f"channel of region {name!r}", sorted({*site, *table.target}))
        inside = site.isin(members) | table.target.isin(members)
        suffix = (" " + kind[inside]).where(site[inside] != "", "")
        parts.append(table[inside].assign(target=name + suffix))
    return pd.concat(parts, ignore_index=True)


def _wide(table: pd.DataFrame, value: str, keys: list[str]) -> pd.DataFrame:
    """Return a row per test, in order of appearance, and a column per person."""
    check_choice(value, "value", VALUES)
    # Missing labels never equal each other, so the tests could not be matched.
    table = table.assign(
        **{key: table[key].astype(object).where(table[key].notna(), "") for key in keys}
    )
    order = pd.MultiIndex.from_frame(table[keys].drop_duplicates())
    return table.pivot(index=keys, columns="subject", values=value).reindex(order)


def _flip_test(wide: pd.DataFrame, name: str, tested: Array, count: int, rng: Seed) -> pd.DataFrame:
    check_integer(count, "n_permutations", 99, 1_000_000)
    check_integer(wide.shape[1], "The number of subjects", MIN_PEOPLE)
    out = wide.index.to_frame(index=False)
    out[name], out["n_subjects"] = wide.mean(axis=1).to_numpy(), wide.count(axis=1).to_numpy()
    tested = tested & (out.n_subjects >= MIN_PEOPLE).to_numpy()
    out["t"] = (wide.mean(axis=1) / wide.sem(axis=1)).where(tested).to_numpy()
    # Σx / √Σx² rises with t, and a person who is missing adds nothing to it.
    values = np.nan_to_num(wide.to_numpy(float)[tested])
    values /= np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-300)
    observed, exceeded = np.abs(values.sum(axis=1)) - 1e-12, np.ones((2, len(values)))
    signs = np.random.default_rng(rng).choice([-1.0, 1.0], (count, wide.shape[1]))
    for part in np.array_split(signs, count * len(values) // 2**22 + 1):
        null = np.abs(part @ values.T)
        exceeded[0] += np.sum(null >= observed, axis=0)
        exceeded[1] += np.sum(null.max(axis=1, keepdims=True, initial=0) >= observed, axis=0)
    out[["p_value", "p_corrected"]] = np.nan
    out.loc[tested, ["p_value", "p_corrected"]] = exceeded.T / (1 + count)
    return out


def _signed_rank(differences: Array) -> float:
    if len(differences) < MIN_PEOPLE:
        return np.nan
    return stats.wilcoxon(differences).pvalue if differences.any() else 1.0
