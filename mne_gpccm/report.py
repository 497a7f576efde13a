"""Add an analysis to an MNE report."""

import json
from html import escape
from typing import Any

import mne
import pandas as pd

from . import viz
from .results import Result, get_settings, to_dataframe

MAX_ROWS = 2000
MNE = (
    "Gramfort et al. (2013). MEG and EEG data analysis with MNE-Python. Frontiers in "
    "Neuroscience 7, 267."
)
FDR = (
    "Benjamini and Hochberg (1995). Controlling the false discovery rate. Journal of the "
    "Royal Statistical Society B 57, 289."
)
NULLS = {"phase": "phase-randomised", "iaaft": "IAAFT", "shuffle": "shuffled"}


def add_to_report(
    report: mne.Report,
    con: Result,
    eeg_info: mne.Info | None = None,
    nirs_info: mne.Info | None = None,
    *,
    title: str = "Directed connectivity",
) -> mne.Report:
    """Add a section: maps, verdicts, alignment, pairing, data kept, methods and settings.

    Parameters
    ----------
    report : mne.Report
        Changed in place.
    con : Connectivity
        A result of either connectivity function. Its 2000 rows of least p are listed.
    eeg_info, nirs_info : mne.Info | None
        For head maps instead of a matrix.
    title : str
        Of the section.

    Returns
    -------
    mne.Report
        The same report.
    """
    import matplotlib.pyplot as plt

    settings, table = get_settings(con), to_dataframe(con)
    if "verdict" not in table:
        raise ValueError("Moments have no verdicts. Add their plot_moments with report.add_figure.")
    if settings["window"]:
        figure = viz.plot_windows(con, show=False)
    else:
        figure = viz.plot_directionality(con, eeg_info, nirs_info, show=False)
    where: dict[str, Any] = {"section": title, "tags": ("directionality",)}
    report.add_figure(figure, "Directions", image_format="png", **where)
    plt.close(figure)
    counts = ", ".join(f"{n} {verdict}" for verdict, n in table.verdict.value_counts().items())
    first = ["seed", "target", "band", "verdict"]
    listed = table.sort_values("p_value").head(MAX_ROWS).set_index(first).reset_index()
    parts = {"Verdicts": f'<p>{counts}.</p><div class="text-nowrap">{_html(listed)}</div>'}
    if "members" in settings:
        pairs = table[["seed", "target"]].drop_duplicates().head(MAX_ROWS)
        parts["Alignment"] = _html(pd.DataFrame(settings["alignment"]))
        parts["Pairing"] = _html(
            pairs.assign(channels=pairs.target.map(settings["sites"]).str.join(", "))
        )
    parts["Data kept"] = _html(pd.DataFrame(_kept(settings).items(), columns=["What", "How much"]))
    parts["Methods"] = "".join(f"<p>{escape(text)}</p>" for text in _methods(settings, table))
    rows = [(key, json.dumps(value, ensure_ascii=False)) for key, value in settings.items()]
    parts["Settings"] = _html(pd.DataFrame(rows, columns=["Setting", "Value"]))
    for name, html in parts.items():
        report.add_html(html, name, **where)
    return report


def _html(table: pd.DataFrame) -> str:
    classes = "table table-sm table-striped"
    html = table.to_html(
        index=False, border=0, classes=classes, justify="left", float_format="{:.3g}".format
    )
    return f'<div style="max-height: 24em; overflow: auto">{html}</div>'


def _kept(settings: dict[str, Any]) -> dict[str, str]:
    kept = {"Time analysed, gaps included": f"{settings['duration']:g} s"}
    kept |= {
        f"Left out: {why}": f"{share:.1%}" for why, share in settings.get("data_lost", {}).items()
    }
    for key in ("dead_electrodes", "short_channels"):
        if settings.get(key):
            kept[key.replace("_", " ").capitalize()] = ", ".join(settings[key])
    return kept | {
        f"Not computed: {why}": f"{n} tests" for why, n in settings["not_computed"].items()
    }


def _methods(settings: dict[str, Any], table: pd.DataFrame) -> list[str]:
    text = _derivation(settings) if "members" in settings else []
    if settings["task"]:
        text.append(f"Responses to the events {', '.join(settings['task'])} were regressed out.")
    if settings["condition"]:
        text.append(f"The analysis was restricted to the condition {settings['condition']}.")
    text.append(
        f"Direction was measured by {settings['label']} [1], with embedding dimension "
        f"{_range(table.dim)} and a lag of {_range(table.lag)} s, in mne-gpccm "
        f"{settings['version']} and MNE-Python [2]."
    )
    if settings["window"]:
        text.append("Windows were {:g} s long and {:g} s apart.".format(*settings["window"]))
    count, null = _range(table.n_surrogates), NULLS.get(settings["null"])
    references = [settings["reference"], MNE]
    if settings["tested"]:
        moved = "permuted epochs or circular shifts" if settings["epoched"] else "circular shifts"
        text.append(f"Each p-value is the larger of those from {moved} and from a block jackknife.")
        if null and settings["null"] != "shuffle":
            text.append(f"It was raised to that from {null} surrogates where this was larger.")
        text.append(
            f"There were {count} surrogates a test. Verdicts hold the false discovery rate at 5% "
            f"over {table.p_value.count()} tests [3]. A direction is temporal precedence in "
            "the dependence, and no proof of a mechanism."
        )
        references.append(FDR)
    else:
        text.append(
            f"The statistic was ranked among {count} {null or 'shuffled'} surrogates. It is no "
            "test of coupling, so no verdict is given."
        )
    return [" ".join(text), *(f"[{k}] {entry}" for k, entry in enumerate(references, 1))]


def _derivation(settings: dict[str, Any]) -> list[str]:
    options = settings["preprocessing"]
    bands = ", ".join(
        f"{name} {low:g}–{high:g} Hz" for name, (low, high) in settings["bands"].items()
    )
    low, high = options["nirs_band"]
    ways = ", ".join(
        sorted({run["by"].replace("given", "a given offset") for run in settings["alignment"]})
    )
    confounds = settings["short_channels"] + options["confounds"]
    moved = settings["data_lost"]["movement"]
    sentences = {
        f"The recordings were aligned by {ways}.": True,
        "The EEG was filtered to 0.5–50 Hz and cleaned by ICA.": options["clean_eeg"],
        f"{'Log band' if options['log_power'] else 'Band'} power ({bands}) came from centred "
        f"{options['power_window']:g} s windows.": True,
        "A wavelet motion filter was applied to the fNIRS.": options["wavelet_filter"],
        f"Haemoglobin was filtered to {low or 0:g}–{high:g} Hz with zero phase, and both were "
        f"sampled at {options['sfreq']:g} Hz.": True,
        f"Head movements were masked ({moved:.1%} of the data).": options["mask_movement"],
        f"The confounds {', '.join(confounds)} were regressed out of both, with lags.": confounds,
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def _range(values: pd.Series) -> str:
    return "–".join(dict.fromkeys(f"{end:g}" for end in (values.min(), values.max())))
