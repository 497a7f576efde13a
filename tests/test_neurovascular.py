"""The main job, from recordings to verdicts."""

from dataclasses import replace

import mne
import numpy as np
import pandas as pd
import pytest
from helpers import ALPHA, alpha_table, arrows, assert_alike, epochs_of, raw_of, sites, table_of
from mne.preprocessing.nirs import beer_lambert_law, optical_density

import mne_gpccm as gp
from mne_gpccm.simulation import Nuisance, simulate_neurovascular
from mne_gpccm.simulation.nuisance import add_bursts, add_spikes


@pytest.mark.parametrize("link", ["forward", "reverse"])
def test_the_planted_link_is_found_where_it_is(link):
    eeg, nirs, truth = simulate_neurovascular(duration=1500, link=link, eeg_rate=100, gain=1.5)
    table = gp.to_dataframe(gp.neurovascular_connectivity(eeg, nirs))
    linked = truth.expected(table) == link
    assert set(table.verdict[linked & table.target.str.endswith("hbo")]) == {link}
    assert not table.verdict[~linked].isin(["forward", "reverse"]).any()


def test_inputs_are_untouched(head):
    before = [raw.copy() for raw in head]
    gp.neurovascular_connectivity(*head, preprocessing=gp.Preprocessing(wavelet_filter=True))
    for raw, copy in zip(head, before):
        np.testing.assert_array_equal(raw.get_data(), copy.get_data())
        assert raw.annotations == copy.annotations
        assert not mne.utils.object_diff(dict(raw.info), dict(copy.info))


def test_intensity_density_and_haemoglobin_give_the_same():
    eeg, light, _ = simulate_neurovascular(duration=200, intensity=True)
    density = optical_density(light)
    for nirs in (density, beer_lambert_law(density), simulate_neurovascular(duration=200)[1]):
        assert_alike(alpha_table(eeg, nirs), alpha_table(eeg, light), 2e-3)


def test_unit_offset_and_channel_order_change_nothing(head):
    rng = np.random.default_rng(0)
    changed = [
        raw.copy()
        .reorder_channels(rng.permutation(raw.ch_names).tolist())
        .apply_function(lambda x: 1e6 * x + 40, picks="all")
        for raw in head
    ]
    a, b = (alpha_table(*raws).sort_values("target", ignore_index=True) for raws in (head, changed))
    assert_alike(a, b)


def test_derived_signals_serve_several_methods(head):
    signals = gp.neurovascular_signals(*head, bands=ALPHA)
    table = gp.to_dataframe(
        [gp.neurovascular_connectivity(signals, method=m) for m in ("gpccm", "te")]
    )
    assert_alike(table[table.method == "te"].reset_index(), alpha_table(*head, method="te"), 0)
    raw = signals.to_raw()
    np.testing.assert_array_equal(raw.get_data(), signals.series.data)
    assert raw.first_time == signals.series.times[0]


def test_one_raw_may_hold_both():
    eeg, nirs, pairs = sites("forward", 2, nirs_rate=100)
    both = eeg.copy().add_channels([nirs], force_update_info=True)
    assert_alike(alpha_table(both, None, pairs), alpha_table(eeg, nirs, pairs), 0)


def test_default_bands_are_clipped_to_the_low_pass(head):
    for edge, gamma in ((45, [32, 45]), (40, None)):
        con = gp.neurovascular_connectivity(head[0].copy().filter(None, edge), head[1], method="te")
        assert gp.get_settings(con)["bands"].get("gamma") == gamma
        assert gp.get_settings(con)["bands_requested"]["gamma"] == [32, 50]


def test_nearest_electrodes_equal_a_search_and_skip_bad_ones(head):
    eeg, nirs = (raw.copy() for raw in head)
    eeg.info["bads"], nirs.info["bads"] = ["C3"], ["S1_D1 hbo", "S1_D1 hbr"]
    places = {c["ch_name"]: c["loc"][:3] for c in eeg.info["chs"] if c["ch_name"] != "C3"}
    slow = {
        c["ch_name"][:-4]: sorted(
            places, key=lambda n, c=c: np.linalg.norm(places[n] - c["loc"][:3])
        )[:4]
        for c in nirs.info["chs"][2:]
    }
    assert gp.pair_sensors(eeg.info, nirs.info) == slow


def test_regions_and_total_haemoglobin_are_means_and_sums(head):
    options = gp.Preprocessing(chromophores=("hbo", "hbr", "hbt"), mask_movement=False)
    pairs = {"S5_D5": ["C3"], "S6_D6": ["C3"], "left": gp.Region(["D5", "S6_D6"])}
    signals = gp.neurovascular_signals(*head, pairs=pairs, preprocessing=options)
    rows = dict(zip(signals.series.names, 1e6 * signals.series.data))
    np.testing.assert_allclose(
        rows["left hbo"], (rows["S5_D5 hbo"] + rows["S6_D6 hbo"]) / 2, atol=1e-9
    )
    np.testing.assert_allclose(rows["left hbt"], rows["left hbo"] + rows["left hbr"], atol=1e-9)
    assert "C3" in signals.pairs[-1][0].split("+")


def test_a_task_makes_arrows_unless_it_is_removed():
    recording = sites("none", 20, task=True, duration=600)
    assert sum(arrows(alpha_table(*recording, task=None))) > 0.2
    assert sum(arrows(alpha_table(*recording))) <= 0.05


def test_a_task_is_removed_from_epochs_of_fixed_length_too():
    *raws, pairs = sites("none", 20, task=True, duration=1500)
    eeg, nirs = (mne.make_fixed_length_epochs(raw.crop(7), 43, preload=True) for raw in raws)
    assert sum(arrows(alpha_table(eeg, nirs, pairs, task=None))) > 0.15
    assert sum(arrows(alpha_table(eeg, nirs, pairs))) <= 0.05
    series = gp.neurovascular_signals(*raws, pairs=pairs, bands=ALPHA, task=None).to_raw()
    onsets = raws[0].annotations.onset - raws[0].first_time - series.first_time
    series.set_annotations(mne.Annotations(onsets, 10, "task"))
    epochs, indices = mne.make_fixed_length_epochs(series, 70), (range(0, 40, 2), range(1, 40, 2))
    assert sum(arrows(table_of(epochs, indices, embedding=(5, 2), task=None))) > 0.15
    assert sum(arrows(table_of(epochs, indices, embedding=(5, 2)))) <= 0.05


def test_a_systemic_signal_makes_arrows_unless_it_is_regressed_out():
    nuisance = Nuisance(systemic=1.5, short_channels=True)
    eeg, nirs, _ = simulate_neurovascular(link="none", nuisance=nuisance)
    kept = gp.Preprocessing(regress_short=False)
    assert sum(arrows(alpha_table(eeg, nirs, preprocessing=kept))) > 0.4
    assert sum(arrows(alpha_table(eeg, nirs))) <= 0.1
    nirs.rename_channels({"S13_D13 hbo": "pressure"})
    nirs.set_channel_types({"pressure": "misc"}, on_unit_change="ignore")
    named = replace(kept, confounds=("pressure",))
    assert sum(arrows(alpha_table(eeg, nirs, preprocessing=named))) <= 0.1


def test_movements_are_masked_and_counted():
    eeg, nirs, pairs = sites("forward", 20, duration=600, gain=1.5)
    options = {"pairs": pairs, "bands": ALPHA}
    assert gp.neurovascular_signals(eeg, nirs, **options).settings["data_lost"]["movement"] < 0.02
    onsets, rng = np.arange(50, 600, 70), np.random.default_rng(0)
    for raw, add in ((eeg, add_bursts), (nirs, add_spikes)):
        data = raw.get_data()
        add(data, raw.times, onsets, rng)
        raw[:] = data
    signals = gp.neurovascular_signals(eeg, nirs, **options)
    assert np.isnan(signals.series.data[:, np.isin(signals.series.times, onsets + 1)]).all()
    assert 0.05 < signals.settings["data_lost"]["movement"] < 0.2
    assert arrows(gp.to_dataframe(gp.neurovascular_connectivity(signals)))[0] >= 0.9


def test_a_channel_without_a_pulse_is_reported_not_tested():
    eeg, nirs, _ = simulate_neurovascular(duration=200, intensity=True)
    nirs[:2] = np.random.default_rng(0).uniform(1, 1.01, (2, nirs.n_times))
    with pytest.warns(RuntimeWarning, match="S1_D1 hbo has poor scalp coupling"):
        table = alpha_table(eeg, nirs)
    assert list(table.verdict == "not computed") == [True] * 2 + [False] * 22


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


def test_the_papers_recipe_finds_the_link():
    eeg, nirs, truth = simulate_neurovascular(gain=3, eeg_rate=128)
    table = alpha_table(
        eeg, nirs, {"left": gp.Region(truth.sites)}, preprocessing=gp.PAPER_PREPROCESSING
    )
    assert arrows(table) == (1, 0)
    cardiac = replace(gp.PAPER_PREPROCESSING, nirs_band=(0.8, 2), clean_eeg=False)
    series = gp.neurovascular_signals(eeg, nirs, preprocessing=cardiac).series
    pulse = series.data[series.names.index("S1_D1 hbo")]
    peak = np.fft.rfftfreq(len(pulse), 0.1)[np.abs(np.fft.rfft(pulse)).argmax()]
    assert peak == pytest.approx(1.1, abs=0.1)


def test_butterworth_has_half_gain_at_its_edge_and_no_delay():
    wave = np.sin(2 * np.pi * 0.6 * np.arange(3000) / 10)
    out = gp.preprocessing.butterworth_filter(
        raw_of(wave[None], ["S1_D1 hbo"], 10, "hbo"), None, 0.6
    )
    np.testing.assert_allclose(out.get_data()[0, 500:-500], wave[500:-500] / 2, atol=1e-6)


def test_a_loud_electrode_is_found_and_rebuilt_by_inverse_distance(head):
    eeg = head[0].copy().apply_function(lambda x: 30 * x, picks=["Cz"])
    eeg.info["bads"] = gp.preprocessing.find_bad_by_energy(eeg)
    assert "Cz" in eeg.info["bads"]
    places = {c["ch_name"]: c["loc"][:3] for c in eeg.info["chs"]}
    good = [name for name in places if name not in eeg.info["bads"]]
    weights = [np.sum((places[name] - places["Cz"]) ** 2) ** -1 for name in good]
    rebuilt = gp.preprocessing.interpolate_bads(eeg).get_data("Cz")[0]
    np.testing.assert_allclose(rebuilt, np.average(eeg.get_data(good), 0, weights), atol=1e-10)
