"""Sums of products between two sets of columns, for all surrogates at once.

For a cause's column ``c``, an effect's column ``e`` and a shift ``s``, the sum over rows
of ``c[i] * e[(i + s) % n]`` is a circular cross-correlation, which an FFT gives for all
``s``. Shifts a stride apart are a sum of shorter ones, one per phase of the stride.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft

from ..core.frame import Frame
from ..core.typing import Array
from .jit import kernel


class EffectColumns(NamedTuple):
    """The effect's columns."""

    columns: Array  # (n_columns, n_rows)
    circle: Array  # the columns from the first shift on, wrapped around
    spectrum: Array  # (n_columns, stride, 2, n_frequencies)


class CauseColumns(NamedTuple):
    """The cause's columns: one or more functions of it, each at successive lags."""

    columns: Array  # as recorded, (n_functions * n_lags, n_rows)
    spectrum: Array  # (n_columns or n_functions, n_versions, stride, 2, n_frequencies)
    jumps: Array  # from the previous lag's column at the frame's joins, by function and lag


def effect_columns(columns: Array, frame: Frame) -> EffectColumns:
    """Prepare the effect's columns, shape (n_columns, n_rows)."""
    columns = np.ascontiguousarray(columns, np.float32)
    circle = _wrapped(columns, frame.start, _size(frame) * frame.stride)
    return EffectColumns(columns, circle, _spectrum(circle, frame))


def cause_columns(columns: Array, frame: Frame) -> CauseColumns:
    """Prepare the cause's columns, shape (n_versions, n_functions, n_lags, n_rows).

    The versions are those of :meth:`Frame.versions`, the lags those of
    :meth:`Frame.past`.
    """
    columns = np.ascontiguousarray(columns, np.float32)
    n_rows = columns.shape[-1]
    versions = frame.moving(columns)
    if _chained(frame):
        jumps = _jumps(versions[0], frame)
        versions = versions[:, :, :1]
    else:
        jumps = np.empty((0, 0, 0), np.float32)
    by_column = versions.reshape(frame.n_versions, -1, n_rows).swapaxes(0, 1)
    padded = np.zeros((*by_column.shape[:2], _size(frame) * frame.stride), np.float32)
    padded[..., :n_rows] = by_column
    return CauseColumns(columns[0].reshape(-1, n_rows), _spectrum(padded, frame), jumps)


def surrogate_products(cause: CauseColumns, effect: EffectColumns, frame: Frame) -> Array:
    """Return shape (n_cause_columns, n_effect_columns, n_versions * count)."""
    spectra = _cross_spectra(cause.spectrum, effect.spectrum).view(np.complex64)
    products = fft.irfft(spectra, _size(frame), overwrite_x=True)
    if _chained(frame):
        return _chain(products, effect.circle, frame.joins, cause.jumps, frame.lag, frame.count)
    lanes = np.ascontiguousarray(products[..., : frame.count])
    return lanes.reshape(*products.shape[:2], -1)


@kernel
def jackknife_products(first: Array, second: Array, blocks: Array) -> Array:
    """Sum products over all rows, then with each block left out, along the last axis."""
    out = np.empty((len(first), len(second), len(blocks)), np.float32)
    for a in range(len(first)):
        for b in range(len(second)):
            total = 0.0
            for block in range(1, len(blocks)):
                part = np.float32(0)
                for i in range(np.uint64(blocks[block - 1]), np.uint64(blocks[block])):
                    part += first[a, i] * second[b, i]
                out[a, b, block] = part
                total += float(part)
            out[a, b, 0] = total
            for block in range(1, len(blocks)):
                out[a, b, block] = total - out[a, b, block]
    return out


def own_products(columns: Array, frame: Frame) -> tuple[Array, Array]:
    """Multiply a cause's columns with each other: observed, and for each moving version."""
    columns = columns.reshape(len(columns), -1, columns.shape[-1])
    recorded = np.ascontiguousarray(columns[0], np.float32)
    versions = frame.moving(columns)
    surrogate = np.ascontiguousarray((versions @ versions.mT).T, np.float32)
    return jackknife_products(recorded, recorded, frame.blocks), surrogate


def _chained(frame: Frame) -> bool:
    # With shifts one row apart, the next lag's products are this lag's, some shifts on.
    return frame.stride == frame.n_versions == 1


def _size(frame: Frame) -> int:
    turns, remainder = divmod(len(frame.rows), frame.stride)
    if _chained(frame):
        return fft.next_fast_len(turns + frame.count + frame.span, real=True)
    if remainder == 0 and turns < 200:  # short enough for any length to be fast
        return turns
    return fft.next_fast_len(turns + frame.count, real=True)


def _spectrum(columns: Array, frame: Frame) -> Array:
    phases = columns.reshape(*columns.shape[:-1], -1, frame.stride).mT
    spectrum = fft.rfft(phases)
    return np.ascontiguousarray(np.ascontiguousarray(spectrum)[..., None].view(np.float32).mT)


@kernel
def _wrapped(columns: Array, start: int, length: int) -> Array:
    n = columns.shape[1]
    out = np.empty((len(columns), length), np.float32)
    for c in range(len(columns)):
        done = 0
        while done < length:
            at = (start + done) % n
            source, sink = columns[c, at:], out[c, done:]
            for i in range(min(len(source), len(sink))):
                sink[i] = source[i]
            done += n - at
    return out


def _jumps(columns: Array, frame: Frame) -> Array:
    joins = frame.joins
    return columns[:, 1:].take(joins, -1) - columns[:, :-1].take(joins - frame.lag, -1)


@kernel
def _cross_spectra(cause: Array, effect: Array) -> Array:
    """Sum conj(cause) * effect over phases; real and imaginary parts alternate."""
    n_columns, n_versions, stride, _, n_frequencies = cause.shape
    out = np.empty((n_columns, len(effect), n_versions, 2 * n_frequencies), np.float32)
    real, imag = (np.zeros(n_frequencies, np.float32), np.zeros(n_frequencies, np.float32))
    for b in range(len(effect)):
        for a in range(n_columns):
            for v in range(n_versions):
                for p in range(stride):
                    for f in range(n_frequencies):
                        cr, ci = cause[a, v, p, 0, f], cause[a, v, p, 1, f]
                        er, ei = effect[b, p, 0, f], effect[b, p, 1, f]
                        real[f] += cr * er + ci * ei
                        imag[f] += cr * ei - ci * er
                for f in range(n_frequencies):
                    out[a, b, v, 2 * f], out[a, b, v, 2 * f + 1] = real[f], imag[f]
                    real[f] = imag[f] = 0
    return out


@kernel
def _chain(first: Array, circle: Array, joins: Array, jumps: Array, lag: int, count: int) -> Array:
    """Derive each lag's products from the previous lag's, mending them at the joins."""
    n_functions, n_lags = len(jumps), jumps.shape[1] + 1
    out = np.empty((n_functions * n_lags, len(circle), count), np.float32)
    for function in range(n_functions):
        for b in range(len(circle)):
            for j in range(n_lags):
                lanes = first[function, b, 0, j * lag : count + (n_lags - 1) * lag]
                for k in range(len(joins) if j else 0):
                    jump, effect = jumps[function, j - 1, k], circle[b, joins[k] :]
                    for m in range(len(lanes)):
                        lanes[m] += jump * effect[m]
                for m in range(count):
                    out[function * n_lags + j, b, m] = lanes[m]
    return out
