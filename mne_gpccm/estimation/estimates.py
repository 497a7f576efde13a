"""Estimate how strongly, with which sign and how late each target follows its seed.

All come from least squares on rows whitened by the target's spectrum, in the series' own units.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage, special

from ..core.algebra import ridged
from ..core.grid import Grid
from ..core.rows import Rows
from ..core.threads import map_rows
from ..core.typing import Array, Columns
from ..core.whitening import noise_shape, passband_gain
from ..inference.selection import Selection
from ..kernels.lagged import lagged_products
from .models import SMOOTHNESS, lag_turns, models
from .spectrum import spectrum

# Noise in band power is made up for by a factor of three at most; the interval allows for more.
LEAST_RELIABILITY = 1 / 3
LEAST_KEPT = 0.1  # of a response that adjustments must leave, for its gain to be known
SMOOTHING = 0.05  # Hz, over which a response and the seed's reliability change little
SLOW_SHARE = 0.3  # of the ticks' degrees of freedom, in which a trial's variations lie
RUNNER_UP = 0.2  # the share by which the gains of a site's likely seeds differ
SHARED = 4.0  # the z-score of a shared source from which its exact shape would matter
PLACED = 3.5  # the z-score of a response that chance seldom gives at any delay
WIDEST = 2 / 3  # of the latest peak: an interval beyond it places no delay
PRIOR_SIZE = 0.6  # the process's SD over its length scale, in target's SDs per seed's SD


class Links(NamedTuple):
    """The pairs to estimate, with what was done to them."""

    pairs: Array
    """The rows of the adjusted seed and target."""
    recorded: Array
    """The row of the seed before it was adjusted, which is what drives the target."""
    selection: Selection
    """How the seeds were chosen."""
    residual: Callable[[Array, Array], Array]
    """Takes spectra and their pairs, and returns what the targets' adjustment leaves of them."""
    n_regressors: int
    """Of that adjustment."""


def response_lags(grid: Grid) -> Array:
    """Return the lags of the responses, in s."""
    shapes = models(grid.rate, grid.timescale)
    return shapes.lags[shapes.shown][::-1] * grid.timescale.unit


def estimate(rows: Rows, links: Links, which: Array, selected: Array) -> Columns:
    """Estimate some of the links over the selected samples."""
    ticks = rows.grid.ticks(selected)

    def some(part: slice) -> Columns:
        return _Fit(rows, links, which[part], ticks).columns()

    parts = map_rows(some, len(which), 2 * len(ticks), rows.n_jobs, "Estimating responses")
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


class _Gain(NamedTuple):
    """In the standardised series' units, as if they had been neither noisy nor adjusted."""

    mean: Array
    variance: Array
    shape: Array
    """The spectrum of the likeliest response, whose gain is one."""
    instrument: Array
    """That of the filter with which the seed reads that response off the target."""
    best_score: Array
    """The squared z-score of the best response."""


class _Fit:
    """The regression of some targets on every lag of their seeds."""

    def __init__(self, rows: Rows, links: Links, which: Array, ticks: Array) -> None:
        grid, white, (seeds, targets) = rows.grid, rows.whitened, links.pairs[which].T
        self.rows, self.links, self.which = rows, links, which
        self.grid, self.models = grid, models(grid.rate, grid.timescale)
        self.seed, self.target = white.take(seeds), white.take(targets)
        self.used = self.seed.good & self.target.good & ticks
        self.count = np.maximum(self.used.sum(axis=1), 1)
        self.unit = self.target.scale / np.maximum(self.seed.scale, 1e-300)
        n_ticks = np.maximum(self.target.good.sum(axis=1), 1)
        self.taken = np.minimum(links.n_regressors / n_ticks, 0.5)
        self.whitener = passband_gain(self.target.gain, grid)
        self.recorded = white.take(links.recorded[which])
        self.scale = (self.recorded.scale / np.maximum(self.seed.scale, 1e-300)).astype("f4")[
            :, None
        ]
        # The noise is measured at fast frequencies, but a task's removal takes some of the slow.
        by_trials = np.minimum(self.seed.leverage / SLOW_SHARE, 1)
        self.floor = np.vecdot(self.seed.noise, self.recorded.noise).real
        self.floor *= (1 - rows.series.leverage) * (1 - by_trials)
        self.filter = self._wiener() * grid.droop
        self.input = self.seed.spectrum * (self.filter * self.whitener)
        self.output = fft.irfft(self.target.spectrum * self.whitener) * self.used
        lags = self.models.lags
        latest = round(lags[0] * grid.rate)
        wrapped = np.arange(-latest - 1, grid.n_ticks + len(lags) - latest - 1)
        inputs = fft.irfft(self.input).take(wrapped, axis=1, mode="wrap")
        self.among, self.cross = lagged_products(inputs, self.output, self.used, len(lags))
        self.turns = lag_turns(grid)

    def _wiener(self) -> Array:
        """Return the filter that best tells, from the seed, the recorded one without its noise.

        Then neither noise nor an adjustment bends the response.
        """
        seed, grid = self.seed, self.grid
        floor = self.floor * grid.inside.mean()
        floor /= np.maximum(seed.good.sum(axis=1), 1)
        noise = floor.astype("f4")[:, None] * noise_shape(grid.freqs, grid) * seed.gain**2
        shared = np.ones_like(noise)
        if (own := self.links.recorded[self.which] != self.links.pairs[self.which, 0]).any():
            white = seed.spectrum[own].conj() * seed.gain[own] ** 2
            products = np.array([(white * x.spectrum[own]).real for x in (self.recorded, seed)])
            cross, power = ndimage.uniform_filter1d(products, int(SMOOTHING / grid.freqs[1]) | 1)
            shared[own] = cross / np.maximum(power, 1e-6 * power.max(axis=1, keepdims=True) + 1e-30)
        return np.maximum(self.scale * (shared - noise), LEAST_KEPT)

    def columns(self) -> Columns:
        """Return the estimates in the series' own units."""
        gain, noise, degrees = self._gain()
        kept, reliability, scatter = self._calibration(gain)
        assumed = np.maximum(reliability, LEAST_RELIABILITY)
        scatter /= assumed**2
        nodes = [self.rows.series.nodes[row] for row in self.links.recorded[self.which]]
        shares = np.array([node.rhythm_share for node in nodes], float)
        factor = self.unit * np.nan_to_num(shares, nan=1) / (kept * assumed)
        doubt = RUNNER_UP**2 * (1 - self.links.selection.probability[self.which]).clip(0)
        variance = (gain.variance + gain.mean**2 * (scatter + doubt)) * degrees / (degrees - 2)
        margin = special.stdtrit(degrees, 0.975) * np.sqrt(variance)
        margin *= factor * assumed / np.maximum(reliability, LEAST_KEPT)
        # Fuller's correction: dividing by an uncertain reading would inflate the gain.
        size = factor * gain.mean / (1 + scatter)
        curves = factor[:, None] * np.array(self._curve(noise)) / self.grid.timescale.unit
        leverage, prior = (
            self.rows.series.leverage + self.taken,
            self.links.selection.prior[self.which],
        )
        return {
            "gain": size,
            "gain_low": size - margin,
            "gain_high": size + margin,
            **dict(zip(("delay", "delay_low", "delay_high"), self._delay(noise, gain.best_score))),
            "explained": np.minimum((gain.mean**2 - gain.variance) * self._share(gain.shape), 1),
            "reliability": reliability.clip(0, 1),
            "rhythm_share": shares,
            **dict(zip(("response", "response_error"), curves.astype("f4"))),
            **spectrum(self.seed, self.target, self.used, self.grid, leverage, prior),
        }

    def _gain(self) -> tuple[_Gain, Array, Array]:
        """Average the gains of all shapes over their posterior; add what :meth:`_noise` gives."""
        shapes, odd, instant = self.models.responses, self.models.odd, self.models.instant
        # A shared source is allowed for, and so leaves no gain.
        inverse = np.linalg.inv(ridged(self.among[:, instant][..., instant], 1e-4)).astype("f4")
        through = inverse @ self.among[:, instant]
        among = self.among - self.among[..., instant] @ through
        cross = self.cross - np.vecmat(self.cross[:, instant], through)
        sizes = np.maximum(_products(among, shapes, shapes), 0) + np.float32(1e-10)
        gains = cross @ shapes.T / sizes
        scores = gains**2 * sizes

        best = scores.argmax(axis=1)
        fitted = gains[np.arange(len(best)), best, None] * shapes[best]
        left = self.cross - np.matvec(self.among, fitted)
        fitted[:, instant] += np.matvec(inverse, left[:, instant])
        noise, degrees = self._noise(fitted)
        scores /= noise[:, None]
        posterior = special.softmax(scores / 2 + self.models.log_odds, axis=1)
        variances = noise[:, None] / sizes
        # Only the imaginary part owes nothing to a seed's choice, or to a strong shared source.
        shared = (
            np.vecdot(np.matvec(inverse, self.cross[:, instant]), self.cross[:, instant]) / noise
        )
        mixed = shared > np.maximum(scores.max(axis=1), SHARED**2)
        if (chosen := self.links.selection.doubtful[self.which] | mixed).any():
            seen = np.maximum(_products(among[chosen], odd, shapes), sizes[chosen] / 4)
            gains[chosen] = cross[chosen] @ odd.T / seen
            variances[chosen] = noise[chosen, None] * _products(among[chosen], odd, odd) / seen**2
        mean = np.vecdot(posterior, gains)
        variance = np.vecdot(posterior, variances + (gains - mean[:, None]) ** 2)
        likeliest = shapes[posterior.argmax(axis=1)]
        instrument = likeliest.copy()
        instrument[:, instant] -= np.matvec(through, likeliest)
        shape, instrument = ((own @ self.turns).view("c8") for own in (likeliest, instrument))
        return _Gain(mean, variance, shape, instrument, scores.max(axis=1)), noise, degrees

    def _noise(self, fitted: Array) -> tuple[Array, Array]:
        """Return the residual's variance at a response's frequencies, and its degrees of freedom.

        Whitening is never perfect, so the residual's own spectrum counts.
        """
        left = (self.output - fft.irfft(self.input * (fitted @ self.turns).view("c8"))) * self.used
        usual = (np.exp(self.models.log_odds) @ self.models.responses @ self.turns).view("c8")
        weights = np.abs(usual) ** 2 * np.abs(self.input) ** 2
        noise = np.vecdot(weights, np.abs(fft.rfft(left)) ** 2) / (weights.sum(axis=1) + 1e-30)
        effective = weights.sum(axis=1) ** 2 / (np.vecdot(weights, weights) + 1e-30)
        degrees = np.maximum(effective * self.count / self.grid.n_ticks, 4)
        return np.maximum(noise / self.count, 1e-12).astype("f4"), degrees

    def _calibration(self, gain: _Gain) -> tuple[Array, Array, Array]:
        """Plant a unit response to the recorded seed, adjust it like the target, and read it.

        Return that reading, the share of it that the seed's noise does not give, and the variance
        of that share.
        """
        grid, recorded = self.grid, self.recorded
        response = gain.shape * (self.scale * grid.droop)
        planted = self.links.residual(recorded.spectrum * response, self.which) * self.whitener
        reader = fft.rfft(fft.irfft(self.input * gain.instrument) * self.used)
        reading, ideal = (
            2 / grid.n_ticks * np.vecdot(reader, own).real.astype(float)
            for own in (planted, self.input * gain.shape)
        )
        # The seed's noise is planted too. It meets itself in the reader, and all else by chance.
        density = 2 / grid.n_ticks / np.maximum(recorded.good.sum(axis=1), 1)
        passed = self.whitener**2 * noise_shape(grid.freqs, grid)
        noise = np.vecdot(gain.instrument * self.filter, response * passed).real * density
        noise *= self.floor * self.count * (1 - self.taken)
        scatter = np.vecdot(np.abs(response) ** 2 * passed, np.abs(reader) ** 2) * density
        scatter *= np.vecdot(recorded.noise, recorded.noise).real
        kept, reading = reading / np.maximum(ideal, 1e-30), np.maximum(reading, 1e-30)
        return np.where(kept > LEAST_KEPT, kept, np.nan), 1 - noise / reading, scatter / reading**2

    def _share(self, shape: Array) -> Array:
        """Return the share of the target's variance that a unit response would explain."""
        response = fft.irfft(self.seed.spectrum * self.filter * shape) * self.used
        target = fft.irfft(self.target.spectrum) * self.used
        return np.vecdot(response, response) / (np.vecdot(target, target) + 1e-30)

    def _delay(self, noise: Array, best_score: Array) -> Array:
        """Return the posterior median and 95% interval of the time of the response's peak."""
        shapes, delays, scale = self.models.delay_shapes, self.models.delays, self.grid.timescale
        found = np.full((3, len(noise)), np.nan)
        # Few pairs have anything to place.
        by_lag = self.cross**2 / (np.einsum("pll->pl", self.among) * noise[:, None] + 1e-30)
        some = np.maximum(by_lag.max(axis=1), best_score) > (0.8 * PLACED) ** 2
        sizes = _products(self.among[some], shapes, shapes)
        scores = (self.cross[some] @ shapes.T) ** 2 / (np.abs(sizes) * noise[some, None] + 1e-30)
        best = scores.max(axis=1, keepdims=True)
        posterior = np.exp(np.maximum(scores - best, -60) / 2) @ self.models.delay_odds
        below = posterior.cumsum(axis=1)
        shares = np.array([0.5, 0.025, 0.975])[:, None] * below[:, -1]
        rows, at = np.arange(len(below)), np.sum(below < shares[..., None], axis=2)
        beyond = (below[rows, at] - shares) / posterior[rows, at]
        times = delays[at] + (0.5 - beyond) * (delays[1] - delays[0])
        placed = (best[:, 0] > PLACED**2) & (times[2] - times[1] < WIDEST * scale.peaks[1])
        placed &= (times[1] > delays[1]) & (times[0] < delays[-3])  # else it lies beyond them
        found[:, some] = np.where(placed, times * scale.unit, np.nan)
        return found

    def _curve(self, noise: Array) -> tuple[Array, Array]:
        """Return the Gaussian process's posterior mean and standard deviation, per unit of time."""
        shown = self.models.shown
        root = PRIOR_SIZE / (SMOOTHNESS * self.grid.timescale.peaks[1]) * self.models.process
        among, cross = self.among[:, shown, shown], self.cross[:, shown]
        precision = root @ among @ root.T / noise[:, None, None] + np.eye(len(root))
        spread = self.grid.rate * root.T[::-1] @ np.linalg.inv(precision)
        mean = np.matvec(spread, cross @ root.T / noise[:, None])
        return mean, np.sqrt(np.abs(np.vecdot(spread, self.grid.rate * root.T[::-1])))


def _products(among: Array, first: Array, second: Array) -> Array:
    """Return first' among second, for each pair and each row of the two."""
    turned = (among.reshape(-1, among.shape[2]) @ second.T).reshape(len(among), *second.T.shape)
    return np.einsum("pls,ls->ps", turned, first.T.copy())
