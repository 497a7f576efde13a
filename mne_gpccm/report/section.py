"""Figures, tables and text in a report. Whatever a user named stays text."""

from html import escape
from typing import NamedTuple

import matplotlib.pyplot as plt
import mne
import pandas as pd
from matplotlib.figure import Figure

from ..viz.style import MICRO

MAX_ROWS = 2000
TAGS = ("directionality",)


class Infos(NamedTuple):
    """What places a result on a head."""

    eeg: mne.Info | None
    nirs: mne.Info | None


class Section(NamedTuple):
    """A titled part of a report."""

    report: mne.Report
    title: str

    def figure(self, name: str, figure: Figure) -> None:
        """Add a figure, and close it."""
        figure.set_dpi(150)
        self.report.add_figure(figure, name, image_format="png", section=self.title, tags=TAGS)
        plt.close(figure)

    def table(self, name: str, table: pd.DataFrame, lead: str = "") -> None:
        """Add a table that scrolls, under a sentence or two."""
        if len(table) > MAX_ROWS:
            lead += f" The first {MAX_ROWS} of {len(table)} rows are listed."
        html = table.head(MAX_ROWS).to_html(
            index=False,
            border=0,
            classes="table table-sm table-striped",
            justify="left",
            na_rep="",
            float_format="{:.3g}".format,
        )
        box = f'<div class="text-nowrap" style="max-height: 24em; overflow: auto">{html}</div>'
        self._html(name, f"<p>{escape(lead)}</p>{box}")

    def text(self, name: str, text: str) -> None:
        """Add a paragraph for each line."""
        self._html(name, "".join(f"<p>{escape(line)}</p>" for line in text.splitlines() if line))

    def _html(self, name: str, html: str) -> None:
        self.report.add_html(html, name, section=self.title, tags=TAGS)


def in_micromolar(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Scale columns as the figures do, and say so in their names."""
    present = [column for column in columns if column in table]
    scaled = table.assign(**{column: MICRO * table[column] for column in present})
    return scaled.rename(columns={column: f"{column} (µM)" for column in present})


def tally(values: pd.Series) -> str:
    """Count each value, as in ``4 forward, 116 none``."""
    return ", ".join(f"{count} {value}" for value, count in values.value_counts().items())
