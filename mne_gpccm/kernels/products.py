"""Sums of products between two sets of columns, for all surrogates at once.

For a cause's column ``c``, an effect's column ``e`` and a shift ``s``, the sum over rows
of ``c[i] * e[(i + s) % n]`` is a circular cross-correlation, which an FFT gives for all
``s``. Shifts a stride apart are a sum of shorter ones, one per phase of the stride.

Every array has a first axis of series, or of pairs. A pair is (cause, effect).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import fft

from ..core.frame import Frame
from ..core.jit import kernel
from ..core.typing import Array

PRODUCTS_IN_CACHE = 2**19  # 2 MB in single precision


class EffectColumns(NamedTuple):
    """The effects' columns."""

    columns: Array  # (n_series, n_columns, n_rows)
    circle: Array  # the columns from the first shift on, wrapped around; for chains only
    spectrum: Array  # (n_series, n_columns, stride, 2 * n_frequencies)


class CauseColumns(NamedTuple):
    """The causes' columns: one or more functions of each, at successive lags."""

    columns: Array  # as recorded, (n_series, n_functions * n_lags, n_rows)
    spectrum: Array  # (n_series, n_columns or n_functions, n_versions, stride, 2 * n_frequencies)
    jumps: Array  # from the previous lag's column at the frame's joins, by function and lag


def effect_columns(columns: Array, frame: Frame) -> EffectColumns:
    """Prepare columns of shape (n_series, n_columns, n_rows)."""
    columns = np.ascontiguousarray(columns, np.float32)
    if _chained(frame):
        circle = _wrapped(columns, frame)
        return EffectColumns(columns, circle, _spectrum(circle, frame))
    # Long series are wrapped a few columns at a time, to hold no second copy of them.
    n_frequencies, step = _size(frame) // 2 + 1, PRODUCTS_IN_CACHE // columns[:, 0].size + 1
    spectrum = np.empty((*columns.shape[:2], frame.stride, 2 * n_frequencies), np.float32)
    for first in range(0, columns.shape[1], step):
        some = slice(first, first + step)
        spectrum[:, some] = _spectrum(_wrapped(columns[:, some], frame), frame)
    return EffectColumns(columns, columns[..., :0], spectrum)


def cause_columns(columns: Array, frame: Frame) -> CauseColumns:
    """Prepare columns of shape (n_series, n_versions, n_functions, n_lags, n_rows).

    The versions are those of :meth:`Frame.versions`, the lags those of :meth:`Frame.past`.
    """
    columns = np.ascontiguousarray(columns, np.float32)
    n_series, n_rows = len(columns), columns.shape[-1]
    shifted, jumps = columns[:, -frame.n_versions :], np.empty(0, np.float32)
    if _chained(frame):
        joins, own = frame.joins, shifted[:, 0]
        jumps = own[:, :, 1:].take(joins, -1) - own[:, :, :-1].take(joins - frame.lag, -1)
        shifted = shifted[:, :, :, :1]
    by_column = shifted.reshape(n_series, frame.n_versions, -1, n_rows).swapaxes(1, 2)
    padded = np.zeros((*by_column.shape[:3], _size(frame) * frame.stride), np.float32)
    padded[..., :n_rows] = by_column
    recorded = np.ascontiguousarray(columns[:, 0].reshape(n_series, -1, n_rows))
    return CauseColumns(recorded, _spectrum(padded, frame), jumps)


def surrogate_scores(
    causes: CauseColumns,
    effects: EffectColumns,
    pairs: Array,
    frame: Frame,
    score: Callable[[Array, Array], Array],
) -> Array:
    """Score the surrogates' products, as few pairs at a time as stay in the cache.

    ``score`` takes products of shape (n_pairs, n_cause_columns, n_effect_columns,
    n_versions * count), and those pairs.
    """
    each = causes.columns.shape[1] * effects.columns.shape[1] * frame.n_versions * frame.count
    step = PRODUCTS_IN_CACHE // max(each, effects.spectrum[0].size) + 1
    parts = [pairs[start : start + step] for start in range(0, len(pairs), step)]
    return np.vstack([score(_products(causes, effects, part, frame), part) for part in parts])


def jackknife_products(first: Array, second: Array, pairs: Array, blocks: Array) -> Array:
    """Sum products over all rows, then with each block left out, along the last axis."""
    out = np.empty((len(pairs), first.shape[1], second.shape[1], len(blocks)), np.float32)
    _jackknife(first, second, pairs, blocks.astype(np.uint64), first is second, out)
    return out


def own_products(columns: Array, blocks: Array) -> Array:
    """Multiply each series' columns with each other, as :func:`jackknife_products` does."""
    columns = np.ascontiguousarray(columns, np.float32)
    return jackknife_products(
        columns, columns, np.arange(len(columns)).repeat(2).reshape(-1, 2), blocks
    )


def shifted_own_products(columns: Array, frame: Frame) -> Array:
    """Do so over all rows, with a last axis for the versions that the null shifts."""
    shifted = columns[:, -frame.n_versions :]
    shifted = shifted.reshape(*shifted.shape[:2], -1, columns.shape[-1])
    return np.ascontiguousarray(np.moveaxis(shifted @ shifted.mT, 1, -1), np.float32)


def _products(causes: CauseColumns, effects: EffectColumns, pairs: Array, frame: Frame) -> Array:
    _, n_transformed, n_versions, _, width = causes.spectrum.shape
    n_effect = effects.columns.shape[1]
    spectra = np.zeros((len(pairs), n_transformed, n_effect, n_versions, width), np.float32)
    _cross_spectra(causes.spectrum, effects.spectrum, pairs, spectra)
    products = fft.irfft(spectra.view(np.complex64), _size(frame), overwrite_x=True)
    if not _chained(frame):
        return np.ascontiguousarray(products[..., : frame.count]).reshape(*spectra.shape[:3], -1)
    out = np.empty((len(pairs), causes.columns.shape[1], n_effect, frame.count), np.float32)
    _chain(
        products, effects.circle, causes.jumps, pairs, frame.joins.astype(np.uint64), frame.lag, out
    )
    return out


def _chained(frame: Frame) -> bool:
    # With shifts one row apart, the next lag's products are this lag's, some shifts on.
    return frame.stride == frame.n_versions == 1


def _size(frame: Frame) -> int:
    turns, remainder = divmod(len(frame.rows), frame.stride)
    if _chained(frame):
        return fft.next_fast_len(turns + frame.count + frame.span, real=True)
    if remainder == 0 and frame.count <= turns < 200:  # short enough for any length to be fast
        return turns
    return fft.next_fast_len(turns + frame.count, real=True)


def _wrapped(columns: Array, frame: Frame) -> Array:
    turns, rest = divmod(frame.start + _size(frame) * frame.stride, columns.shape[-1])
    parts = [columns] * turns + [columns[..., :rest]]
    return np.concatenate([parts[0][..., frame.start :], *parts[1:]], axis=-1)


def _spectrum(columns: Array, frame: Frame) -> Array:
    phases = columns.reshape(*columns.shape[:-1], -1, frame.stride).mT
    return np.ascontiguousarray(fft.rfft(phases)).view(np.float32)


@kernel
def _jackknife(
    first: Array, second: Array, pairs: Array, blocks: Array, symmetric: bool, out: Array
) -> None:
    for p in range(len(pairs)):
        left, right = first[pairs[p, 0]], second[pairs[p, 1]]
        last = len(right) - 1
        for a in range(len(left)):
            x, sums = left[a], out[p, a]
            # Four columns a pass, since blocks are short; the last stands in for those past it.
            for b in range(0, a + 1 if symmetric else len(right), 4):
                c, d, e = min(b + 1, last), min(b + 2, last), min(b + 3, last)
                for block in range(1, len(blocks)):
                    by_b = by_c = by_d = by_e = np.float32(0)
                    for i in range(blocks[block - 1], blocks[block]):
                        by_b += x[i] * right[b, i]
                        by_c += x[i] * right[c, i]
                        by_d += x[i] * right[d, i]
                        by_e += x[i] * right[e, i]
                    sums[b, block], sums[c, block] = by_b, by_c
                    sums[d, block], sums[e, block] = by_d, by_e
            for b in range(a + 1 if symmetric else len(right)):
                sums[b, 0], total = 0, 0.0
                for block in range(len(blocks)):
                    total += sums[b, block]
                for block in range(len(blocks)):
                    sums[b, block] = total - sums[b, block]
                    if symmetric:
                        out[p, b, a, block] = sums[b, block]


@kernel
def _cross_spectra(causes: Array, effects: Array, pairs: Array, out: Array) -> None:
    """Add up conj(cause) * effect over phases; real and imaginary parts alternate."""
    _, n_columns, n_versions, stride, width = causes.shape
    for p in range(len(pairs)):
        for b in range(effects.shape[1]):
            for a in range(n_columns):
                for v in range(n_versions):
                    for phase in range(stride):
                        c, e = causes[pairs[p, 0], a, v, phase], effects[pairs[p, 1], b, phase]
                        sink = out[p, a, b, v]
                        for f in range(width // 2):
                            cr, ci, er, ei = c[2 * f], c[2 * f + 1], e[2 * f], e[2 * f + 1]
                            sink[2 * f] += cr * er + ci * ei
                            sink[2 * f + 1] += cr * ei - ci * er


@kernel
def _chain(
    first: Array, circles: Array, jumps: Array, pairs: Array, joins: Array, lag: int, out: Array
) -> None:
    """Get each lag's products from the previous lag's, mending them at the joins."""
    n_functions, n_lags, count = jumps.shape[1], jumps.shape[2] + 1, out.shape[3]
    for p in range(len(pairs)):
        for function in range(n_functions):
            for b in range(circles.shape[1]):
                for j in range(n_lags):
                    batch = first[p, function, b, 0, j * lag : count + (n_lags - 1) * lag]
                    circle = circles[pairs[p, 1], b]
                    for k in range(0, len(joins) if j else 0, 4):
                        own = jumps[pairs[p, 0], function, j - 1]
                        w, at = _four(own, k), _four(joins, k)
                        for m in range(np.uint64(len(batch))):
                            near = w[0] * circle[at[0] + m] + w[1] * circle[at[1] + m]
                            batch[m] += near + w[2] * circle[at[2] + m] + w[3] * circle[at[3] + m]
                    sink = out[p, function * n_lags + j, b]
                    for m in range(count):
                        sink[m] = batch[m]


@kernel
def _four(values: Array, k: int) -> tuple:
    """Hold four values in registers, with zeros for those past the end."""
    n, zero = len(values), values.dtype.type(0)
    return (
        values[k],
        values[k + 1] if k + 1 < n else zero,
        values[k + 2] if k + 2 < n else zero,
        values[k + 3] if k + 3 < n else zero,
    )
