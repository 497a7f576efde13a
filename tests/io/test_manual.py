"""The manual's page on files, run on files that stand in for the reader's."""

import re
import textwrap
from pathlib import Path

import pandas as pd
import pytest
from xdf_files import streams_of, write_xdf

import mne_gpccm as gp

PAGE = (Path(__file__).parents[2] / "doc/files.rst").read_text("utf-8")
OPTIONS = {"duration": 200, "intensity": True, "eeg_rate": 100, "gain": 3}


def blocks(text):
    found = re.findall(r"code-block:: python\n((?:\n|   .*\n)+)", text)
    assert len([line for line in found[0].splitlines() if line]) <= 6
    return [textwrap.dedent(block) for block in found]


def test_a_bids_folder_reaches_a_group_report(tmp_path, monkeypatch):
    pytest.importorskip("mne_bids")
    from bids_files import write_bids

    monkeypatch.chdir(tmp_path)
    for name, eeg, nirs, _ in gp.simulation.simulate_group(7, **OPTIONS):
        write_bids(tmp_path / "bids", eeg, nirs, subject=name.removeprefix("sub-"))
    people = pd.read_csv("bids/participants.tsv", sep="\t", keep_default_na=False)
    people.assign(age=range(20, 55, 5)).to_csv("bids/participants.tsv", sep="\t", index=False)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    exec("".join(blocks(PAGE.partition("An XDF file\n")[0])), names := {})
    assert list(names["study"].results) == list(people.participant_id)
    page = Path("group.html").read_text("utf-8")
    for words in ("The group has 7 people", "gain ~ age", "Mean responses"):
        assert words in page


def test_an_xdf_file_reaches_a_report_figures_and_a_table(tmp_path, monkeypatch):
    pytest.importorskip("pyxdf")
    monkeypatch.chdir(tmp_path)
    together = gp.simulation.Nuisance(offset=0, drift=0)
    eeg, nirs, _ = gp.simulation.simulate_neurovascular(
        **OPTIONS | {"duration": 320}, nuisance=together
    )
    write_xdf(tmp_path / "recording.xdf", *streams_of(eeg, nirs)[:2])
    exec("".join(blocks(PAGE.partition("An XDF file\n")[2])), {})
    found = pd.read_csv("result.csv").query("verdict == 'forward'")
    assert (set(found.site), set(found.band)) == ({"S5_D5", "S6_D6"}, {"alpha"})
    assert "Channel quality" in Path("report.html").read_text("utf-8")
