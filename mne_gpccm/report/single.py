"""The section on one result."""

import json

import pandas as pd

from .. import viz
from ..results import Result, get_nodes, get_quality, get_settings, pair_names, to_dataframe
from ..results.schema import Settings
from ..viz.style import has_gains
from .methods.text import get_methods
from .section import Infos, Section, in_micromolar, tally

GAINS, DELAYS = ("gain", "gain_low", "gain_high"), ("delay", "delay_low", "delay_high")
FIRST = ("seed", "target", "band", "time", "verdict", "q_value", *GAINS, *DELAYS)
# These have tables of their own, or mean nothing to a reader.
UNLISTED = ("nodes", "quality", "response_lags")


def add_single(section: Section, con: Result, infos: Infos) -> None:
    """Add what a reader will ask for, the findings first."""
    settings, table = get_settings(con), to_dataframe(con)
    if "verdict" not in table:
        raise ValueError("Moments have no verdicts. Add their plot_moments with report.add_figure.")
    if settings["window"]:
        section.figure("Directions", viz.plot_windows(con, show=False))
    else:
        section.figure("Directions", viz.plot_directionality(con, *infos, show=False))
    if has_gains(table):
        section.figure("Responses", viz.plot_response(con, show=False))
    order = dict.fromkeys([*(name for name in FIRST if name in table), *table])
    listed = in_micromolar(table[list(order)], *GAINS)
    section.table("Verdicts", listed.sort_values("p_value"), f"{tally(table.verdict)}.")
    if "members" in settings:
        section.table("Alignment", pd.DataFrame(settings["alignment"]))
        section.table("Pairing", _pairing(con, settings))
    if "quality" in settings:
        quality = get_quality(con).sort_values("used", kind="stable")
        lead = f"{quality.used.sum()} of {len(quality)} channels were used; the others come first."
        section.table("Channel quality", quality, lead)
    section.table("Data kept", pd.DataFrame(_kept(settings).items(), columns=["What", "How much"]))
    section.text("Methods", get_methods(con))
    rows = [
        (key, json.dumps(value, ensure_ascii=False))
        for key, value in settings.items()
        if key not in UNLISTED
    ]
    section.table("Settings", pd.DataFrame(rows, columns=["Setting", "Value"]))


def _pairing(con: Result, settings: Settings) -> pd.DataFrame:
    members = {node.name: ", ".join(node.members) for node in get_nodes(con, settings)}
    pairs = pd.DataFrame(pair_names(con), columns=["seed", "target"])
    return pairs.assign(electrodes=pairs.seed.map(members), channels=pairs.target.map(members))


def _kept(settings: Settings) -> dict[str, str]:
    kept = {"Time analysed, gaps included": f"{settings['duration']:g} s"}
    for why, share in settings.get("data_lost", {}).items():
        kept[f"Lost: {why}"] = f"{share:.1%}"
    if dead := settings.get("dead_electrodes"):
        kept["Electrodes without signal"] = ", ".join(dead)
    if short := settings.get("short_channels"):
        kept["Short channels"] = ", ".join(short)
    for why, count in settings["not_computed"].items():
        kept[f"Not computed: {why}"] = f"{count} tests"
    return kept
