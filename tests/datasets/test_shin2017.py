"""The dataset's reader, on small files built to its layout and served from this machine."""

import io
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import mne
import numpy as np
import pytest
from scipy.io import savemat

import mne_gpccm as gp
from mne_gpccm.datasets import shin2017

MARKERS = np.array([12.0, 25, 41, 52])


def archive(path, folder, labels, rate, start, codes):
    """Every channel holds the true time, plus its column's number."""
    times = start + np.arange(70 * rate) / rate
    cnt = {
        "x": times[:, None] + np.arange(len(labels)),
        "fs": rate,
        "clab": np.array(labels, object),
    }
    mrk = {"time": 1000 * (MARKERS - start), "event": {"desc": np.tile(codes, 2)}}
    path.parent.mkdir(parents=True)
    with zipfile.ZipFile(path, "w") as zipped:
        for name, session in (("cnt", cnt), ("mrk", mrk)):
            savemat(buffer := io.BytesIO(), {name: np.array([session] * 6, object)})
            zipped.writestr(f"{folder}/{name}.mat", buffer.getvalue())


@pytest.mark.parametrize("start", [3.4, -2.2])
def test_sessions_are_downloaded_once_and_aligned(tmp_path, monkeypatch, start):
    site = tmp_path / "site"
    electrodes = ["F7", "FCC3h", "CCP3h", "Cz", "P3", "VEOG", "HEOG"]
    archive(
        site / "EEG/EEG_06-10.zip", "subject 07/with occular artifact", electrodes, 200, 0, [16, 32]
    )
    labels = [pair + end for end in ("lowWL", "highWL") for pair in ("AF7Fp1", "C1C3", "CP3C3")]
    archive(site / "NIRS/NIRS_01-29.zip", "NIRS/subject 07", labels, 10, start, [1, 2])
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(shin2017, "URL", f"http://127.0.0.1:{server.server_port}/")
        with mne.utils.catch_logging() as log:
            shin2017.download(7, tmp_path / "data")
            said = log.getvalue()
        server.shutdown()
    assert said.index("GPL-3.0") < said.index("Downloading")
    sessions = shin2017.load(7, tmp_path / "data")
    assert [session.task for session in sessions] == ["imagery", "arithmetic"] * 3
    eeg, nirs, _, optodes = sessions[1]
    assert 1e6 * eeg.get_data()[0, 0] == pytest.approx(nirs.get_data()[0, 0])
    assert np.diff(nirs.get_data(["S2_D2 760", "S2_D2 850"])[:, 0]) == pytest.approx(3)
    for raw in (eeg, nirs):
        assert list(raw.annotations.description) == ["arithmetic", "baseline"] * 2
        np.testing.assert_allclose(raw.annotations.onset - raw.first_time, MARKERS - max(start, 0))
    assert optodes["C3"] == "D2"
    nearest = gp.pair_sensors(eeg.info, nirs.info, n_nearest=1)
    assert (nearest["S1_D1"], nearest["S3_D2"]) == (["F7"], ["CCP3h"])


def test_data_that_were_unpacked_by_hand_are_found(tmp_path, monkeypatch):
    for kind, folder, labels, rate, codes in (
        ("EEG", "subject 07/with occular artifact", ["Cz", "F7"], 200, [16, 32]),
        ("NIRS", "subject 07", ["C1C3lowWL", "C1C3highWL"], 10, [1, 2]),
    ):
        archive(path := tmp_path / "zips" / kind / "all.zip", folder, labels, rate, 0, codes)
        with zipfile.ZipFile(path) as zipped:
            zipped.extractall(tmp_path / f"{kind}_01-29")
    monkeypatch.delattr(shin2017.pooch, "retrieve")
    assert len(shin2017.load(7, tmp_path)) == 6
