"""Real recordings; an EEG and an fNIRS of different people are a real null."""

import mne
import numpy as np
import pytest
from helpers import ALPHA, TESTED, alpha_table, arrows, assert_alike, table_of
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
    assert row.verdict == "forward" or method in ("ccm", "ait")


def test_breathing_drives_heart_rate(data_dir):
    heart, chest, _ = np.loadtxt(next((data_dir / "santa_fe_b").glob("*.txt")), comments="%").T
    assert table_of([chest, heart], sfreq=2).verdict[0] == "forward"


@pytest.mark.parametrize("name", ["nirsport2", "nirscout"])
def test_strangers_give_no_arrow_and_a_planted_link_is_found(eeg, nirs, name):
    signals = gp.neurovascular_signals(eeg, nirs[name], align="start")
    table = gp.to_dataframe(gp.neurovascular_connectivity(signals))
    assert not table.verdict.isin(["forward", "reverse"]).any()
    assert sum(arrows(table.dropna())) < 0.05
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
