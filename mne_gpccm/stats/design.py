"""From a formula and people's rows to a design matrix."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from formulaic import Formula, SimpleFormula
from formulaic.errors import FormulaicError
from mne.utils import logger

from ..core.checks import check_choice
from ..core.typing import Array
from .participants import Participants, read_participants, variable
from .robust import independent_columns

# What a formula calls a repeated measure, and its column in people's rows.
REPEATED = {"session": "session", "condition": "condition", "band": "band", "region": "site"}


class Design(NamedTuple):
    """The regressors of every test."""

    cells: pd.DataFrame
    """The ``subject`` and the repeated measures of each row of the matrix."""
    matrix: Array
    terms: dict[int, str]
    """The columns to report, and their names."""


def make_design(table: pd.DataFrame, participants: Participants, formula: str) -> Design:
    """Join each person's sessions, conditions and the like with what is known of them."""
    parsed = _parse(formula)
    people = read_participants(participants, table.subject.unique().tolist())
    varying = {
        name: key for name, key in REPEATED.items() if key in table and table[key].nunique() > 1
    }
    names = sorted(map(str, parsed.required_variables))
    for name in names:
        check_choice(name, "variable of the formula", [*people.columns, *varying])
        if name in varying and name in people:
            raise ValueError(
                f"Both the results and participants have a {name!r}. Rename the participants'."
            )
    named = {name: key for name, key in varying.items() if name in names}
    unnamed = [key for key in ("session", "condition") if key in varying and key not in names]
    cells = table[["subject", *named.values(), *unnamed]].drop_duplicates(ignore_index=True)
    data = pd.DataFrame(index=cells.index)
    for name in names:
        if name in named:
            data[name] = pd.Categorical(cells[named[name]], _levels(cells[named[name]]))
        else:
            data[name] = variable(people[name]).loc[cells.subject].set_axis(cells.index)
    if (lacking := data.isna().any(axis=1)).any():
        left_out = ", ".join(map(str, cells.subject[lacking].unique()))
        logger.info(f"Leaving out {left_out}, for whom a variable of the formula is missing.")
        cells, data = cells[~lacking].reset_index(drop=True), data[~lacking]
    matrix, labels = _regressors(parsed, data)
    terms = {k: name for k, name in enumerate(labels) if name != "Intercept" or len(labels) == 1}
    # Otherwise a group that lacks a session more often would differ by that session's effect.
    for key in unnamed:
        if cells.groupby("subject")[key].nunique().max() > 1:
            dummies = np.eye(cells[key].nunique())[pd.factorize(cells[key])[0], 1:]
            matrix = np.c_[matrix, dummies - dummies.mean(axis=0)]
    separable = independent_columns(matrix)
    if tangled := [name for k, name in terms.items() if not separable[k]]:
        raise ValueError(
            f"The effects of {', '.join(tangled[:5])} cannot be told from the other terms, or "
            "from the sessions and conditions. Take a term out of the formula."
        )
    return Design(cells, matrix, terms)


def _parse(formula: str) -> SimpleFormula:
    advice = 'Give only the predictors, such as "group + age" or "group * session".'
    if not isinstance(formula, str):
        raise TypeError(f"formula must be a string, got {type(formula).__name__}. {advice}")
    try:
        parsed = Formula(formula)
    except (FormulaicError, SyntaxError) as error:
        raise ValueError(f"Cannot read the formula {formula!r}. {advice}") from error
    if not isinstance(parsed, SimpleFormula) or not len(parsed):
        raise ValueError(
            f"Cannot use the formula {formula!r}. {advice} The outcome is set by value=, and "
            "each person's repeated measures are allowed for without a term."
        )
    return parsed


def _levels(column: pd.Series) -> list:
    """Sort the levels as statsmodels does, so that the first is the reference."""
    return sorted(column.unique(), key=lambda level: (isinstance(level, str), level))


def _regressors(formula: SimpleFormula, data: pd.DataFrame) -> tuple[Array, list[str]]:
    for name, column in data.items():
        if column.nunique() < 2:
            raise ValueError(
                f"{name!r} does not vary among the people who have results and every variable. "
                "Check its column, or take it out of the formula."
            )
        if isinstance(column.dtype, pd.CategoricalDtype):
            data = data.assign(**{str(name): column.cat.remove_unused_categories()})
    try:
        matrix = formula.get_model_matrix(data, context={}, na_action="raise")
    except (FormulaicError, ValueError) as error:
        raise ValueError(f"Cannot apply the formula to the participants. {error}") from error
    values = matrix.to_numpy(float)
    if not np.isfinite(values).all():
        raise ValueError("A term of the formula is infinite for someone. Check the participants.")
    return values, list(matrix.columns)
