"""Time every public function, beside its peer, and print the tables of the speed page.

pip install ".[test]" -r tests/benchmarks/requirements.txt
MNE_GPCCM_TEST_DATA=<folder of real recordings> python tests/benchmarks/run.py [part ...]

The parts are peers, paths, functions and processes.
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import mne
import numpy as np
import pandas as pd
from scipy import fft

import mne_gpccm as gp
from mne_gpccm import measures, preprocessing, simulation, viz
from mne_gpccm.core.threads import thread_map

sys.path.insert(0, TESTS := str(Path(__file__).parents[1]))
import peers
from bids_files import write_bids
from snirf_files import write_snirf
from workloads import (
    epoched,
    masked,
    ragged,
    real_head,
    red_noise,
    whole_head,
    write_bedside,
    write_long_recording,
)
from xdf_files import streams_of, write_xdf

head = partial(gp.neurovascular_connectivity, align="start")
test_signals = gp.neurovascular_connectivity


def seconds(job):
    """Return the best of the runs that fit in two seconds, after one to warm up."""
    times = []
    while len(times) < 2 or (sum(times[1:]) < 2 and len(times) < 200):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
        plt.close("all")
    return min(times)


def megabytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 2**20:.0f}"


def ms(duration):
    return f"{1000 * duration:,.0f}" if duration > 0.01 else f"{1000 * duration:.1f}"


def versus(work, job, name, jobs, repeats=1):
    # By turns, since a shared machine's speed drifts.
    rounds = [(seconds(job), repeats * min(map(seconds, jobs))) for _ in range(3)]
    ours, theirs = np.min(rounds, axis=0)
    return work, ms(ours), megabytes(job), name, ms(theirs), f"{theirs / ours:.1f}×"


def time_peers():
    yield "Work", "ms", "MB", "Beside", "Its ms", "Ratio"
    real, pair = real_head(Path(os.environ["MNE_GPCCM_TEST_DATA"])), red_noise(2, 1200)
    for name, recordings, options in (
        ("A real head", real, {}),
        ("The same, nearest electrodes", real, {"pairs": "nearest"}),
        ("The same, by ccm", real, {"method": "ccm"}),
        ("The same, by ccm and nearest", real, {"method": "ccm", "pairs": "nearest"}),
        ("A simulated head with every pair linked", whole_head(linked=True), {}),
    ):
        job = partial(head, *recordings, **options)
        yield versus(name, job, "FastCCM", peers.fastccm_surrogates(*pair), 720)
    yield versus(
        "A real head", partial(head, *real), "one thread", [partial(head, *real, n_jobs=1)]
    )
    # What a second core can give at all: a virtual machine's two may be one core's threads.
    rows = red_noise(16, 400, 2048)
    transform = partial(thread_map, lambda own: fft.rfft(own).shape, list(rows) * 12, label="")
    yield versus(
        "Plain FFTs", partial(transform, n_jobs=None), "one thread", [partial(transform, n_jobs=1)]
    )
    for n in (1200, 6000):
        data = red_noise(40, n)
        job = partial(measures.cross_map_matrix, data, dim=5)
        yield versus(
            f"40 × 40 cross maps of {n}", job, "FastCCM or kEDM", peers.all_cross_maps(data)
        )
    for n in (1500, 7000):
        x, y = red_noise(2, n)
        yield versus(
            f"cross_map of {n}",
            partial(measures.cross_map, x, y, dim=5),
            "pyEDM",
            peers.pyedm_cross_map(x, y),
        )
        job = partial(measures.transfer_entropy, x, y)
        yield versus(
            f"transfer_entropy of {n}", job, "infomeasure", peers.infomeasure_entropy(x, y)
        )
    # A loop takes both directions of the pair and of each of its surrogates.
    tested = partial(gp.directed_connectivity, pair, embedding=(5, 4))
    loops = {
        "te_ksg": ("ksg", "ksg"),
        "te_binned": ("discrete", "binned"),
    }
    for method, (theirs, ours) in loops.items():
        job, plain = (
            partial(tested, method=method),
            partial(measures.transfer_entropy, *pair, estimator=ours),
        )
        yield versus(
            f"One pair: {method}",
            job,
            "infomeasure loop",
            peers.infomeasure_entropy(*pair, theirs),
            2000,
        )
        yield versus(f"One pair: {method}", job, "own loop", [plain], 2000)
    yield versus(
        "One pair: ait",
        partial(tested, method="ait"),
        "own loop",
        [partial(measures.information_transfer, *pair)],
        1000,
    )
    yield versus(
        "gpccm_evidence of 1200",
        partial(measures.gpccm_evidence, *pair, dim=5),
        "scikit-learn",
        peers.sklearn_fits(*pair),
    )
    phases = simulation.phase_oscillators(
        active=np.r_[np.ones(3000), np.arange(12_000) // 500 % 2]
    ).data[0]
    job = partial(gp.interaction_moments, phases, signal="phase")
    yield versus("Moments of 15000", job, "own, with SVR", [partial(job, model="svr")])


def time_paths():
    methods = ("gpccm", "ccm", "te")
    yield "Whole head", *methods
    raws = whole_head()
    plain = [seconds(partial(head, *raws, method=method)) for method in methods]
    yield "Unbroken, in ms", *map(ms, plain)
    for name, recordings, options in (
        ("25 epochs", epoched(raws), {}),
        ("8 bad spans", masked(raws), {}),
        ("A gap of its own in each channel", ragged(raws), {}),
        ("3 windows", raws, {"window": (199, 199)}),
        ("Phase null besides", raws, {"null": "phase"}),
        ("IAAFT null besides", raws, {"null": "iaaft"}),
        ("Shuffles besides", raws, {"null": "shuffle"}),
        ("10 times the duration", whole_head(6000), {}),
        ("10 times the pairs", whole_head(n_sites=360), {}),
        ("4 times the electrodes", whole_head(n_electrodes=120), {}),
        ("Nearest electrodes", raws, {"pairs": "nearest"}),
        ("One thread", raws, {"n_jobs": 1}),
    ):
        times = [seconds(partial(head, *recordings, method=m, **options)) for m in methods]
        yield name, *(f"{ratio:.1f}×" for ratio in np.divide(times, plain))


def another_person(signals, seed):
    """Make another person, by shifting the targets."""
    data, targets = signals.series.data.copy(), np.unique(signals.rows[..., 1])
    data[targets] = np.roll(data[targets], 7 * seed, axis=1)
    return replace(signals, series=replace(signals.series, data=data))


def functions(scale, folder):
    eeg, nirs = whole_head(240 * scale, 8 * scale)
    signals, pair = gp.neurovascular_signals(eeg, nirs, align="start"), red_noise(2, 1500 * scale)
    con, moments = test_signals(signals, keep_null=True), gp.interaction_moments(pair)
    windows = test_signals(signals, window=(160, 80), method="te")
    people = pd.DataFrame({"group": ["x", "y"] * 6 * scale, "age": red_noise(12 * scale)})
    results = {k: test_signals(another_person(signals, k), n_surrogates=19) for k in people.index}
    group = gp.to_dataframe(results).assign(condition="a")
    both = pd.concat([group, group.assign(condition="b", gain=1e-7 * red_noise(len(group)))])
    means = gp.stats.group_response(results)
    model = gp.stats.linear_model(results, people, "group + age")
    xdf = folder / f"{scale}.xdf"
    lit = simulation.simulate_neurovascular(duration=240 * scale, intensity=True)
    write_xdf(xdf, *streams_of(*lit[:2]))
    regions, planted = {"front": ["S1_D1", "S2_D2"]}, gp.validation.planted_link(signals)
    curves, embedding = measures.ccm_lag_profile(*pair, dim=3), measures.select_embedding(*pair)
    lengths = gp.validation.rates_by_duration(planted, [200], n_runs=2)
    files = [folder / f"{kind}{scale}_raw.fif" for kind in ("eeg", "nirs")]
    for raw, path in zip((eeg, nirs), files):
        raw.save(path)
    drive, size = red_noise(12, 6000 * scale) / 50, {"n_realisations": 2 * scale**2}

    snirf, ticks = folder / f"{scale}.snirf", np.arange(24_000 * scale**2) / 10
    write_snirf(snirf, ticks, np.exp(red_noise(4, len(ticks)) / 50))
    task = simulation.simulate_neurovascular(
        duration=240 * scale, block=12, nuisance=simulation.Nuisance(task=1)
    )
    trials, source = test_signals(*task[:2]), gp.validation.planted_source(*lit[:2])
    *bedside, truth = simulation.simulate_bedside(duration=7200 * scale)
    coherence = gp.wavelet_coherence(*bedside, **truth.options)

    bids, quick = folder / f"bids{scale}", {"bands": {"alpha": (8, 14)}, "n_surrogates": 19}
    short = simulation.simulate_neurovascular(duration=60, intensity=True)[:2]
    for subject in range(2 * scale):
        write_bids(bids, *short, subject=f"{subject:02}")
    cohort = partial(simulation.simulate_group, groups={"a": {}, "b": {}}, duration=180)

    def with_trials():
        test_signals(*task[:2])

    def over_minutes():
        test_signals(*bedside, **truth.options)

    def planted_run():
        source()

    def run_study():
        gp.study.run_study(
            dict.fromkeys("ab", files), tempfile.mkdtemp(dir=folder), n_jobs=1, align="start"
        )

    def given_bands():
        test_signals(signals, given="bands")

    def given_all():
        gp.directed_connectivity(red_noise(2 + scale, 1500 * scale), given="all")

    def simulate_group():
        list(simulation.simulate_group(2, duration=240 * scale))

    return [
        partial(head, eeg, nirs),
        partial(gp.neurovascular_signals, eeg, nirs, align="start"),
        partial(gp.pair_sensors, eeg.info, nirs.info),
        partial(gp.directed_connectivity, red_noise(2 * scale, 1500 * scale)),
        partial(gp.interaction_moments, pair),
        *(
            partial(f, con)
            for f in (
                gp.to_dataframe,
                gp.get_null,
                gp.get_settings,
                gp.get_response,
                gp.get_quality,
                gp.get_methods,
                gp.get_sources,
                gp.get_spectrum,
                viz.plot_spectrum,
            )
        ),
        partial(with_trials),
        partial(gp.get_trials, trials),
        partial(viz.plot_trials, trials),
        partial(viz.plot_sources, con, eeg.info, nirs.info),
        partial(over_minutes),
        partial(gp.wavelet_coherence, *bedside, **truth.options),
        partial(gp.coherent_share, coherence),
        partial(viz.plot_coherence, coherence),
        partial(gp.check_quality, eeg, nirs, align="start"),
        partial(viz.plot_quality, eeg, nirs, align="start"),
        partial(gp.stats.compare_results, results[0], results[1]),
        partial(gp.validation.planted_source, *lit[:2]),
        partial(planted_run),
        partial(simulation.simulate_bedside, duration=7200 * scale),
        partial(gp.io.read_recordings, files[0], snirf),
        partial(gp.io.find_bids, bids),
        partial(gp.validation.rates_by_people, cohort, [6 * scale], n_studies=5, **quick),
        partial(given_bands),
        partial(given_all),
        partial(gp.io.read_xdf, xdf),
        partial(gp.stats.linear_model, results, people, "group + age"),
        partial(gp.stats.group_response, results),
        partial(viz.plot_response, con),
        partial(viz.plot_group_map, model, eeg.info, nirs.info, term="age", band="alpha"),
        partial(viz.plot_group_response, means, target="S1_D1 hbo"),
        partial(gp.validation.planted_link, signals),
        partial(gp.to_annotations, moments),
        partial(gp.add_to_report, mne.Report(), con, eeg.info, nirs.info),
        partial(run_study),
        *(
            partial(f, *pair, dim=3)
            for f in (
                measures.cross_map,
                measures.ccm_convergence,
                measures.ccm_lag_profile,
                measures.gpccm_evidence,
            )
        ),
        partial(measures.cross_map_matrix, red_noise(8 * scale, 1500 * scale), dim=3),
        *(
            partial(f, *pair)
            for f in (
                measures.transfer_entropy,
                measures.information_transfer,
                measures.select_embedding,
            )
        ),
        partial(preprocessing.butterworth_filter, eeg, 0.5, 50),
        *(
            partial(getattr(preprocessing, name), eeg)
            for name in ("find_bad_by_energy", "clean_ica", "clean_eeg", "stft_band_power")
        ),
        partial(
            preprocessing.interpolate_bads,
            simulation.simulate_group(1, duration=240 * scale).__next__()[1],
        ),
        partial(preprocessing.wavelet_filter, nirs),
        *(
            partial(f, group)
            for f in (gp.stats.per_subject, gp.stats.group_direction, gp.stats.compare_bands)
        ),
        partial(gp.stats.contrast_conditions, both, "a", "b"),
        partial(simulation.simulate_neurovascular, duration=240 * scale),
        partial(simulate_group),
        *(
            partial(getattr(simulation, name), **size)
            for name in ("logistic_maps", "lorenz_rossler", "rl_circuit", "phase_oscillators")
        ),
        *(partial(f, drive, 10) for f in (simulation.linear_response, simulation.balloon_response)),
        partial(gp.validation.arrow_rates, planted, n_runs=5),
        partial(gp.validation.rates_by_duration, planted, [180, 240], n_runs=5),
        partial(viz.plot_directionality, con, eeg.info, nirs.info),
        partial(viz.plot_null, con),
        partial(viz.plot_signals, signals),
        partial(viz.plot_windows, windows),
        partial(viz.plot_moments, moments, pair),
        partial(viz.plot_skill, curves),
        partial(viz.plot_embedding, embedding),
        partial(viz.plot_power, lengths),
        partial(viz.plot_group, group, regions=regions),
        partial(viz.plot_band_comparison, gp.stats.compare_bands(group, regions=regions)),
    ]


def time_functions():
    yield "Function", "Small, ms", "Large, ms", "Large, MB"
    with tempfile.TemporaryDirectory() as folder:
        for small, large in zip(*(functions(scale, Path(folder)) for scale in (1, 5))):
            yield small.func.__name__, ms(seconds(small)), ms(seconds(large)), megabytes(large)


def process(setup, timed, **variables):
    """Return the seconds that ``timed`` takes in a new process, and that one's peak MB."""
    script = (
        f"import sys, time, mne; sys.path.append({TESTS!r}); mne.set_log_level('error');"
        f"{setup}; t = time.perf_counter(); {timed};"
        "peak = open('/proc/self/status').read().split('VmHWM:')[1].split()[0];"
        "print(f'{time.perf_counter() - t:.3f}', int(peak) // 1024)"
    )
    options = {"cwd": Path(__file__).parent, "env": os.environ | variables, "text": True}
    return subprocess.check_output([sys.executable, "-c", script], **options).split()


def time_processes():
    yield "In a new process", "s", "Peak MB of the process"
    yield "Import, after MNE", *process("pass", "import mne_gpccm")
    setup, call = (
        "import mne_gpccm as gp, workloads; raws = workloads.whole_head()",
        "gp.neurovascular_connectivity(*raws, align='start')",
    )
    with tempfile.TemporaryDirectory() as folder:
        yield "Whole head, first call ever", *process(setup, call, NUMBA_CACHE_DIR=folder)
        yield "Whole head, kernels cached", *process(setup, call, NUMBA_CACHE_DIR=folder)
        large = "import mne_gpccm as gp, workloads; raws = workloads.whole_head(600, 100, 64)"
        every = call.replace("align", "pairs='all', align")
        yield "All pairs of 64 electrodes and 100 sites", *process(large, every)
        write_long_recording(Path(folder))
        files = [f"{folder}/{kind}_raw.fif" for kind in ("eeg", "nirs")]
        setup = f"import mne_gpccm as gp; raws = list(map(mne.io.read_raw, {files}))"
        yield "2 h of 128 electrodes at 1 kHz on disk, 200 fNIRS channels", *process(setup, call)
        write_bedside(Path(folder))
        options = simulation.simulate_bedside(duration=600)[2].options
        for name in ("neurovascular_connectivity", "wavelet_coherence"):
            call = f"gp.{name}(*raws, **{options})"
            yield f"3 days of 2 derivations at 256 Hz on disk: {name}", *process(setup, call)


if __name__ == "__main__":
    mne.set_log_level("error")
    plt.switch_backend("agg")
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or ["peers", "paths", "functions", "processes"]:
        print("\n.. csv-table::\n   :header-rows: 1\n   :delim: |\n")
        for row in globals()[f"time_{part}"]():
            print("   " + " | ".join(row), flush=True)
