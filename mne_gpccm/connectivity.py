"""The public recipes: check, extract, test, wrap."""

from collections.abc import Mapping, Sequence
from typing import Any

import mne
from mne.utils import logger, warn

from .core.typing import Seed
from .inference.layout import TOO_SHORT
from .inference.pairs import Plan, run_tests
from .inference.plan import NEUROVASCULAR_LAG, cut_windows, describe, make_plan
from .inference.verdicts import judged
from .measures.base import Measure
from .results import Result, wrap
from .signals.containers import NeurovascularSignals, Signals
from .signals.generic import any_signals
from .signals.neurovascular import neurovascular_signals
from .signals.options import Preprocessing


@mne.verbose
def neurovascular_connectivity(
    eeg: Any,
    nirs: Any = None,
    *,
    method: str | Measure = "gpccm",
    bands: Mapping[str, tuple[float, float]] | None = None,
    pairs: Any = "nearest",
    align: str | float = "auto",
    task: Any = "auto",
    preprocessing: Preprocessing | None = None,
    condition: str | None = None,
    embedding: tuple[int, float] | str | None = None,
    null: str = "auto",
    n_surrogates: int | None = None,
    window: tuple[float, float] | None = None,
    keep_null: bool = False,
    rng: Seed = 0,
    n_jobs: int | None = None,
    verbose: Any = None,
) -> Result:
    """Test which way EEG band power and haemoglobin drive each other.

    Parameters
    ----------
    eeg, nirs : Raw | Epochs | list | NeurovascularSignals
        Two Raw or two Epochs, each at its own rate, or two lists of them, which are
        pooled as runs of one person. The fNIRS may be intensity, optical density or
        haemoglobin. One object with both kinds of channel, or the output of
        :func:`neurovascular_signals`, goes alone. Never modified.
    method : str | Measure
        ``"gpccm"``, ``"ccm"``, ``"te"``, ``"te_ksg"``, ``"te_binned"``, ``"ait"`` or
        ``"gpccm_2021"``; or a dataclass of :mod:`mne_gpccm.measures`, with its options.
    bands : dict | None
        ``{name: (low, high)}`` in Hz. By default delta to gamma, clipped to what the
        EEG holds; one of which under half is left is dropped.
    pairs : "nearest" | "all" | dict
        The four nearest good electrodes of each fNIRS channel; each electrode alone; or
        ``{"S1_D1": ["C3", "C1"]}``, in which a value may be a :class:`Region`. A group
        of electrodes is one seed, the log of their mean power.
    align : "auto" | "start" | float
        By triggers, or else by equal duration; from the start; or the time in s, from
        the first EEG sample, at which the fNIRS began. A list gives one per run.
    task : "auto" | None | list of str
        The events whose responses are removed from both signals: all repeated ones,
        none, or those named.
    preprocessing : Preprocessing | None
        Rate, filters, chromophores, masking and confounds.
    condition : str | None
        Test only the epochs or annotated spans of this name. An event of 2 s or less
        lasts until the next.
    embedding : (int, float) | str | None
        Dimension and lag in s, or a rule of :func:`~mne_gpccm.measures.select_embedding`.
        By default a lag of 2 s and dimension 5, or less where segments are short.
    null : "auto" | "phase" | "iaaft" | "shuffle"
        What ``p_surrogate`` compares with; ``"auto"`` shifts circularly, or permutes
        epochs. The others can only make a verdict more cautious, and ``"shuffle"``
        has no say in it.
    n_surrogates : int | None
        999 by default, and 19 for ``"gpccm_2021"``. A short recording has fewer shifts.
    window : (float, float) | None
        Length and step in s, for a result over time. In epochs, over the epoch's time.
    keep_null : bool
        Keep the surrogates' direction indices, for :func:`get_null`.
    rng : int | numpy.random.Generator | None
        Seeds the nulls that draw at random.
    n_jobs : int | None
        Threads; None takes every core. The result does not depend on it.
    verbose : bool | str | int | None
        MNE's log level.

    Returns
    -------
    SpectralConnectivity | SpectroTemporalConnectivity
        The direction index in [-1, 1] by pair and band. Seeds are EEG and targets are
        fNIRS, and **positive means that the seed drives the target**.
        :func:`to_dataframe` gives p-values and verdicts.

    Examples
    --------
    >>> import mne_gpccm as gp
    >>> eeg, nirs, truth = gp.simulation.simulate_neurovascular()
    >>> table = gp.to_dataframe(gp.neurovascular_connectivity(eeg, nirs))
    >>> sorted(set(table.query("verdict == 'forward'").band))
    ['alpha']
    """
    derived = isinstance(eeg, NeurovascularSignals)
    sfreq = eeg.series.sfreq if derived else getattr(preprocessing, "sfreq", Preprocessing.sfreq)
    chosen = (None, NEUROVASCULAR_LAG) if embedding is None else embedding
    plan = make_plan(method, chosen, null, n_surrogates, rng, keep_null, n_jobs, sfreq)
    how = {"bands": bands, "pairs": pairs, "align": align, "task": task}
    if not derived:
        eeg = neurovascular_signals(eeg, nirs, **how, preprocessing=preprocessing, n_jobs=n_jobs)
    elif (nirs, preprocessing, *how.values()) != (None, None, None, "nearest", "auto", "auto"):
        raise ValueError(
            "These signals are already derived. Give nirs, bands, pairs, align, task and "
            "preprocessing to neurovascular_signals instead."
        )
    return _tested(eeg, condition, window, plan)


@mne.verbose
def directed_connectivity(
    data: Any,
    indices: tuple[Sequence, Sequence] | None = None,
    *,
    sfreq: float = 1.0,
    names: Sequence[str] | None = None,
    method: str | Measure = "gpccm",
    task: Any = "auto",
    condition: str | None = None,
    embedding: tuple[int, float] | str | None = None,
    null: str = "auto",
    n_surrogates: int | None = None,
    window: tuple[float, float] | None = None,
    keep_null: bool = False,
    rng: Seed = 0,
    n_jobs: int | None = None,
    verbose: Any = None,
) -> Result:
    """Test which way any signals drive each other.

    Parameters
    ----------
    data : Raw | Epochs | array-like
        An array has shape (n_signals, n_times) or (n_epochs, n_signals, n_times). NaN
        samples and BAD spans are left out.
    indices : (seeds, targets) | None
        Rows or names, pair by pair. By default each pair once, the lower row as seed,
        without bad and stim channels.
    sfreq : float
        An array's rate in Hz.
    names : list of str | None
        An array's names.
    embedding : (int, float) | str | None
        Dimension and lag in s, or a rule of :func:`~mne_gpccm.measures.select_embedding`.
        By default dimension 5, and half the pair's shorter 1/e autocorrelation time.
    method, task, condition, null, n_surrogates, window, keep_null, rng, n_jobs, verbose
        As in :func:`neurovascular_connectivity`.

    Returns
    -------
    Connectivity | TemporalConnectivity
        The direction index by pair; positive means that the seed drives the target.

    Examples
    --------
    >>> import numpy as np
    >>> import mne_gpccm as gp
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    >>> con = gp.directed_connectivity([x, np.roll(x, 2) + noise], names=["x", "y"])
    >>> gp.to_dataframe(con)[["seed", "target", "verdict"]]
      seed target  verdict
    0    x      y  forward
    """
    signals = any_signals(data, indices, sfreq, names, task)
    embedding = "decay" if embedding is None else embedding
    plan = make_plan(
        method, embedding, null, n_surrogates, rng, keep_null, n_jobs, signals.series.sfreq
    )
    return _tested(signals, condition, window, plan)


def _tested(signals: Signals, condition: str | None, window: Any, plan: Plan) -> Result:
    series, pairs = signals.select(condition), signals.rows.reshape(-1, 2)
    windows, centres = cut_windows(series, window, len(pairs), plan)
    settings = signals.settings | describe(plan, series)
    logger.info(f"Running {len(pairs) * len(windows)} tests by {settings['label']}.")
    figures, faults = run_tests(series, pairs, windows, plan)
    if sum(n for why, n in faults.items() if why.startswith(TOO_SHORT)) == figures["dim"].size:
        raise ValueError(f"{next(iter(faults))} Bad spans, gaps and head movements do not count.")
    if faults:
        more = f" And {len(faults) - 5} other reasons, in the settings." * (len(faults) > 5)
        reasons = " ".join(list(faults)[:5])
        warn(f"{sum(faults.values())} tests were not computed. {reasons}{more}")
    settings |= {"condition": condition, "window": window, "not_computed": faults}
    figures |= judged(figures)
    return wrap(figures.pop("direction"), signals.pair_nodes, centres, settings, figures)
