"""Plots and reports show what the result holds."""

import io

import mne
import numpy as np
import pytest
from helpers import coupled, line, red_noise

import mne_gpccm as gp


def test_names_are_not_read_as_mathematics():
    con = gp.directed_connectivity(coupled(), names=[r"$\oops$", "_b"], keep_null=True)
    for figure in (gp.viz.plot_directionality(con), gp.viz.plot_null(con)):
        figure.savefig(io.BytesIO())
    assert figure.axes[0].get_title() == r"\$\oops\$ → _b"
    assert sum(bar.get_height() for bar in figure.axes[0].patches) == con.attrs["n_surrogates"][0]


def test_plots_over_time_draw_the_values(head):
    con = gp.directed_connectivity(coupled(0, 2000, 2), window=(500, 500))
    np.testing.assert_array_equal(
        line(gp.viz.plot_windows(con).axes[0], "forward"), [con.times, *con.get_data()]
    )
    con = gp.directed_connectivity(red_noise(0, (5, 1000)), window=(500, 500))
    np.testing.assert_array_equal(
        gp.viz.plot_windows(con).axes[0].collections[0].get_array(), con.get_data()
    )
    con = gp.interaction_moments(coupled())
    con.rename_nodes({"0": "1", "1": "0"})
    top, bottom = gp.viz.plot_moments(con, coupled()).axes
    np.testing.assert_array_equal(bottom.lines[0].get_ydata(), con.get_data()[0])
    assert np.corrcoef(top.lines[1].get_ydata(), coupled()[1])[0, 1] == pytest.approx(1)
    signals = gp.neurovascular_signals(*head)
    drawn = (
        gp.viz.plot_signals(signals, target="S2_D2 hbr", band="beta").axes[0].lines[1].get_ydata()
    )
    assert np.corrcoef(drawn, signals.to_raw().get_data(["S2_D2 hbr"])[0])[0, 1] == pytest.approx(1)


def test_diagnostics_draw_the_values():
    embedding = gp.measures.select_embedding(*coupled())
    assert line(gp.viz.plot_embedding(embedding).axes[0], "chosen")[0, 0] == embedding.lag
    curves = gp.measures.ccm_lag_profile(*coupled(), dim=2)
    np.testing.assert_array_equal(
        gp.viz.plot_skill(curves).axes[0].lines[0].get_ydata(), curves.forward[:, 0]
    )


@pytest.mark.parametrize("options", [{}, {"window": (170, 60), "null": "phase"}])
def test_a_report_holds_every_part_and_keeps_names_as_text(head, tmp_path, options):
    nasty = "<img src=x onerror=alert(1)>"
    eeg, nirs = (raw.copy() for raw in head)
    eeg.rename_channels({"C3": nasty}).annotations.append(0, 300, nasty)
    con = gp.neurovascular_connectivity(
        eeg, nirs, bands={nasty: (8, 14)}, condition=nasty, **options
    )
    report = gp.add_to_report(mne.Report(), con, eeg.info, nirs.info, title=f'">{nasty}')
    report.save(tmp_path / "report.html", open_browser=False)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert nasty not in page
    assert "&lt;img src=x" in page
    for part in ("Alignment", "Pairing", "Data kept", "Settings", "aligned by triggers", "Ghouse"):
        assert part in page
