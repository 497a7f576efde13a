"""Find each subject in a table of participants."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

Participants: TypeAlias = pd.DataFrame | str | Path
ID_COLUMNS = ("participant_id", "subject")


def read_participants(participants: Participants, subjects: Sequence[Hashable]) -> pd.DataFrame:
    """Return a row for each subject, in their order and under their names."""
    if isinstance(participants, str | Path):
        names = dict.fromkeys(ID_COLUMNS, str)
        participants = pd.read_csv(participants, sep="\t", dtype=names, encoding="utf-8-sig")
    if not isinstance(participants, pd.DataFrame):
        raise TypeError(
            "participants must be a DataFrame indexed by subject, or the path of a "
            f"participants.tsv, got {type(participants).__name__}."
        )
    column = next((name for name in ID_COLUMNS if name in participants), None)
    table = participants if column is None else participants.set_index(column)
    listed, wanted = pd.Index(map(_label, table.index)), pd.Index(map(_label, subjects))
    for labels, where in ((listed, "participants"), (wanted, "the results")):
        if labels.has_duplicates:
            raise ValueError(
                f"Subject {labels[labels.duplicated()][0]} appears twice in {where}. "
                "Give each person one name and one row."
            )
    if absent := [str(name) for name, label in zip(subjects, wanted) if label not in listed]:
        raise ValueError(
            f"participants has no row for {', '.join(absent[:5])}. Index it by the names that "
            "the results have, or give it a column 'participant_id'."
        )
    return table.iloc[listed.get_indexer(wanted)].set_axis(pd.Index(subjects))


def variable(column: pd.Series) -> pd.Series:
    """Read BIDS's ``n/a`` as missing, and refuse text that was meant as numbers."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.mask(column == "n/a").cat.remove_unused_categories()
    if pd.api.types.is_numeric_dtype(column):
        plain = pd.api.types.is_bool_dtype(column) and not column.hasnans
        return column.astype(bool if plain else float)
    column = column.astype(object).mask(column.isin(["n/a", ""]))
    numbers, known = pd.to_numeric(column, errors="coerce"), column.notna()
    if numbers.nunique() <= 3:  # codes of groups
        return column
    if len(text := column[known & numbers.isna()]):
        raise ValueError(
            f"The participants' {column.name!r} holds numbers, and also {text.iloc[0]!r}. "
            "Replace that by a number or n/a, or make the column a pandas Categorical."
        )
    return numbers.astype(float)


def _label(subject: Hashable) -> str:
    """BIDS writes one person as ``sub-01`` in tables and as ``01`` in paths."""
    return str(subject).removeprefix("sub-")
