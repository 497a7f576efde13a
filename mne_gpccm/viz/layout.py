"""Sensors on a flat head."""

import numpy as np
from matplotlib.axes import Axes

from ..core.typing import Array
from ..signals.sensors.positions import CENTRE, RADII
from .style import GREY


def flattened(point: Array) -> Array:
    """Project so that distance from the centre is the angle from the vertex; 1 is 90°."""
    x, y, z = (point - CENTRE) / RADII
    azimuth = np.arctan2(y, x)
    return (
        np.arctan2(np.hypot(x, y), z) / (np.pi / 2) * np.array([np.cos(azimuth), np.sin(azimuth)])
    )


def draw_outline(axes: Axes, reach: float) -> None:
    """Draw a head seen from above, nose up."""
    angles = np.linspace(0, 2 * np.pi, 101)
    circle = np.array([np.cos(angles), np.sin(angles)])
    ear = circle[:, ::-1][:, np.r_[75:101, 0:26]] * [[0.07], [0.16]] + [[1.04], [0]]
    nose = np.array([[-0.12, 0, 0.12], [1.045, 1.17, 1.045]])
    for line in (1.05 * circle, ear, ear * [[-1], [1]], nose):
        axes.plot(*line, color=GREY, lw=0.8)
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    axes.set_axis_off()
