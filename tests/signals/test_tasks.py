"""Tasks, conditions, epochs and runs."""

import mne
import pandas as pd
import pytest
from helpers import ALPHA, alpha_table, arrows, assert_alike, epochs_of, sites, table_of

import mne_gpccm as gp
from mne_gpccm.simulation import simulate_neurovascular

# The rest of the head would stand in for the task.
ALONE = {"preprocessing": gp.Preprocessing(regress_global=False)}


def test_a_task_makes_arrows_unless_it_is_removed():
    recording = sites("none", 40, task=True, duration=600)
    assert sum(arrows(alpha_table(*recording, task=None, **ALONE))) > 0.5
    assert sum(arrows(alpha_table(*recording, **ALONE))) <= 0.15


def test_a_task_is_removed_from_epochs_of_fixed_length_too():
    *raws, pairs = sites("none", 20, task=True, duration=1500)
    eeg, nirs = (mne.make_fixed_length_epochs(raw.crop(7), 43, preload=True) for raw in raws)
    assert sum(arrows(alpha_table(eeg, nirs, pairs, task=None, **ALONE))) > 0.5
    assert sum(arrows(alpha_table(eeg, nirs, pairs, **ALONE))) <= 0.15
    series = gp.neurovascular_signals(*raws, pairs=pairs, bands=ALPHA, task=None).to_raw()
    onsets = raws[0].annotations.onset - raws[0].first_time - series.first_time
    series.set_annotations(mne.Annotations(onsets, 10, "task"))
    epochs, indices = mne.make_fixed_length_epochs(series, 70), (range(0, 40, 2), range(1, 40, 2))
    assert sum(arrows(table_of(epochs, indices, embedding=(5, 2), task=None))) > 0.15
    assert sum(arrows(table_of(epochs, indices, embedding=(5, 2)))) <= 0.05


@pytest.mark.parametrize("baseline", [None, (None, 0)])
def test_epochs_are_matched_by_event_whatever_was_dropped(baseline):
    eeg, nirs, pairs = sites("forward", task=True, duration=1200, gain=1.5, nirs_rate=7.8125)
    first, second = epochs_of(eeg, baseline=baseline), epochs_of(nirs, baseline=baseline)
    table = alpha_table(first.copy().drop([3]), second.copy().drop([7, 8]), pairs)
    assert_alike(table, alpha_table(first.drop([3, 7, 8]), second.drop([3, 7, 8]), pairs), 0)
    assert arrows(table) == (1, 0)
    assert set(table.dim) == {3}


@pytest.mark.parametrize("epoched", [False, True])
def test_a_link_is_found_in_its_condition_alone(epoched):
    eeg, nirs, truth = simulate_neurovascular(duration=2000, active="task", gain=2, eeg_rate=100)
    if epoched:
        eeg, nirs = (epochs_of(raw, tmin=0, tmax=30) for raw in (eeg, nirs))
    pairs = {site: ["C3"] for site in truth.sites}
    assert set(alpha_table(eeg, nirs, pairs, condition="task").verdict) == {"forward"}
    assert sum(arrows(alpha_table(eeg, nirs, pairs, condition="rest"))) == 0


def test_pooled_runs_add_their_states():
    runs = [sites("forward", 2, seed=seed, duration=200) for seed in range(2)]
    eegs, others, (pairs, _) = zip(*runs)
    single = pd.concat([alpha_table(*run) for run in runs]).groupby("target").n_states.sum()
    assert list(alpha_table(eegs, others, pairs).n_states) == list(single)
