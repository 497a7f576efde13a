"""Results in the hands of MNE and mne-connectivity."""

import mne
import numpy as np
import pytest
from helpers import coupled, raw_of, red_noise
from mne_connectivity.viz import plot_connectivity_circle

import mne_gpccm as gp


@pytest.mark.parametrize("n_signals", [2, 4])
def test_the_circle_plot_takes_the_indices_as_they_are(tmp_path, n_signals):
    fresh = gp.directed_connectivity(red_noise(0, (n_signals, 500)))
    fresh.save(tmp_path / "con.nc")
    for con in (fresh, gp.io.read_result(tmp_path / "con.nc")):
        _, axes = plot_connectivity_circle(
            con.get_data(), con.names, con.indices, vmin=-1, vmax=1, show=False
        )
        # A bar for each node, and a line for each pair
        assert len(axes.patches) == n_signals + n_signals * (n_signals - 1) // 2
        assert np.isfinite(con.get_data("dense")[0, 1])


@pytest.mark.parametrize("date", [None, 1e9])
def test_adding_moments_to_a_cropped_recording_moves_none_of_its_marks(date):
    raw = raw_of(coupled(n=1500, gain=3), ["x", "y"], 10, "misc").set_meas_date(date)
    raw.set_annotations(mne.Annotations([60, 145], 1, "mine", ch_names=[["x"], []])).crop(20)
    con = gp.interaction_moments(raw)
    moments, alone = gp.to_annotations(con, raw), gp.to_annotations(con)
    for both in (raw.annotations + moments, moments + raw.annotations):
        marks = raw.copy().set_annotations(both).annotations
        mine = marks.description == "mine"
        assert (list(marks.onset[mine]), list(marks.ch_names[mine])) == ([60, 145], [("x",), ()])
        assert len(alone) > 0
        np.testing.assert_allclose(marks.onset[~mine], 20 + alone.onset, atol=1e-5)
    twice = raw.copy().set_annotations(raw.annotations + moments + moments).annotations
    assert list(twice.onset[twice.description == "mine"]) == [60, 145]
