"""
A study on a cluster
====================

Workers open the files and save each result as it finishes. One file is missing here: it is
reported, the others are done, and a second run computes nothing twice.
"""

# %%
import tempfile
from pathlib import Path

import joblib
import matplotlib.pyplot as plt
import mne
from dask.distributed import Client

import mne_gpccm as gp

# Workers that are started as processes import this file, and must not run it.
if __name__ == "__main__":
    folder, recordings = Path(tempfile.mkdtemp()), {"sub-lost": ("none.fif", "none.fif")}
    for name, eeg, nirs, _ in gp.simulation.simulate_group(8, eeg_rate=100):
        recordings[name] = folder / f"{name}_eeg.fif", folder / f"{name}_nirs_raw.fif"
        eeg.save(recordings[name][0], verbose=False)
        nirs.save(recordings[name][1], verbose=False)

    # For a real cluster, give Client its scheduler's address. Without these two lines of
    # Dask, the same call uses this machine's cores.
    client = Client(processes=False, dashboard_address=None)
    with client, joblib.parallel_config(backend="dask"):
        study = gp.study.run_study(recordings, folder / "results")
    print("Failed:", list(study.failures))
    print("Reused:", gp.study.run_study(recordings, folder / "results", n_jobs=1).reused)

    regions = {"left": ["S5_D5", "S6_D6"], "right": ["S7_D7", "S8_D8"]}
    gp.viz.plot_group(study.results, regions=regions, show=False)

    # The report on the group also lists the recording that failed.
    report = gp.add_to_report(mne.Report(), study, eeg.info, nirs.info, regions=regions)
    report.save(folder / "report.html", open_browser=False)
    plt.show()
