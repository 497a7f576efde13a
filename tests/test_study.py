"""Many recordings, serially and on a cluster."""

import os
from pathlib import Path

import joblib
import mne
import pandas as pd
import pytest
from helpers import ALPHA

import mne_gpccm as gp
from mne_gpccm.study import run_study


@pytest.fixture
def recordings(tmp_path):
    files = {}
    for name, *raws, _ in gp.simulation.simulate_group(3, duration=170, eeg_rate=100):
        files[name] = [tmp_path / f"{name}_{kind}_raw.fif" for kind in ("eeg", "nirs")]
        for raw, path in zip(raws, files[name]):
            raw.save(path)
    return files


def test_a_rerun_computes_only_what_changed_and_overwrites_nothing(recordings, tmp_path):
    def run(**settings):
        return run_study(recordings, tmp_path / "out", n_jobs=1, bands=ALPHA, **settings)

    first = run()
    direct = gp.neurovascular_connectivity(*map(mne.io.read_raw, recordings["sub-02"]), bands=ALPHA)
    pd.testing.assert_frame_equal(gp.to_dataframe(first.results["sub-02"]), gp.to_dataframe(direct))
    assert (first.reused, run().reused, run(method="te").reused) == ([], list(recordings), [])
    eeg = mne.io.read_raw(recordings["sub-01"][0], preload=True)
    eeg.info["bads"] = []
    eeg.save(recordings["sub-01"][0], overwrite=True)
    assert run().reused == ["sub-02", "sub-03"]
    assert len(list((tmp_path / "out").iterdir())) == 7


def test_epochs_are_computed_anew_when_only_their_annotations_change(recordings, tmp_path):
    def reused(delay):
        def read(*paths):
            raws = [mne.io.read_raw(path) for path in paths]
            raws[0].annotations.onset += delay
            return [mne.make_fixed_length_epochs(raw, 82, preload=True) for raw in raws]

        one = {"sub-01": recordings["sub-01"]}
        return run_study(one, tmp_path / "out", read=read, n_jobs=1, bands=ALPHA).reused

    assert [reused(0), reused(0), reused(2)] == [[], ["sub-01"], []]


def test_a_bad_recording_costs_no_other_and_names_stay_in_the_folder(recordings, tmp_path):
    entries = {
        "../up": recordings["sub-01"],
        "lost": ("none.fif", "none.fif"),
        "swapped": recordings["sub-02"][::-1],
    }
    with pytest.warns(RuntimeWarning, match="2 recordings failed"):
        study = run_study(entries, tmp_path / "out", n_jobs=2, bands=ALPHA)
    assert [path.parent for path in study.files.values()] == [tmp_path / "out"]
    assert study.failures["lost"].startswith("FileNotFoundError")
    assert "swapped" in study.failures["swapped"]


def test_dask_gives_the_serial_results_though_a_worker_stops(recordings, tmp_path):
    distributed = pytest.importorskip("distributed")
    stopped = tmp_path / "stopped"

    def read(eeg, nirs):
        if "sub-02" in Path(eeg).name and not stopped.exists():
            stopped.touch()
            os._exit(1)
        return mne.io.read_raw(eeg), mne.io.read_raw(nirs)

    local = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        distributed.LocalCluster(**local) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        spread = run_study(recordings, tmp_path / "dask", read=read, bands=ALPHA)
    serial = run_study(recordings, tmp_path / "serial", n_jobs=1, bands=ALPHA)
    assert stopped.exists()
    assert [path.name for path in spread.files.values()] == [
        path.name for path in serial.files.values()
    ]
    pd.testing.assert_frame_equal(
        *(gp.to_dataframe(s.results) for s in (spread, serial)), check_exact=True
    )
