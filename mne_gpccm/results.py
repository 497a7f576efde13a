"""To and from mne-connectivity containers and tables.

Only the plain containers survive saving, and of their attributes only flat ones. So
each figure is a flat array in ``attrs``, and the settings are one JSON string.
"""

import json
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any, TypeAlias

import mne
import mne_connectivity
import numpy as np
import pandas as pd

from ._typing import Array
from .inference.folding import FOLDS
from .inference.verdicts import COLUMNS, VERDICTS, judged
from .series import stretches

Result: TypeAlias = mne_connectivity.base.BaseConnectivity
FORMAT = 1


def to_container(
    figures: dict[str, Array],
    pairs: list[tuple[str, str]],
    times: Array | None,
    settings: dict[str, Any],
) -> Result:
    """Wrap figures whose rows run over pairs, then bands, and whose columns over time."""
    figures = figures | judged(figures)
    con = wrap(figures["direction"], pairs, times, settings)
    con.attrs.update(
        {name: figures[name].ravel() for name in (*COLUMNS, "null") if name in figures}
    )
    return con


def wrap(
    values: Array, pairs: list[tuple[str, str]], times: Array | None, settings: dict[str, Any]
) -> Result:
    """Choose the container by whether there are bands and times."""
    seeds, targets = zip(*pairs)
    names = settings.get("names") or list(dict.fromkeys(seeds + targets))
    index = {name: k for k, name in enumerate(names)}
    axes: dict[str, Any] = {}
    if "bands" in settings:
        axes["freqs"] = [(low + high) / 2 for low, high in settings["bands"].values()]
    if times is not None:
        axes["times"] = times.tolist()
    kind = {
        (): mne_connectivity.Connectivity,
        ("freqs",): mne_connectivity.SpectralConnectivity,
        ("times",): mne_connectivity.TemporalConnectivity,
        ("freqs", "times"): mne_connectivity.SpectroTemporalConnectivity,
    }[tuple(axes)]
    settings = settings | {"format": FORMAT, "version": version("mne-gpccm")}
    return kind(
        values.reshape(len(pairs), *map(len, axes.values())),
        n_nodes=len(names),
        names=names,
        indices=([index[name] for name in seeds], [index[name] for name in targets]),
        method=settings["method"],
        settings=json.dumps(settings, default=_plain),
        **axes,
    )


def get_settings(con: Result) -> dict[str, Any]:
    """Return every setting of a result, with what was found on the way.

    Parameters
    ----------
    con : Connectivity
        A result of this package, fresh or read from a file.

    Returns
    -------
    dict
        Among others ``method``, ``bands``, each seed's ``members``, ``alignment``,
        ``data_lost``, and the reasons for what was ``not_computed``.
    """
    if not hasattr(con, "xarray") or "settings" not in con.attrs:
        raise TypeError(
            f"Pass a result of mne_gpccm, got {type(con).__name__}. Open saved results "
            "with mne_connectivity.read_connectivity."
        )
    settings = json.loads(con.attrs["settings"])
    if settings["format"] > FORMAT:
        raise ValueError(
            f"This result was saved by mne-gpccm {settings['version']}, in a newer "
            "format. Upgrade to read it."
        )
    return settings


def get_null(con: Result) -> Array:
    """Return the direction index of every surrogate.

    Parameters
    ----------
    con : Connectivity
        A result computed with ``keep_null=True``.

    Returns
    -------
    ndarray, shape (n_rows, n_surrogates)
        Rows as in :func:`to_dataframe`; NaN where fewer surrogates exist.
    """
    count = get_settings(con).get("n_surrogates", 0)
    if "null" not in con.attrs:
        raise ValueError("This result has no null distributions. Pass keep_null=True.")
    return np.array(con.attrs["null"], float).reshape(con.xarray.size, count)


def to_dataframe(con: Any) -> pd.DataFrame:
    """Tabulate results, a row per pair, band and window.

    Parameters
    ----------
    con : Connectivity | list | dict
        A result; a list of them; or a dict of either, by subject. Lists and dicts add
        the columns ``method``, ``condition`` and ``subject``.

    Returns
    -------
    pandas.DataFrame
        See :doc:`/results` for the columns. ``q_value`` and ``verdict`` control the
        false discovery rate within each result.
    """
    if not isinstance(con, Mapping | list | tuple):
        return _table(con)
    tables = []
    for subject, one in each_result(con):
        settings = get_settings(one)
        extra = {name: settings.get(name) for name in ("method", "condition")}
        tables.append(_table(one).assign(**extra, subject=[subject] * one.xarray.size))
    if not tables:
        raise ValueError("There are no results to tabulate.")
    return pd.concat(tables, ignore_index=True)


def to_annotations(con: Result, raw: Any = None, *, threshold: float = 0.5) -> mne.Annotations:
    """Turn moments of interaction into annotations named ``"seed → target"``.

    Parameters
    ----------
    con : TemporalConnectivity
        From :func:`interaction_moments`. Onsets count from the first sample of its
        recording (of the EEG, for derived signals), as ``raw.set_annotations`` expects.
    raw : mne.io.Raw | None
        That recording, if they are to be added to its own: ``raw.annotations + result``.
    threshold : float
        The probability above which a link is on.

    Returns
    -------
    mne.Annotations
        One per unbroken moment.
    """
    settings = moments_settings(con)
    times, step = np.asarray(con.times), 1 / settings["sfreq"]
    breaks = 1 + np.flatnonzero(np.diff(times) > 1.5 * step)
    onsets, durations, labels = [], [], []
    for (seed, target), values in zip(pair_names(con), con.xarray.values):
        for start, stop in stretches(values > threshold, breaks):
            onsets.append(times[start])
            durations.append((stop - start) * step)
            labels.append(f"{seed} → {target}")
    origin = None if raw is None else raw.annotations.orig_time
    first = raw.first_time if origin else 0
    return mne.Annotations(np.add(onsets, first), durations, labels, origin)


def moments_settings(con: Result) -> dict[str, Any]:
    """Return the settings of moments of interaction, and refuse any other result."""
    settings = get_settings(con)
    if settings["method"] != "moments":
        raise ValueError("Pass a result of interaction_moments; this one has no moments.")
    return settings


def pair_names(con: Result) -> list[tuple[str, str]]:
    """List each pair's seed and target."""
    sides = (np.atleast_1d(np.asarray(side, int)) for side in con.indices)
    return [(str(con.names[seed]), str(con.names[target])) for seed, target in zip(*sides)]


def each_result(results: Any) -> Iterator[tuple[Any, Result]]:
    """Yield (subject, result) from a result, a list, or a dict of either by subject."""
    groups = results.items() if isinstance(results, Mapping) else [(None, results)]
    for subject, group in groups:
        for con in group if isinstance(group, list | tuple) else [group]:
            yield subject, con


def _table(con: Result) -> pd.DataFrame:
    settings = get_settings(con)
    bands = list(settings.get("bands", [None]))
    times = con.xarray.coords["times"].values if "times" in con.xarray.dims else None
    values = con.xarray.values.reshape(len(con.xarray), len(bands), -1)
    pair, band, time = np.indices(values.shape).reshape(3, -1)
    seeds, targets = np.array(pair_names(con), object).T
    table = {"seed": seeds[pair], "target": targets[pair], "band": np.array(bands, object)[band]}
    if times is not None:
        table["time"] = times[time]
    if "verdict" not in con.attrs:
        return pd.DataFrame(table | {"probability": values.ravel()})
    table["direction"] = values.ravel()
    table |= {name: np.array(con.attrs[name], float).ravel() for name in COLUMNS}
    table["verdict"] = np.array(VERDICTS, object)[table["verdict"].astype(int)]
    table["folded"] = np.array(FOLDS, object)[np.nan_to_num(table["folded"]).astype(int)]
    return pd.DataFrame(table)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)
