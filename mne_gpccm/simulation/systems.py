"""The dynamical systems of Ghouse et al. (2021) and of Bauwens et al., and a chain."""

from collections.abc import Callable
from itertools import permutations, product
from typing import Any

import numpy as np
from scipy import signal

from ..core.checks import check_choice, check_integer, check_pair, check_positive, real_array
from ..core.jit import kernel
from ..core.limits import check_series
from ..core.threads import thread_map
from ..core.typing import Array, Seed
from .realisations import Simulation

TRANSIENT = 500  # samples that are simulated and dropped
LORENZ, ROSSLER = ["X1", "X2", "X3"], ["Y1", "Y2", "Y3"]


def logistic_maps(
    coupling: tuple[float, float] = (0.1, 0.0),
    *,
    rates: tuple[float, float] = (3.8, 3.55),
    noise: float = 0.0,
    n_times: int = 3000,
    n_realisations: int = 1,
    rng: Seed = 0,
) -> Simulation:
    """Iterate two logistic maps that may drive each other (Ghouse et al., Eq. 18).

    Parameters
    ----------
    coupling : (float, float)
        Of X → Y and of Y → X.
    rates : (float, float)
        Of growth. At 3.55 a map has period 8; at 3.8 it is chaotic.
    noise : float
        Of observation, in standard deviations of each variable.
    n_times, n_realisations : int
        The size.
    rng : int | numpy.random.Generator | None
        Seeds the initial states and the noise.

    Returns
    -------
    Simulation
        ``X`` and ``Y``. Couplings at which they diverge raise a ValueError.
    """
    forward, reverse = map(float, check_pair(coupling, "coupling", "(X → Y, Y → X)"))
    rate_x, rate_y = map(float, check_pair(rates, "rates", "(of X, of Y)"))

    def run(generator: np.random.Generator) -> Array:
        x, y = generator.uniform(0.2, 0.6, 2)
        return _logistic(x, y, rate_x, rate_y, forward, reverse, n_times)

    generator = np.random.default_rng(rng)
    data = _realised(run, 2, n_times, n_realisations, generator)
    data += noise * data.std(axis=2, keepdims=True) * generator.normal(size=data.shape)
    links = {link for link, size in ((("X", "Y"), forward), (("Y", "X"), reverse)) if size}
    return Simulation(data, ["X", "Y"], 1.0, links)


def lorenz_rossler(
    coupling: float | None = None,
    *,
    driver: str = "rossler",
    diffusion: tuple[float, float] = (1e-6, 0.005),
    growing: bool = False,
    dt: float = 0.001,
    sfreq: float = 10.0,
    n_times: int = 3000,
    n_realisations: int = 1,
    rng: Seed = 0,
) -> Simulation:
    """Integrate a Lorenz and a Rössler system (Ghouse et al., Eq. 19 to 22).

    Eq. 22 gets the minus sign of Eq. 20, which it drops in print.

    Parameters
    ----------
    coupling : float | None
        By default 0.4 from the Rössler system, and 0.05 from the Lorenz system. They
        diverge from about 1 and 0.1, which raises a ValueError.
    driver : "rossler" | "lorenz"
        Whose first variable enters the other's first equation.
    diffusion : (float, float)
        Of the Lorenz and of the Rössler variables.
    growing : bool
        Whether the diffusion is multiplied by the time since the first sample.
    dt, sfreq : float
        The Euler–Maruyama step, and samples per unit of time.
    n_times, n_realisations, rng
        As in :func:`logistic_maps`.

    Returns
    -------
    Simulation
        Lorenz's ``X1`` to ``X3``, then Rössler's ``Y1`` to ``Y3``.
    """
    check_choice(driver, "driver", ("rossler", "lorenz"))
    check_positive(dt, "dt")
    check_positive(sfreq, "sfreq")
    size = {"rossler": 0.4, "lorenz": 0.05}[driver] if coupling is None else float(coupling)
    into = (size, 0.0) if driver == "rossler" else (0.0, size)
    sigma = np.repeat(check_pair(diffusion, "diffusion", "(Lorenz, Rössler)"), 3).astype(float)
    steps = max(round(1 / sfreq / dt), 1)

    def run(generator: np.random.Generator) -> Array:
        state = generator.uniform([-5, -5, 15, -5, -5, 0], [5, 5, 30, 5, 5, 0.5])
        return _attractors(
            state, *into, sigma, bool(growing), 1 / sfreq / steps, steps, n_times, generator
        )

    links = {*permutations(LORENZ, 2), *permutations(ROSSLER, 2)}
    if size:
        links |= set(product(ROSSLER, LORENZ) if driver == "rossler" else product(LORENZ, ROSSLER))
    return Simulation(
        _realised(run, 6, n_times, n_realisations, rng), LORENZ + ROSSLER, sfreq, links
    )


def rl_circuit(
    noise: float = 0.001,
    *,
    resistance: float = 1000.0,
    inductance: float = 200.0,
    omega: float = 5.0,
    dt: float = 0.01,
    n_times: int = 3000,
    n_realisations: int = 1,
    rng: Seed = 0,
) -> Simulation:
    """Drive a noisy current by a sinusoidal voltage (Ghouse et al., Eq. 23).

    A sinusoid has no past and future to tell apart, so no test can give it a direction.

    Parameters
    ----------
    noise : float
        The current's diffusion, in A/√s. Without it the current's amplitude is 0.7 mA.
    resistance, inductance, omega : float
        In Ω, H and rad/s. The paper gives the first alone.
    dt : float
        The Euler–Maruyama step and the time between samples, in s.
    n_times, n_realisations, rng
        As in :func:`logistic_maps`.

    Returns
    -------
    Simulation
        ``V`` and ``I``.
    """
    check_positive(dt, "dt")
    check_positive(inductance, "inductance")
    check_positive(2 - dt * resistance / inductance, "For a stable step, 2 - dt R / L")

    def run(generator: np.random.Generator) -> Array:
        voltage = np.sin(omega * dt * np.arange(-TRANSIENT, n_times))
        kicks = voltage * dt / inductance + noise * dt**0.5 * generator.normal(size=len(voltage))
        current = signal.lfilter([0, 1], [1, dt * resistance / inductance - 1], kicks)
        return np.array([voltage, current])[:, TRANSIENT:]

    data = _realised(run, 2, n_times, n_realisations, rng)
    return Simulation(data, ["V", "I"], 1 / dt, {("V", "I")})


def autoregressive_chain(
    coupling: float = 0.5,
    *,
    direct: float = 0.0,
    n_times: int = 3000,
    n_realisations: int = 1,
    rng: Seed = 0,
) -> Simulation:
    """Pass red noise down a chain X → Z → Y, two samples a link, to try ``given=``.

    Parameters
    ----------
    coupling : float
        Of both links.
    direct : float
        Of a further link X → Y that passes Z by.
    n_times, n_realisations, rng
        As in :func:`logistic_maps`.

    Returns
    -------
    Simulation
        ``X``, ``Z`` and ``Y``.
    """

    def run(generator: np.random.Generator) -> Array:
        x, z, y = kicks = generator.normal(size=(3, TRANSIENT + n_times))
        x[:] = signal.lfilter([1], [1, -0.7], x)
        z[:] = signal.lfilter([1], [1, -0.5], z + coupling * np.roll(x, 2))
        y[:] = signal.lfilter([1], [1, -0.5], y + np.roll(coupling * z + direct * x, 2))
        return kicks[:, TRANSIENT:]

    links = {("X", "Z"), ("Z", "Y")} if coupling else set()
    links |= {("X", "Y")} if coupling or direct else set()
    return Simulation(_realised(run, 3, n_times, n_realisations, rng), ["X", "Z", "Y"], 1.0, links)


def phase_oscillators(
    coupling: float = 0.1,
    *,
    active: Any = None,
    frequencies: tuple[float, float] = (1.1, 0.9),
    noise: float = 0.2,
    n_times: int = 3000,
    n_realisations: int = 1,
    rng: Seed = 0,
) -> Simulation:
    """Integrate two noisy phase oscillators whose link switches (Bauwens et al., §5).

    Parameters
    ----------
    coupling : float
        The driven phase gains ``coupling * sin(driver - driven)`` per unit of time.
    active : array-like of bool | None
        Whether the link is on, by sample; its length replaces ``n_times``.
    frequencies : (float, float)
        Of the driver and of the driven, in radians per unit of time.
    noise : float
        The diffusion of each phase.
    n_times, n_realisations, rng
        As in :func:`logistic_maps`.

    Returns
    -------
    Simulation
        The unwrapped phases ``driver`` and ``driven``, sampled every π/7.
    """
    if active is None:
        check_integer(n_times, "n_times", 1)
        check_series(2, n_times)
    sizes = coupling * real_array(np.ones(n_times) if active is None else active, "active").ravel()
    fast, slow = map(float, check_pair(frequencies, "frequencies", "(driver, driven)"))
    data = _realised(
        lambda generator: _phases(sizes, fast, slow, float(noise), generator),
        2,
        len(sizes),
        n_realisations,
        rng,
    )
    links = {("driver", "driven")} if sizes.any() else set()
    return Simulation(data, ["driver", "driven"], 7 / np.pi, links)


def _realised(
    run: Callable[[np.random.Generator], Array], n_signals: int, n_times: int, count: int, rng: Seed
) -> Array:
    check_integer(n_times, "n_times", 1)
    check_integer(count, "n_realisations", 1)
    check_series(n_signals * count, n_times)
    data = np.array(thread_map(run, np.random.default_rng(rng).spawn(count), None, "Simulating"))
    if not np.all(np.abs(data) < 1e9):
        raise ValueError("The system diverged. Lower the coupling or the noise.")
    return data


@kernel
def _logistic(
    x: float, y: float, rate_x: float, rate_y: float, forward: float, reverse: float, n: int
) -> Array:
    out = np.empty((2, n))
    for t in range(-TRANSIENT, n):
        x, y = x * (rate_x - rate_x * x - reverse * y), y * (rate_y - rate_y * y - forward * x)
        out[0, max(t, 0)], out[1, max(t, 0)] = x, y
    return out


@kernel
def _attractors(
    state: Array,
    into_lorenz: float,
    into_rossler: float,
    sigma: Array,
    growing: bool,
    dt: float,
    steps: int,
    n: int,
    generator: np.random.Generator,
) -> Array:
    out, slope = np.empty((6, n)), np.empty(6)
    for t in range(-TRANSIENT, n):
        for k in range(6):
            out[k, max(t, 0)] = state[k]
        for step in range(steps):
            x1, x2, x3, y1, y2, y3 = state[0], state[1], state[2], state[3], state[4], state[5]
            slope[0] = 10 * (x2 - x1) + into_lorenz * x1 * (y1 - 1)
            slope[1] = x1 * (28 - x3) - x2
            slope[2] = x1 * x2 - 8 / 3 * x3
            slope[3] = -0.985 * y2 - y3 + into_rossler * y1 * (x1 - 1)
            slope[4] = 0.985 * y1 + 0.15 * y2
            slope[5] = 0.2 + y3 * (y1 - 10)
            scale = dt**0.5 * (max(t * steps + step, 0) * dt if growing else 1.0)
            for k in range(6):
                state[k] += slope[k] * dt + scale * sigma[k] * generator.standard_normal()
    return out


@kernel
def _phases(
    couplings: Array, fast: float, slow: float, noise: float, generator: np.random.Generator
) -> Array:
    steps = 90  # of about 0.005, as in the paper
    dt, out = np.pi / 7 / steps, np.empty((2, len(couplings)))
    driver, driven = 2 * np.pi * generator.random(), 2 * np.pi * generator.random()
    for t in range(len(couplings)):
        out[0, t], out[1, t] = driver, driven
        for _ in range(steps):
            pull = couplings[t] * np.sin(driver - driven) if couplings[t] else 0.0
            driver += fast * dt + noise * dt**0.5 * generator.standard_normal()
            driven += (slow + pull) * dt + noise * dt**0.5 * generator.standard_normal()
    return out
