"""Measure every method on every scenario, and write ``validation.rst``.

MNE_GPCCM_TEST_DATA=<folder of real recordings> python doc/make_validation.py
"""

import os
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import mne
import numpy as np
import pandas as pd
from scipy.io import loadmat
from sklearn.metrics import roc_auc_score

import mne_gpccm as gp
from mne_gpccm import simulation as sim
from mne_gpccm.simulation import EVERY_NUISANCE, Nuisance

TESTED = ["gpccm", "te", "ait", "te_binned", "te_ksg", "ccm"]
PAPER = ["gpccm", "gpccm_2021", "ccm"]
N_RUNS, N_SYSTEMS = 16, 12
SITES, ALPHA = [f"S{k}_D{k}" for k in range(1, 13)], {"alpha": (8, 14)}
EVERYTHING = {"nuisance": EVERY_NUISANCE, "response": "balloon", "intensity": True}
NULLS = {
    "Independent": {"link": "none"},
    "A shared source": {"link": "shared"},
    "A shared source, 3 min": {"link": "shared", "duration": 185},
    "A task": {"link": "none", "nuisance": Nuisance(task=1.5)},
    "20 movements": {"link": "none", "nuisance": Nuisance(movements=20)},
    "A systemic signal": {"link": "none", "nuisance": Nuisance(systemic=1, short_channels=True)},
    "Every nuisance": {"link": "none", **EVERYTHING},
    "A systemic signal, no short channels": {"link": "none", "nuisance": Nuisance(systemic=1)},
}
LINKS = {
    "Forward": {},
    "Forward, gain 0.5": {"gain": 0.5},
    "Forward, 5 min": {"duration": 300},
    "Forward, 8 movements": {"nuisance": Nuisance(movements=8)},
    "Forward, every nuisance": EVERYTHING,
    "Forward, every nuisance, 20 min": {"duration": 1200, **EVERYTHING},
    "Reverse": {"link": "reverse"},
}
HBO = gp.Preprocessing(chromophores=("hbo",))


def table(header, rows):
    lines = ["   " + " | ".join(map(str, row)) for row in [header, *rows]]
    return "\n".join([".. csv-table::", "   :header-rows: 1", "   :delim: |", "", *lines])


def rates(runs, column, methods=TESTED):
    """Give the same runs to every method."""
    cells = []
    for method in methods:
        each = iter(runs)
        found = gp.validation.arrow_rates(
            lambda rng, each=each: next(each), n_runs=len(runs), method=method
        )
        cells.append(
            "{:.0%} ({:.0%}–{:.0%})".format(*found[[column, f"{column}_low", f"{column}_high"]])
        )
    return cells


def simulated(options, count=N_RUNS):
    runs = (sim.simulate_neurovascular(sites=SITES, rng=seed, **options) for seed in range(count))
    return [(gp.neurovascular_signals(e, n, bands=ALPHA, preprocessing=HBO), t) for e, n, t in runs]


def real_rows(folder):
    eeg = mne.io.read_raw(folder / "eeg_eegmat/Subject00_1.edf")
    eeg.pick(eeg.ch_names[:19]).rename_channels(lambda name: name[4:]).set_montage("colin27_1005")
    for name, path, count in (
        ("NIRScout", "nirs_nirscout_finemi/NIRS.hdr", 8),
        ("NIRSport2", "nirs_nirsport2_kran/pretrain_1.snirf", 3),
    ):
        nirs = mne.io.read_raw(folder / path)
        signals = gp.neurovascular_signals(eeg, nirs, align=-200, bands=ALPHA, preprocessing=HBO)
        for gain, column, label in (
            (0, "false_arrows", "false arrows"),
            (1, "power", "a planted link"),
        ):
            runs = [
                gp.validation.planted_link(signals, gain=gain)(rng=seed) for seed in range(count)
            ]
            yield f"{name}: {label}", *rates(runs, column)
    rat = loadmat(folder / "rat_lfp_ios/s1_suj5_525_preproc.mat")
    heart, chest, _ = np.loadtxt(next((folder / "santa_fe_b").glob("*.txt")), comments="%").T
    for name, pair in (
        ("Rat: field potential → optical signal", [rat["LFP"].ravel(), rat["OPT"].ravel()]),
        ("Sleep: breathing → heart rate", [chest, heart]),
    ):
        yield (
            name,
            *gp.to_dataframe([gp.directed_connectivity(pair, method=m) for m in TESTED]).verdict,
        )


def realised(system, count=N_SYSTEMS):
    """Return Raw objects, less the runs that diverge."""
    raws = []
    for seed in range(count):
        try:
            raws.append(system(rng=seed).to_raw())
        except ValueError:
            continue
    return raws


def outcome(raws, pairs, **options):
    """Return the shares of right signs, of right arrows and of wrong ones, by method."""
    found = {}
    for method in PAPER:
        count, indices = 0 if method == "gpccm_2021" else None, tuple(zip(*pairs))
        cons = [
            gp.directed_connectivity(raw, indices, method=method, n_surrogates=count, **options)
            for raw in raws
        ]
        rows = gp.to_dataframe(cons)
        right, arrow = rows.direction > 0, rows.p_value < 0.05
        found[method] = right.mean(), np.mean(right & arrow), np.mean(~right & arrow)
    return found


def judged(share):
    return "reproduced" if share >= 0.8 else "partly" if share >= 0.3 else "not reproduced"


def system_results():
    forward = list(product(["Y1", "Y2", "Y3"], ["X1", "X2", "X3"]))
    backward = [pair[::-1] for pair in forward]
    found = {}
    for name, driver, pairs in (
        ("Rössler → Lorenz", "rossler", forward),
        ("Lorenz → Rössler", "lorenz", backward),
    ):
        system = partial(sim.lorenz_rossler, driver=driver)
        found[f"{name}, direct"] = outcome(realised(system), pairs[:1])
        found[f"{name}, 8 indirect"] = outcome(realised(system), pairs[1:])
        found[f"{name}, growing diffusion"] = outcome(
            realised(partial(system, diffusion=(1e-4, 1e-4), growing=True)), pairs[:1]
        )
        for size in (1, 3):
            found[f"{name}, Lorenz diffusion {size}"] = outcome(
                realised(partial(system, diffusion=(size, 0.005))), pairs[:1]
            )
    found["Rössler and Lorenz, uncoupled"] = outcome(
        realised(partial(sim.lorenz_rossler, 0)), forward
    )
    growing = partial(sim.lorenz_rossler, 0.3, diffusion=(1e-4, 1e-4), growing=True, n_times=4000)
    found["Rössler → Lorenz, windows of 400"] = outcome(
        realised(growing), forward[:1], window=(40, 40)
    )
    found["RL circuit, strong noise"] = outcome(
        realised(partial(sim.rl_circuit, 0.003)), [("V", "I")]
    )
    for name, step, pair in (("X", 1, ("X", "Y")), ("Y", -1, ("Y", "X"))):
        sizes = [(0.2, 0), (0.4, 0.1), (0.6, 0.3), (0.8, 0.5)]
        raws = [
            raw for size in sizes for raw in realised(partial(sim.logistic_maps, size[::step]), 3)
        ]
        found[f"Logistic maps, {name} the stronger"] = outcome(raws, [pair])
    return found


def ghouse_claims(found):
    def row(claim, *names):
        shares = [np.mean([found[name][m][m != "gpccm_2021"] for name in names]) for m in PAPER]
        return claim, *(f"{judged(share)} ({share:.0%})" for share in shares)

    both = "Rössler → Lorenz", "Lorenz → Rössler"
    yield row(
        "The stronger of two logistic maps is found (Fig. 3)",
        *(f"Logistic maps, {k} the stronger" for k in "XY"),
    )
    for name, figure in zip(both, (4, 5)):
        yield row(f"{name} is found (Fig. {figure})", f"{name}, direct")
        yield row(f"So are its indirect links (Fig. {figure})", f"{name}, 8 indirect")
    yield row("The circuit's direction survives noise (Fig. 6)", "RL circuit, strong noise")
    yield row(
        "Links survive strong process noise",
        *(f"{name}, Lorenz diffusion {k}" for name in both for k in (1, 3)),
    )
    yield row(
        "Links survive growing diffusion (Figs. 10, 11)",
        *(f"{name}, growing diffusion" for name in both),
    )
    yield row("Windows of 400 samples suffice (Fig. 12)", "Rössler → Lorenz, windows of 400")


def bauwens_rows():
    for coupling, length in ((0.1, 100), (0.1, 500), (0.05, 200), (0.1, 200)):
        active, found = np.r_[np.ones(3000), np.arange(12_000) // length % 2] > 0, []
        for phases in sim.phase_oscillators(coupling, active=active, n_realisations=5).data:
            on, svr, paper = (
                gp.interaction_moments(phases, signal="phase", **options).get_data()[0, 3000:]
                for options in ({}, {"model": "svr"}, {"rule": "paper"})
            )
            stretches = phases[:, 3000:].reshape(2, -1, length).swapaxes(0, 1) % (2 * np.pi)
            entropy = [
                gp.measures.transfer_entropy(*pair, estimator="binned") for pair in stretches
            ]
            aucs = [
                roc_auc_score(active[3000::length], x)
                for x in (on.reshape(-1, length).mean(axis=1), entropy)
            ]
            found.append([*(np.mean((x > 0.5) == active[3000:]) for x in (on, svr, paper)), *aucs])
        yield coupling, length, *np.mean(found, axis=0).round(2)


def bauwens_claims(rows):
    rows = pd.DataFrame(
        rows, columns=["coupling", "length", "own", "svr", "paper", "auc", "binned"]
    )
    runs = sim.phase_oscillators(0, n_times=1000, n_realisations=2000).data
    saved = np.array(
        [gp.measures.information_transfer(*pair, signal="phase").forward for pair in runs]
    )
    worst = max(np.mean(saved >= bits) / 2.0 ** (1 - bits) for bits in range(1, 11))
    yield (
        "Moments are found better in long stretches (Fig. 2a)",
        judged(rows.paper[1] > rows.paper[0]),
    )
    yield (
        "They are still found in short ones, by the paper's rule (Fig. 2b)",
        judged(2 * rows.paper[0] - 1),
    )
    yield (
        "It ranks stretches better than 4-bin transfer entropy (Fig. 2c, d)",
        judged(np.mean(rows.auc > rows.binned)),
    )
    yield (
        "Luck saves d bits less often than the bound (Fig. 2e)",
        f"{judged(worst <= 1)} (at most {worst:.2f} of it, in 2000 runs)",
    )
    yield "Support vector regression is the best model (§5)", judged(np.mean(rows.svr > rows.own))


def main():
    systems, moments = system_results(), list(bauwens_rows())
    unlinked = simulated({"link": "none"}, 2)
    kappa = gp.to_dataframe(
        [gp.neurovascular_connectivity(s, method="gpccm_2021") for s, _ in unlinked]
    )
    cells = {
        name: [
            f"{sign:.0%}" + (m != "gpccm_2021") * f" / {right:.0%} / {wrong:.0%}"
            for m, (sign, right, wrong) in found.items()
        ]
        for name, found in systems.items()
    }
    ways, rivals = ("Rössler → Lorenz", "Lorenz → Rössler"), ("gpccm", "ccm")
    parts = {
        "indirect": [
            np.mean([systems[f"{way}, 8 indirect"][m][1] for way in ways]) for m in rivals
        ],
        "noise": [systems[f"{way}, Lorenz diffusion 3"][m][1] for way in ways for m in rivals],
        "nulls": table(
            ["No link", *TESTED],
            [(k, *rates(simulated(v), "false_arrows")) for k, v in NULLS.items()],
        ),
        "links": table(
            ["A link", *TESTED], [(k, *rates(simulated(v), "power")) for k, v in LINKS.items()]
        ),
        "real": table(["Recording", *TESTED], real_rows(Path(os.environ["MNE_GPCCM_TEST_DATA"]))),
        "systems": table(["System", *PAPER], [(name, *row) for name, row in cells.items()]),
        "ghouse": table(["Claim", *PAPER], ghouse_claims(systems)),
        "shuffles": f"{np.sum(kappa.p_surrogate <= 0.05)} of {len(kappa)}",
        "negative": f"{np.mean(kappa.direction < 0):.0%}",
        "moments": table(
            [
                "Coupling",
                "Stretch",
                "Accuracy",
                "With SVR",
                "By the paper's rule",
                "AUC",
                "AUC of 4 bins",
            ],
            moments,
        ),
        "bauwens": table(["Claim", "Result"], bauwens_claims(moments)),
    }
    here = Path(__file__).parent
    page = (
        (here / "validation.template")
        .read_text("utf-8")
        .format(pairs=N_RUNS * len(SITES), runs=N_SYSTEMS, **parts)
    )
    (here / "validation.rst").write_text(page, "utf-8")


if __name__ == "__main__":
    mne.set_log_level("error")
    warnings.simplefilter("ignore")
    main()
