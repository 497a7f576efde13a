"""Gather people's results into one table whose rows can be matched between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import pandas as pd

from ..measures.table import MEASURES
from ..results import Result, each_result, get_settings, to_dataframe
from ..results.schema import Settings
from ..signals.sensors.channels import standard_name
from .matching import Regions, by_region, match_seeds, orient_pairs
from .pooling import check_settings

Results: TypeAlias = Mapping | Sequence | pd.DataFrame
KEYS = ("method", "session", "condition", "seed", "target", "band", "time", "site", "chromophore")
INDICES = ("direction", "forward", "reverse")
ESTIMATES = ("gain", "delay", "explained")


@dataclass(frozen=True)
class Rows:
    """People's rows, and what the results said beside their tables.

    Attributes
    ----------
    table : pandas.DataFrame
        With ``run``, which numbers the results; ``row``, the position in their own table;
        ``tested``, whether the method has a test; and ``periodic``.
    keys : list of str
        The columns that name a test. A missing label is "".
    results : list of Connectivity
        By ``run``; empty if a table was given.
    sites : dict
        The fNIRS channels that make up each ``site``, where they are known.
    log_power : bool
        False if the seeds are known to be plain power.
    """

    table: pd.DataFrame
    keys: list[str]
    results: list[Result]
    sites: dict[str, list[str]]
    log_power: bool

    def described(self, tests: pd.DataFrame) -> pd.DataFrame:
        """Leave with a table of tests what plots need, in its ``attrs``."""
        tests.attrs = {"sites": self.sites, "log_power": self.log_power}
        return tests


def gather(results: Results, regions: Regions = None) -> Rows:
    """Tabulate results by subject, refuse unlike settings, and match the rows."""
    cons: list[Result] = []
    settings: list[Settings] = []
    if isinstance(results, pd.DataFrame):
        table = _from_table(results)
    else:
        by_subject = dict(enumerate(results)) if isinstance(results, list | tuple) else results
        table = _checked(to_dataframe(by_subject))
        entries = list(each_result(by_subject))
        cons = [entry.con for entry in entries]
        settings = list(map(get_settings, cons))
        check_settings(entries, settings)
        run = pd.RangeIndex(len(cons)).repeat([con.xarray.size for con in cons])
        table["run"] = run
        table["tested"] = pd.Series([own["tested"] for own in settings]).to_numpy()[run]
        table["nearest"] = pd.Series([own.get("pairing") for own in settings]).to_numpy()[run]
        table["nearest"] = table["nearest"] == "nearest"
    table["row"] = range(len(table))
    # Where a method has a test, only a periodic pair goes without; its figures mean nothing.
    table["periodic"] = table.tested & (table.get("verdict") == "not tested")
    for value in table.columns.intersection([*INDICES, *ESTIMATES, "unadjusted"]):
        table[value] = table[value].astype(float).mask(table.periodic)
    table = _identified(table)
    sites = _members(table, settings)
    table = match_seeds(orient_pairs(table))
    if regions is not None:
        table, sites = by_region(table, regions, sites)
    keys = [key for key in KEYS if key in table]
    log_power = all(own.get("preprocessing", {}).get("log_power", True) for own in settings)
    return Rows(table, keys, cons, sites, log_power)


def _checked(table: pd.DataFrame) -> pd.DataFrame:
    columns = set(table)
    if (
        not {"subject", "target"} <= columns
        or "probability" in columns
        or table.empty
        or table.subject.isna().any()
    ):
        raise ValueError(
            'Pass connectivity results by subject, such as {"sub-01": con, "sub-02": '
            "[task, rest]}, or the table that to_dataframe makes of them."
        )
    table = table.reset_index(drop=True)
    labels = dict.fromkeys(["method", "condition", "band", *(key for key in KEYS if key in table)])
    # Missing labels never equal each other, so their rows could not be matched.
    for key in labels.keys() - {"time"}:
        table[key] = table[key].astype(object).fillna("") if key in table else ""
    if "time" in table and table.time.isna().any():
        raise ValueError("Some results have windows and others have none. Pass them separately.")
    return table


def _from_table(given: pd.DataFrame) -> pd.DataFrame:
    """Stand in for the settings, which a table lacks."""
    table = _checked(given)
    if any(isinstance(subject, tuple) for subject in table.subject.unique()):
        raise ValueError(
            "The column 'subject' holds tuples, so one person could count as several. "
            "Split it into the columns 'subject' and 'session'."
        )
    whose = [key for key in ("subject", "session", "method", "condition") if key in table]
    untested = [name for name, measure in MEASURES.items() if not measure.tested]
    return table.assign(
        run=table.groupby(whose, sort=False, observed=True).ngroup(),
        tested=~table.method.isin(untested),
        nearest=False,
    )


def _identified(table: pd.DataFrame) -> pd.DataFrame:
    """Give each target one site and chromophore, and each seed its electrodes.

    Names are read only for rows that came without their identity, as from a CSV file.
    """
    named = table.target.astype(str).str.extract(r"(?is)^(.*?)(?: (hb[ort]))?$").fillna("")
    known = table.site != "" if {"site", "chromophore"} <= set(table) else None
    for column, guess in (("site", named[0]), ("chromophore", named[1].str.lower())):
        own = guess.astype(object) if known is None else table[column].where(known, guess)
        table[column] = own.groupby(table.target, sort=False).transform("first")
    if "seed" in table:
        guessed = {
            seed: tuple(sorted(map(standard_name, str(seed).split("+"))))
            for seed in table.seed.unique()
        }
        table["electrodes"] = [
            own if isinstance(own, tuple) else guessed[seed]
            for seed, own in zip(table.seed, table.get("electrodes", table.seed))
        ]
    return table


def _members(table: pd.DataFrame, settings: list[Settings]) -> dict[str, list[str]]:
    """List the channels that anyone has in each site."""
    members: dict[str, set[str]] = {site: set() for site in table.site.unique()}
    for own in settings:
        for node in own["nodes"]:
            members.get(node["site"] or "", set()).update(node["members"])
    return {site: sorted(names) or [site] for site, names in members.items()}
