"""From signals to the columns of a result: adjust, choose, test, estimate and judge."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from .adjustment.bands import adjust_for_bands
from .adjustment.given import adjust_for_given
from .adjustment.head import adjust_for_head, head_rows
from .adjustment.one_site import adjust_one_site
from .adjustment.trials import adjust_for_trials
from .core.faults import Fault
from .core.grid import Grid
from .core.head import Head
from .core.limits import check_tests
from .core.queries import Query
from .core.rows import Rows
from .core.series import Series
from .core.threads import together
from .core.typing import Array, Columns
from .core.whitening import SLOWEST_RESPONSE
from .estimation.columns import estimate_columns, trial_columns
from .estimation.estimates import Links, response_lags
from .estimation.spectrum import spectrum_frequencies
from .inference.cross_map.strategies import strategy_for
from .inference.latency import DOUBTFUL, p_despite_latency
from .inference.plan import Plan
from .inference.response.scores import ResponseTest
from .inference.scheduler import embedding_chooser, run_tests
from .inference.selection import allow_for_choice, select_seeds
from .inference.slower import p_slower
from .inference.verdicts import explanations, judged, vetoes, with_slower
from .inference.windows import Windows
from .results.schema import Examined, RestOfHead, Settings
from .results.sources import source_columns
from .signals.containers import Signals


class Findings(NamedTuple):
    """Columns of shape (n_rows, n_windows, ...), why some are NaN, and what was done."""

    columns: Columns
    faults: Counter[Fault]
    settings: Settings


def analyse_signals(series: Series, queries: list[Query], windows: Windows, plan: Plan) -> Findings:
    """Test any signals, each pair beyond those that are given."""
    strategy, pairs = strategy_for(plan), np.array([query[:2] for query in queries])
    if any(query.given for query in queries):
        choose = embedding_chooser(series, windows.of(series), strategy)
        lags = [choose(seed, target)[1] for seed, target in pairs.tolist()]
        series, pairs = adjust_for_given(series, queries, lags, plan.n_jobs)
    columns, faults = run_tests(series, pairs, windows.of(series), strategy)
    return Findings(columns | judged(columns, {}), faults, {})


def analyse_coupling(signals: Signals, given: str | None, windows: Windows, plan: Plan) -> Findings:
    """Test EEG against fNIRS beyond trials and the rest of the head, and estimate the responses."""
    grid, slow = _grid(signals)
    plan = replace(plan, response_prior=plan.response_prior and slow)
    check_tests(signals.rows.size // 2 * len(windows.selections), 4 * len(response_lags(grid)))
    series, choices = signals.choices()
    rows, n_bands = Rows(series, grid, plan.n_jobs), signals.rows.shape[1]
    del series  # the rows grow, and this copy would stay beside them

    # Adjust: the seeds for trials, and the targets for the rest of the head.
    tested = plan.measure.tested
    adjusting = tested and slow
    others = (
        signals.head if adjusting and signals.settings["preprocessing"]["regress_global"] else None
    )
    trials = signals.trials if tested else None
    stand_ins = adjust_for_trials(rows, np.unique(choices.seeds), trials)
    head = adjust_for_head(
        rows, choices.seeds, choices.targets, others, signals.artefacts if adjusting else None
    )

    # Choose each pair's seed, where it has several.
    selection = select_seeds(
        rows, choices._replace(seeds=stand_ins[choices.seeds], targets=head.targets)
    )
    recorded = np.c_[
        choices.seeds[np.arange(len(choices.seeds)), selection.places], choices.targets
    ]
    pairs = np.c_[stand_ins[recorded[:, 0]], head.targets]
    beyond_trials = pairs.copy()
    if given is not None:
        pairs[:, 0] = adjust_for_bands(rows, pairs[:, 0].reshape(-1, n_bands)).ravel()
        selection = selection._replace(blends=None)

    # Test.
    test = ResponseTest(grid, rows.series.leverage, plan.n_jobs)
    prior = selection.response_prior(test, rows.whitened, pairs) if plan.response_prior else None
    columns, faults = run_tests(
        rows.series, pairs, windows.of(rows.series), strategy_for(plan, prior)
    )
    columns |= allow_for_choice(columns, selection.prior)
    computed = np.isfinite(columns["direction"])

    # Estimate; and meanwhile test again what a timing error might have made.
    links = Links(pairs, recorded[:, 0], selection, head.residual, head.n_regressors)
    estimates, columns["p_value"] = together(
        partial(estimate_columns, rows, links, computed & slow, windows),
        lambda: (
            p_despite_latency(rows, pairs, columns, windows, plan, test)
            if adjusting
            else columns["p_value"]
        ),
        plan.n_jobs,
    )
    columns |= estimates
    columns |= trial_columns(rows, links, signals.trials, computed, windows)
    columns |= source_columns(signals, recorded[:, 0], selection.probability, computed)
    columns["head_sites"] = np.where(computed, head.n_sites[:, None], np.nan)

    # Judge.
    columns["unadjusted"], explained = explanations(
        rows, recorded, beyond_trials, computed & adjusting, windows, test
    )
    if others is not None:
        lone = _lone_targets(
            rows,
            pairs,
            n_bands,
            (head.n_sites == 0)[:, None] & (columns["p_value"] < DOUBTFUL),
            others,
        )
        columns["p_value"], vetoed = vetoes(rows, pairs, lone, columns["p_value"], windows, test)
        explained["global"] |= vetoed
    whole = rows.series.selecting(np.any(windows.selections, axis=0))
    slower = p_slower(whole, recorded, plan.n_jobs)
    columns |= judged(columns, explained)
    settings = Settings(
        rest_of_head=_head_report(signals, tested, slow, head.n_sites, head.n_components),
        response_prior=plan.response_prior,
        response_lags=response_lags(grid).tolist(),
        spectrum_frequencies=spectrum_frequencies(grid).tolist(),
        examined=_examined(grid, with_slower(columns, slower)),
    )
    return Findings(columns, faults, settings)


def _lone_targets(rows: Rows, pairs: Array, n_bands: int, wanted: Array, head: Head) -> Array:
    """Return the pairs with the ``wanted`` haemoglobin targets adjusted as one site allows."""
    which = np.array(
        [
            k
            for k in np.flatnonzero(wanted.any(axis=1))
            if rows.series.nodes[pairs[k, 1]].chromophore
        ],
        int,
    )
    others = (
        which[:, None] // n_bands * n_bands + (which[:, None] + np.arange(1, n_bands)) % n_bands
    )
    lone = pairs.copy()
    lone[which, 1] = adjust_one_site(rows, pairs[others, 0], pairs[which, 1], head)
    return lone


def _grid(signals: Signals) -> tuple[Grid, bool]:
    """Return the grid, and whether the targets hold frequencies as slow as a response."""
    settings, unit = signals.settings, signals.series.timescale.unit
    low, high = (unit * edge for edge in settings["nirs_passband"])
    slow = low < SLOWEST_RESPONSE
    grid = replace(
        Grid.of(signals.series),
        passband=(low, high) if slow else (0, np.inf),
        power_window=settings["preprocessing"]["power_window"] / unit,
        recorded_rate=settings["nirs_rate"] * unit,
    )
    if not grid.inside.any():
        raise ValueError(
            f"The targets hold {low / unit:g} to {high / unit:g} Hz, and so nothing of a response "
            f'over {grid.timescale.name}. Filter them less, or try timescale="minutes".'
        )
    return grid, slow


def _examined(grid: Grid, n_slower: int) -> Examined:
    unit, freqs = grid.timescale.unit, grid.freqs[grid.inside]
    earliest, latest = grid.timescale.peaks
    return Examined(
        delays=(unit * earliest, unit * latest),
        frequencies=(freqs[0] / unit, freqs[-1] / unit),
        n_slower=n_slower,
    )


def _head_report(
    signals: Signals, tested: bool, slow: bool, used: Array, n_components: int
) -> RestOfHead:
    """Say whether the rest of the head was regressed out, and why not."""
    n_sites = 0 if signals.head is None else len(head_rows(signals.head))
    if used.any():
        note = f"The rest of the head, of {n_sites} sites, was regressed out of each target."
        if alone := np.count_nonzero(used == 0):
            note += f" It left {alone} pairs unadjusted, for which no other site could serve."
        return RestOfHead(regressed=True, n_sites=n_sites, n_components=n_components, note=note)
    if not signals.settings["preprocessing"]["regress_global"]:
        reason = "regress_global is off"
    elif not tested:
        reason = "this method takes the series as they are"
    elif not slow:
        reason = "the fNIRS was filtered to a band that holds no haemodynamic response"
    else:
        reason = (
            "no other haemoglobin site could serve. The result is unadjusted: systemic "
            "physiology that also reaches the EEG can make arrows, unless it is named in confounds "
            "or shows in the site's own pulse, in both chromophores or in every band"
        )
    note = f"The rest of the head was not regressed out, because {reason}."
    return RestOfHead(regressed=False, n_sites=n_sites, n_components=0, note=note)
