"""How many people a study needs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..connectivity import neurovascular_connectivity
from ..core.checks import check_integer
from ..core.typing import Seed
from ..results import get_nodes, to_dataframe
from ..simulation.group import Cohort
from ..stats.model import linear_model
from ..stats.people import MIN_PEOPLE

SIZES = (6, 10, 14, 20)
POOL_FACTOR = 3
N_PERMUTATIONS = 499


def rates_by_people(
    simulator: Callable[..., Cohort],
    n_people: Sequence[int] = SIZES,
    *,
    formula: str = "group",
    term: str | None = None,
    n_studies: int = 100,
    rng: Seed = 0,
    **settings: Any,
) -> pd.DataFrame:
    """Answer "how many people do I need?": how often a study of each size finds its effect.

    Three times the largest size is simulated and analysed once. Each study is drawn at random
    from that pool and given to :func:`~mne_gpccm.stats.linear_model`. Studies share people, so
    the rates depend on the pool's luck too: try a second ``rng`` before you decide.

    Parameters
    ----------
    simulator : callable
        Called with ``n_people=`` and ``rng=``: a :func:`functools.partial` of
        :func:`~mne_gpccm.simulation.simulate_group`.
    n_people : list of int
        The sizes to try, in people a group.
    formula : str
        The model of the gain; ``"1"`` asks whether one group has a gain at all.
    term : str | None
        The term whose findings count, as the model's table names it. A formula of one term
        needs none.
    n_studies : int
        Of each size.
    rng : int | numpy.random.Generator | None
        Seeds the people and the draws.
    **settings
        For :func:`~mne_gpccm.neurovascular_connectivity`, such as ``bands`` and ``pairs``.
        Those of your study should be given, since more tests take more people.

    Returns
    -------
    pandas.DataFrame
        A row per ``n_people``. ``power`` is the share of studies in which the term is significant
        at a linked site and band, and ``elsewhere`` the share in which it is at any other.
    """
    check_integer(len(n_people), "The number of sizes in n_people", 1)
    for size in n_people:
        check_integer(size, "Each of n_people", MIN_PEOPLE)
    check_integer(n_studies, "n_studies", 1, 100_000)
    generator = np.random.default_rng(rng)
    cohort = simulator(n_people=POOL_FACTOR * max(n_people), rng=generator)
    table, linked = _analysed(cohort, settings)
    people = cohort.participants
    groups = people.groupby(people.get("group", np.zeros(len(people))))
    rates = {}
    for size in sorted(set(n_people)):
        outcomes = []
        for _ in range(n_studies):
            drawn = table[table.subject.isin(groups.sample(size, random_state=generator).index)]
            tests = linear_model(
                drawn, people, formula, n_permutations=N_PERMUTATIONS, rng=generator
            )
            found = _findings(tests, term)
            outcomes.append((bool(found & linked), bool(found - linked)))
        rates[size] = np.mean(outcomes, axis=0)
    out = pd.DataFrame.from_dict(rates, orient="index", columns=["power", "elsewhere"])
    return out.rename_axis("n_people").reset_index()


def _analysed(
    cohort: Cohort, settings: dict[str, Any]
) -> tuple[pd.DataFrame, set[tuple[str, str]]]:
    """Return everyone's table, and the targets and bands that hold a link."""
    results, linked = {}, set()
    for name, eeg, nirs, truth in cohort:
        results[name] = con = neurovascular_connectivity(
            eeg, nirs, **{"verbose": "error", **settings}
        )
        if truth.link != "none":
            nodes = [node for node in get_nodes(con) if node.site is not None]
            linked |= {(n.name, truth.band) for n in nodes if set(n.members) & set(truth.sites)}
    return to_dataframe(results), linked


def _findings(tests: pd.DataFrame, term: str | None) -> set[tuple[str, str]]:
    terms = tests.term.unique().tolist()
    if "site" not in tests or "band" not in tests:
        raise ValueError("Findings are counted by site and band. Take those out of the formula.")
    if term not in terms and (term is not None or len(terms) > 1):
        raise ValueError(f"Name the term whose findings count: term= must be one of {terms}.")
    found = tests[tests.significant & (tests.term == (term or terms[0]))]
    return set(zip(found.target, found.band))
