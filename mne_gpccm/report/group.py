"""The section on a group."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from .. import stats, viz
from ..results import each_result, get_settings, to_dataframe
from ..stats.matching import Regions
from ..stats.participants import Participants
from ..stats.people import MIN_PEOPLE
from ..viz.style import has_gains, literal
from .methods.text import methods_text
from .section import Infos, Section, in_micromolar, tally

MOST_PANELS = 6
LABELS = ("method", "term", "session", "condition", "seed", "time", "band")
MEANS = (
    "Gains, delays and responses were averaged within each person over runs and over the "
    "channels of any region, and then across people, with Student's 95% intervals."
)
FLIPS = (
    "Each table of group tests holds the family-wise error at 5% by the largest statistic over "
    "up to 9999 flips of people's signs."
)


class Question(NamedTuple):
    """What to ask of a group beyond its means."""

    regions: Regions
    participants: Participants | None
    formula: str | None


def add_group(
    section: Section,
    results: Mapping,
    failures: Mapping[Hashable, str],
    infos: Infos,
    question: Question,
) -> None:
    """Add the tests that the number of people and the kind of results allow."""
    if not results:
        first = "".join(f" {name} failed with {why}" for name, why in list(failures.items())[:1])
        raise ValueError(f"There are no results to report.{first}")
    table = to_dataframe(results)
    if "verdict" not in table:
        raise ValueError("Moments have no verdicts, so a group of them cannot be reported.")
    n_people, steps = table.subject.nunique(), []
    if n_people > 1 and has_gains(table):
        _add_means(section, results, infos, question.regions)
        steps.append(MEANS)
    if n_people >= MIN_PEOPLE:
        tests = stats.group_direction(results, regions=question.regions)
        lead = f"{tally(tests.verdict)}."
        section.table("Directions", _listed(tests), lead)
        steps.append("People's mean direction indices, and any gains, were tested against zero.")
    else:
        section.text("Directions", f"A group test needs {MIN_PEOPLE} people, not {n_people}.")
    if question.formula is not None and question.participants is not None:
        _add_model(
            section, results, question.participants, question.formula, infos, question.regions
        )
        steps.append(
            f"The gain was modelled by least squares as ~ {question.formula}, with standard errors "
            "that allow for unequal variances and repeated measures; there the signs of "
            "residuals were flipped."
        )
    if n_people >= MIN_PEOPLE:
        steps.append(FLIPS)
    section.table("Recordings", _recordings(results), f"The group has {n_people} people.")
    if failures:
        failed = pd.DataFrame({"recording": map(str, failures), "error": failures.values()})
        section.table("Failures", failed, "These recordings have no result, and were left out.")
    section.text("Methods", methods_text(results, " ".join(steps)))


def _add_means(section: Section, results: Mapping, infos: Infos, regions: Regions) -> None:
    curves = stats.group_response(results, regions=regions)
    means = curves[curves.lag == curves.lag.iloc[0]].drop(
        columns=["lag", "response", "low", "high"]
    )
    _add_map(section, "Mean gain", means, infos)
    strongest = _strongest(curves, ["method", "seed", "time", "target", "band"])
    figure = viz.plot_group_response(strongest, show=False)
    section.figure("Mean responses", _titled(figure, strongest, curves))
    listed = in_micromolar(_listed(means), "gain", "gain_low", "gain_high")
    section.table("Gain and delay", listed, _count(means))


def _add_model(
    section: Section,
    results: Mapping,
    participants: Participants,
    formula: str,
    infos: Infos,
    regions: Regions,
) -> None:
    model = stats.linear_model(results, participants, formula, regions=regions)
    if "site" in model:  # a contrast of regions has no place on a head
        _add_map(section, "Effects", model, infos)
    listed = in_micromolar(_listed(model), "estimate", "low", "high")
    section.table("Model", listed, f"The model is gain ~ {formula}. {_count(model)}")


def _add_map(section: Section, name: str, tests: pd.DataFrame, infos: Infos) -> None:
    strongest = _strongest(tests, [*LABELS, "chromophore"])
    figure = viz.plot_group_map(strongest, *infos, show=False)
    section.figure(name, _titled(figure, strongest, tests))


def _titled(figure: Figure, shown: pd.DataFrame, whole: pd.DataFrame) -> Figure:
    """Name what all panels share, where the whole table has others too."""
    keys = [key for key in LABELS if key in whole and key != "band"]
    shared = [key for key in keys if shown[key].nunique() == 1 < whole[key].nunique()]
    if shared:
        names = [figure.get_suptitle(), *(literal(shown[key].iloc[0]) for key in shared)]
        figure.suptitle(", ".join(filter(None, dict.fromkeys(names))), fontsize="medium")
    return figure


def _strongest(tests: pd.DataFrame, panel: list[str]) -> pd.DataFrame:
    """Keep the few panels of least p that hold a finding, or else the one that is nearest."""
    keys = [key for key in panel if key in tests]
    ranked = tests.loc[tests.t.abs().sort_values(ascending=False).index]
    ranked = ranked.sort_values("p_corrected", kind="stable")
    number = tests.groupby(keys, sort=False, dropna=False).ngroup()
    best = ranked[ranked.significant] if ranked.significant.any() else ranked.head(1)
    return tests[number.isin(number[best.index].unique()[:MOST_PANELS])]


def _listed(tests: pd.DataFrame) -> pd.DataFrame:
    """Sort by p, and drop the columns that are blank throughout."""
    return tests.sort_values(["p_corrected", "p_value"]).loc[:, (tests != "").any()]


def _count(tests: pd.DataFrame) -> str:
    return (
        f"{tests.significant.sum()} of {tests.p_corrected.count()} tests have a corrected "
        f"p < 0.05. Figures show up to {MOST_PANELS} panels of least p."
    )


def _recordings(results: Mapping) -> pd.DataFrame:
    rows = []
    for subject, session, con in each_result(results):
        settings = get_settings(con)
        row = {"subject": subject, "session": session, "condition": settings["condition"]}
        row |= {"method": settings["method"], "duration (s)": f"{settings['duration']:g}"}
        row |= {f"lost: {why}": f"{n:.1%}" for why, n in settings.get("data_lost", {}).items()}
        if quality := settings.get("quality"):
            row["channels used"] = f"{sum(own['used'] for own in quality)} of {len(quality)}"
        rows.append(row | {"verdicts": tally(to_dataframe(con).verdict)})
    return pd.DataFrame(rows).dropna(axis=1, how="all")
