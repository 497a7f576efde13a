"""Real recordings; an EEG and an fNIRS of different people are a real null."""

import h5py
import mne
import numpy as np
import pytest
from helpers import ALPHA, TESTED, alpha_table, arrows, assert_alike, raw_of, red_noise, table_of
from scipy.io import loadmat

import mne_gpccm as gp

NIRS = {
    "nirsport2": "nirs_nirsport2_kran/pretrain_1.snirf",
    "nirscout": "nirs_nirscout_finemi/NIRS.hdr",
    "flat": "nirs_snirf_sample/neuro_run01.snirf",
}
pytestmark = pytest.mark.filterwarnings("ignore:.*tests were not computed")


@pytest.fixture(scope="module")
def edf(data_dir):
    return mne.io.read_raw(data_dir / "eeg_eegmat/Subject00_1.edf", preload=True, verbose="error")


@pytest.fixture(scope="module")
def eeg(edf):
    raw = edf.copy().pick(edf.ch_names[:19]).rename_channels(lambda name: name[4:])
    return raw.set_montage("colin27_1005")


@pytest.fixture(scope="module")
def nirs(data_dir):
    return {
        k: mne.io.read_raw(data_dir / v, preload=True, verbose="error") for k, v in NIRS.items()
    }


@pytest.mark.parametrize("method", TESTED)
def test_the_rats_field_potential_drives_its_optical_signal(data_dir, method):
    rat = loadmat(data_dir / "rat_lfp_ios/s1_suj5_525_preproc.mat")
    row = table_of([rat["LFP"].ravel(), rat["OPT"].ravel()], sfreq=6.25, method=method).iloc[0]
    assert row.direction > 0
    assert row.verdict == ("undirected" if method == "ccm" else "forward")


def test_breathing_drives_heart_rate(data_dir):
    heart, chest, _ = np.loadtxt(next((data_dir / "santa_fe_b").glob("*.txt")), comments="%").T
    assert table_of([chest, heart], sfreq=2).verdict[0] == "forward"


@pytest.mark.parametrize("name", ["nirsport2", "nirscout"])
def test_strangers_give_no_arrow_and_a_planted_link_is_found(eeg, nirs, name):
    signals = gp.neurovascular_signals(eeg, nirs[name], align="start")
    table = gp.to_dataframe(gp.neurovascular_connectivity(signals))
    assert not table.verdict.isin(["forward", "reverse"]).any()
    assert sum(arrows(table.dropna(subset="p_value"))) < 0.05
    assert table.p_value.notna().mean() > 0.65
    assert signals.settings["data_lost"]["movement"] < 0.2
    long = gp.simulation.simulate_neurovascular(duration=760, eeg_rate=100)[0].set_annotations(None)
    signals = gp.neurovascular_signals(long, nirs[name], align="start", bands=ALPHA)
    rates = gp.validation.arrow_rates(gp.validation.planted_link(signals), n_runs=2)
    assert rates.power > 0.9 > 0.05 > rates.false_arrows


def test_nirsport2_channels_get_the_electrodes_of_their_anatomy(eeg, nirs):
    """The file's positions are in fsaverage's frame, so MNE's transform is the answer."""
    info = nirs["nirsport2"].info
    to_head = mne.channels.compute_native_head_t(
        mne.channels.make_standard_montage("fsaverage_1005")
    )
    electrodes = np.array([channel["loc"][:3] for channel in eeg.info["chs"]])
    pairs = gp.pair_sensors(eeg.info, info)
    for site, found in pairs.items():
        place = info["chs"][info.ch_names.index(f"{site} 760")]["loc"][:3]
        distances = np.linalg.norm(electrodes - mne.transforms.apply_trans(to_head, place), axis=1)
        assert distances[eeg.ch_names.index(found[0])] < distances.min() + 0.003
    assert (len(pairs), pairs["S1_D1"][0], pairs["S14_D14"][0]) == (100, "Fp1", "O1")


def test_files_that_cannot_be_placed_are_refused_with_a_remedy_that_works(edf, eeg, nirs):
    with pytest.raises(ValueError, match=r"flat.*pairs="):
        alpha_table(eeg, nirs["flat"])
    table = alpha_table(edf, nirs["flat"], {"S1_D1": ["T7", "fp1"]}, align=-210)
    assert set(table.seed) == {"EEG Fp1+EEG T3"}
    assert table.p_value.notna().all()
    assert "ECG ECG" not in set(
        alpha_table(edf, nirs["nirscout"], "all", align="start", method="te").seed
    )


def test_an_edf_file_is_paired_by_its_names(edf, eeg, nirs):
    expected = gp.pair_sensors(eeg.info, nirs["nirscout"].info)
    found = gp.pair_sensors(edf.copy().drop_channels("EEG A2-A1").info, nirs["nirscout"].info)
    assert found == {site: [f"EEG {name}" for name in names] for site, names in expected.items()}


def test_the_headband_is_refused_with_a_remedy(data_dir):
    eeg, optics = (
        mne.io.read_raw(data_dir / f"muse_eeg_optics/run4_{k}_raw.fif") for k in ("eeg", "optics")
    )
    with pytest.raises(ValueError, match="set_channel_types"):
        gp.neurovascular_connectivity(eeg, optics)
    light = optics.copy().pick(range(4))
    light.set_channel_types(dict.fromkeys(light.ch_names, "fnirs_od"), on_unit_change="ignore")
    with pytest.raises(ValueError, match=r"'OPT00' do not name their wavelength.*rename_channels"):
        gp.neurovascular_signals(eeg, light)
    names = ["S1_D1 730", "S2_D2 730", "S1_D1 850", "S2_D2 850"]
    light.rename_channels(dict(zip(light.ch_names, names)))
    assert len(gp.neurovascular_signals(eeg, light, pairs="all", align="start").pairs) == 16
    assert table_of(optics, ([0], [1])).p_value.notna().all()


@pytest.mark.parametrize("suffix", ["_raw.fif", ".edf", ".vhdr"])
def test_the_eeg_gives_the_same_after_a_round_trip(eeg, nirs, tmp_path, suffix):
    path, eeg = tmp_path / f"eeg{suffix}", eeg.copy()
    eeg.annotations.append(60, 3, "BAD_blink")
    with mne.use_log_level("error"):
        eeg.save(path) if "fif" in suffix else eeg.export(path)
        again = mne.io.read_raw(path).set_montage("colin27_1005")
    a, b = (alpha_table(raw, nirs["nirscout"], align="start") for raw in (eeg, again))
    assert_alike(a, b, 5e-3)


@pytest.mark.parametrize("suffix", ["_raw.fif", ".snirf"])
@pytest.mark.parametrize("name", ["nirsport2", "nirscout"])
def test_the_fnirs_gives_the_same_after_a_round_trip(eeg, nirs, tmp_path, name, suffix):
    from mne_nirs.io import write_raw_snirf

    path = tmp_path / f"nirs{suffix}"
    with mne.use_log_level("error"):
        nirs[name].save(path) if "fif" in suffix else write_raw_snirf(nirs[name], path)
        again = mne.io.read_raw(path)
    a, b = (alpha_table(eeg, raw, align=-200) for raw in (nirs[name], again))
    assert_alike(a, b, 5e-3)


def error(raw, clean):
    return np.median(
        np.std(raw.get_data() - clean.get_data(), axis=1) / clean.get_data().std(axis=1)
    )


def test_the_wavelet_filter_restores_real_fnirs(nirs):
    clean = mne.preprocessing.nirs.optical_density(nirs["nirscout"])
    data, rng = clean.get_data(), np.random.default_rng(0)
    for onset in rng.uniform(20, 750, 12):
        data += 10 * data.std(axis=1, keepdims=True) * np.exp(-(((clean.times - onset) / 0.6) ** 2))
    spoiled = mne.io.RawArray(data, clean.info)
    assert error(gp.preprocessing.wavelet_filter(spoiled), clean) < 0.5 * error(spoiled, clean)


def test_ica_restores_real_eeg(eeg):
    clean = gp.preprocessing.butterworth_filter(eeg, 0.5, 50)
    front = np.array([channel["loc"][1] for channel in eeg.info["chs"]])
    blinks = sum(np.exp(-(((clean.times - onset) / 0.1) ** 2)) for onset in np.arange(5, 180, 11.3))
    spoiled = mne.io.RawArray(
        clean.get_data() + np.outer(1e-4 * np.exp(15 * front), blinks), clean.info
    )
    assert error(gp.preprocessing.clean_ica(spoiled), clean) < 0.5 * error(spoiled, clean)


def test_every_way_of_reading_the_snirf_files_gives_the_same(data_dir, eeg, nirs):
    expected = gp.pair_sensors(eeg.info, nirs["nirsport2"].info)
    for frame in ("head", "mri"):
        whole, flat = (
            mne.io.read_raw_snirf(data_dir / NIRS[name], frame, verbose="error").info
            for name in ("nirsport2", "flat")
        )
        assert gp.pair_sensors(eeg.info, whole) == expected
        with pytest.raises(ValueError, match="flat"):
            gp.pair_sensors(eeg.info, flat)


@pytest.mark.parametrize("montage", ["biosemi64", "easycap-M1"])
def test_a_spherical_cap_agrees_with_the_template_even_without_its_names(nirs, montage):
    names = mne.channels.make_standard_montage("biosemi64").ch_names
    template, sphere = (
        mne.create_info(names, 100, "eeg").set_montage(name) for name in ("colin27_1005", montage)
    )
    expected = gp.pair_sensors(template, nirs["nirsport2"].info, n_nearest=1)
    assert gp.pair_sensors(sphere, nirs["nirsport2"].info, n_nearest=1) == expected
    mne.rename_channels(sphere, lambda name: f"x{name}")
    found = gp.pair_sensors(sphere, nirs["nirsport2"].info, n_nearest=1)
    assert np.mean([found[site] == [f"x{name}"] for site, (name,) in expected.items()]) > 0.8


@pytest.mark.parametrize(("name", "band"), [("nirscout", (0.7, 1.5)), ("flat", (2.0, 2.8))])
def test_scalp_coupling_is_mnes_index_at_the_pulse_between_movements(nirs, name, band):
    """The flat file's pulse is at 2.4 Hz, and three movements hold most of its power."""
    density = mne.preprocessing.nirs.optical_density(nirs[name])
    pieces = [density.copy().crop(start, start + 30) for start in range(0, 360, 30)]
    index = np.median([mne.preprocessing.nirs.scalp_coupling_index(p, *band) for p in pieces], 0)
    pairs = {density.ch_names[0]: ["C3"]}
    eeg = raw_of(red_noise(0, (1, 40_000)), ["C3"], 100, "eeg")
    signals = gp.neurovascular_signals(eeg, density, pairs=pairs, align="start", task=None)
    ours = [row["scalp_coupling"] for row in signals.settings["quality"][-len(index) :]]
    assert np.corrcoef(ours, index)[0, 1] > 0.9
    assert np.median(np.abs(ours - index)) < 0.05


def test_auxiliary_channels_keep_their_time_and_are_regressed_out(data_dir, head, nirs):
    with h5py.File(data_dir / NIRS["flat"]) as file:
        recorded = file["nirs/aux1/dataTimeSeries"][:, 0]
    cropped = mne.preprocessing.nirs.optical_density(nirs["flat"].copy().crop(50))
    both = gp.preprocessing.add_snirf_aux(cropped)
    assert both.ch_names == [*cropped.ch_names, "aux1"]
    np.testing.assert_allclose(both.get_data("aux1")[0], recorded[cropped.first_samp :], atol=1e-6)
    options = {"pairs": {"S1_D1": ["C3"]}, "align": "start", "task": None}
    options["preprocessing"] = gp.Preprocessing(confounds="aux1", mask_movement=False)
    spoiled = both.copy().apply_function(lambda x: x + both.get_data("aux1")[0], "fnirs_od")
    a, b = (
        gp.neurovascular_signals(head[0], raw, **options).series.data for raw in (both, spoiled)
    )
    assert np.corrcoef(np.diff(a[-1]), np.diff(b[-1]))[0, 1] > 0.95
    with pytest.raises(ValueError, match="no auxiliary channels"):
        gp.preprocessing.add_snirf_aux(nirs["nirsport2"])
