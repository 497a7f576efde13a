"""Error rates and power of whole studies, drawn from pools of simulated people."""

from functools import partial

import mne
import numpy as np
import pytest
from helpers import ALPHA, sites

import mne_gpccm as gp
from mne_gpccm.simulation import Covariate, linear_response, simulate_group

pytestmark = pytest.mark.slow
QUICK = {"method": "te", "n_surrogates": 19, "n_jobs": 1}
N_STUDIES = 1000  # so that chance moves a rate of 5% by under one point


def studies(results, groups, size):
    table, rng = gp.to_dataframe(results), np.random.default_rng(0)
    for _ in range(N_STUDIES):
        yield table[table.subject.isin(groups.sample(size, random_state=rng).index)]


@pytest.mark.parametrize(
    ("other", "slope", "formula"),
    [({"nirs_noise": 2}, 0, "group"), ({"duration": 300}, 0, "group"), ({}, -0.012, "group + age")],
)
def test_groups_of_equal_coupling_seldom_differ(other, slope, formula):
    age = Covariate({"a": 45, "b": 60}, 10, slope)
    cohort = simulate_group(
        100, gain=0.6, groups={"a": {}, "b": other}, covariates={"age": age}, eeg_rate=100
    )
    results = {
        name: gp.neurovascular_connectivity(eeg, nirs, bands=ALPHA, **QUICK)
        for name, eeg, nirs, _ in cohort
    }
    tests = (
        gp.stats.linear_model(table, cohort.participants, formula, n_permutations=499)
        for table in studies(results, cohort.participants.groupby("group"), 14)
    )
    assert np.mean([own.query("term != 'age'").significant.any() for own in tests]) <= 0.07


def test_blocks_of_unequal_length_seldom_differ():
    cohort, results, onsets = simulate_group(100, duration=900, eeg_rate=100), {}, range(5, 820, 81)
    for name, eeg, nirs, _ in cohort:
        eeg.annotations.append(onsets, 20, "short").append(np.add(onsets, 20.5), 60, "long")
        signals = gp.neurovascular_signals(eeg, nirs, bands=ALPHA)
        results[name] = [
            gp.neurovascular_connectivity(signals, condition=condition, **QUICK)
            for condition in ("short", "long")
        ]
    tests = (
        gp.stats.contrast_conditions(table, "short", "long", n_permutations=499)
        for table in studies(results, cohort.participants, 14)
    )
    assert np.mean([own.significant.any() for own in tests]) <= 0.07
    with pytest.raises(ValueError, match="times the data"):
        gp.stats.contrast_conditions(results, "short", "long", value="direction")


def test_half_the_coupling_is_found_in_fourteen_people_a_group():
    groups = {"control": {"gain": 0.6}, "patient": {"gain": 0.3}}
    simulator = partial(simulate_group, groups=groups, eeg_rate=100)
    rates = gp.validation.rates_by_people(simulator, [6, 14, 30], bands=ALPHA, **QUICK)
    assert rates.power.is_monotonic_increasing
    assert rates.power[1] >= 0.9


def uneven_trials(seed, size, annotated):
    """Test unlinked sites, under a task of 6 to 14 s that lowers alpha and raises HbO."""
    eeg, nirs, pairs = sites("none", 2, duration=600, seed=seed)
    rng = np.random.default_rng([seed, 1])
    onsets, lengths = np.cumsum(rng.uniform(25, 31, 18)), rng.uniform(6, 14, 18)
    on = np.c_[onsets, onsets + lengths].ravel().searchsorted(nirs.times) % 2
    eeg.apply_function(lambda x: x * np.exp(-0.6 * size * np.interp(eeg.times, nirs.times, on)))
    nirs.apply_function(lambda x: x + 2e-6 * size * linear_response(on, 10)[0])
    for raw in (eeg, nirs):
        raw.set_annotations(mne.Annotations(onsets, lengths if annotated else 0, "go"))
    return gp.neurovascular_connectivity(eeg, nirs, pairs=pairs, bands=ALPHA, n_surrogates=19)


@pytest.mark.parametrize(
    ("size", "annotated", "min_z", "arrow"),
    [(1, False, 0, True), (1, False, 1, False), (2, False, 1, True), (2, True, 1, False)],
)
def test_what_is_left_of_a_task_is_an_arrow_only_if_strong(size, annotated, min_z, arrow):
    results = [uneven_trials(seed, size, annotated) for seed in range(40)]
    tests = gp.stats.group_direction(results, min_z=min_z)
    assert (tests.verdict != "none").any() == arrow
