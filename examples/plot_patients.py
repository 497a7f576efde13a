"""
Patients against controls
=========================

From files to a paper's table and figures. Alpha power drives two channels over the left motor
area, half as strongly in the patients. The patients are also older, and their fNIRS is noisier.
"""

# %%
# These files stand for yours: two for each person, and a table of participants.
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import mne

import mne_gpccm as gp

folder = Path(tempfile.mkdtemp())
cohort = gp.simulation.simulate_group(
    14,
    groups={"control": {"gain": 1.0}, "patient": {"gain": 0.5, "nirs_noise": 1.3}},
    covariates={"age": gp.simulation.Covariate({"control": 55, "patient": 61}, sd=8)},
    eeg_rate=100,
)
cohort.participants.to_csv(folder / "participants.tsv", sep="\t")
recordings = {}
for name, eeg, nirs, _ in cohort:
    recordings[name] = folder / f"{name}_eeg.fif", folder / f"{name}_nirs_raw.fif"
    eeg.save(recordings[name][0], verbose=False)
    nirs.save(recordings[name][1], verbose=False)

# %%
# Analyse everyone. Choose the bands beforehand: each further test costs power.
bands = {"alpha": (8, 14), "beta": (15, 32)}
study = gp.study.run_study(recordings, folder / "results", bands=bands, n_jobs=1, verbose=False)
print("Failed:", study.failures)

# %%
# The table: how the patients' gain differs from that of controls of the same age, in µM per
# unit of log power.
participants = folder / "participants.tsv"
tests = gp.stats.linear_model(study.results, participants, "group + age")
table = tests.query("significant and term == 'group[T.patient]'").set_index(["target", "band"])
table = (1e6 * table[["estimate", "low", "high"]]).join(table[["t", "df", "p_corrected"]])
print(table.round(4).to_string())

# %%
# Where they differ.
infos = [mne.io.read_info(path, verbose=False) for path in recordings["sub-01"]]
gp.viz.plot_group_map(tests, *infos, term="group[T.patient]", band="alpha", show=False)

# %%
# Every person, and each group's mean response, in regions that were named beforehand. Regions
# picked from the map above would exaggerate the difference.
regions = {"left": ["S5_D5", "S6_D6"], "right": ["S7_D7", "S8_D8"]}
by_region = gp.stats.linear_model(study.results, participants, "group + age", regions=regions)
gp.viz.plot_group(
    study.results, participants, "group", regions=regions, band="alpha", tests=by_region, show=False
)
means = gp.stats.group_response(study.results, participants, "group", regions=regions)
gp.viz.plot_group_response(means, band="alpha", show=False)

plt.show()
