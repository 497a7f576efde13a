"""Plots of groups show what their tables hold."""

import pytest
from group_tables import REGIONS, study
from helpers import line

import mne_gpccm as gp


def test_group_plots_star_the_findings():
    table = study(effect=0.8)
    tests = gp.stats.group_direction(table, regions=REGIONS)
    left, right = gp.viz.plot_group(table, regions=REGIONS, tests=tests).axes
    assert line(left, "significant")[0] == pytest.approx([0.8])
    assert "significant" not in [line.get_label() for line in right.lines]
    compared = gp.stats.compare_bands(table, regions=REGIONS)
    stars = gp.viz.plot_band_comparison(compared).axes[0].lines[0].get_xydata()
    assert sorted(stars.tolist()) == [[0, 1], [1, 0], [1, 2], [2, 1]]
