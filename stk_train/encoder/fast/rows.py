"""What lies between the int8 products of a layer, in compiled loops that pass over each token's row once."""

import numpy as np
from numba import njit
from numpy import float32, int32, uint8
from scipy.special import ndtr

from stk_train.encoder.fast.byte_products import INPUT_NORM, LARGEST_WEIGHT, SPAN, WEIGHT_NORM

OUTLIERS = 4
"""So many columns of a layer's input stay in fp32. A few are far larger than the rest, and would take up its range."""

Range = tuple[int, int, int]
"""The byte that stands for 0, the largest byte, and the greatest length of a group."""
INPUTS: Range = 128, 255, INPUT_NORM
WEIGHTS: Range = LARGEST_WEIGHT, 2 * LARGEST_WEIGHT, WEIGHT_NORM
ACTIVATIONS: Range = 24, 255, INPUT_NORM
"""GELU's output is never far below 0."""

Rounded = tuple[np.ndarray, np.ndarray]
"""Rows as bytes, and for each row its outliers and what one step of a byte stands for."""
Terms = tuple[np.ndarray, np.ndarray]
"""What completes a product of bytes: the second part of its input, and rows for the outliers, scale and bias."""

# GELU is x times the normal distribution function, which is flat beyond this. The polynomial is right to 0.0002.
_FLAT = float32(4)
_NODES = _FLAT * np.cos(np.linspace(0, 1.57, 100))
_SERIES = tuple(np.polyfit(_NODES**2, (ndtr(_NODES) - 0.5) / _NODES, 6, w=_NODES).astype(float32))
_IN_FIRST_GROUP = (np.arange(SPAN) % 4 < 2).astype(float32)

_compiled = njit(nogil=True, cache=True, fastmath=True, error_model="numpy")


@_compiled
def round_rows(values: np.ndarray, outliers: np.ndarray, limits: Range) -> Rounded:
    """`values` in bytes within `limits`, but for the columns in `outliers`. Each row has its own step."""
    rounded, rest = np.empty(values.shape, uint8), np.empty((len(values), OUTLIERS + 1), float32)
    for row in range(len(values)):
        _round(values[row], outliers, limits, rounded[row], rest[row])
    return rounded, rest


@_compiled
def restore(product: np.ndarray, terms: Terms) -> np.ndarray:
    """A linear layer's output, from its `product` of bytes and their `terms`. It overwrites `product`."""
    for row in range(len(product)):
        _restore(product[row], terms, row)
    return product


@_compiled
def activate(product: np.ndarray, terms: Terms, outliers: np.ndarray) -> Rounded:
    """As `restore`, followed by GELU and by `round_rows` with these `outliers`."""
    rounded, rest = np.empty(product.shape, uint8), np.empty((len(product), OUTLIERS + 1), float32)
    for row in range(len(product)):
        values = product[row]
        _restore(values, terms, row)
        for i in range(len(values)):
            value = max(values[i], -_FLAT)
            bounded, series = min(value, _FLAT), float32(0)
            for term in range(len(_SERIES)):
                series = series * (bounded * bounded) + _SERIES[term]
            values[i] = value * (float32(0.5) + bounded * series)
        _round(values, outliers, ACTIVATIONS, rounded[row], rest[row])
    return rounded, rest


@_compiled
def normalise(
    product: np.ndarray, terms: Terms, residual: np.ndarray, weight: np.ndarray, bias: np.ndarray, epsilon: float
) -> np.ndarray:
    """As `restore`, with `residual` added, followed by a LayerNorm of this `weight`, `bias` and `epsilon`."""
    for row in range(len(product)):
        values, mean, squares = product[row], float32(0), float32(0)
        _restore(values, terms, row)
        for i in range(len(values)):
            values[i] += residual[row, i]
            mean += values[i]
        mean /= float32(len(values))
        for i in range(len(values)):
            squares += (values[i] - mean) * (values[i] - mean)
        scale = float32(1 / np.sqrt(squares / len(values) + epsilon))
        for i in range(len(values)):
            values[i] = (values[i] - mean) * scale * weight[i] + bias[i]
    return product


@_compiled
def _restore(values: np.ndarray, terms: Terms, row: int) -> None:
    rest, weights = terms[0][row], terms[1]
    # With the outliers in registers, one pass does it all.
    a, b, c, d, step = rest[0], rest[1], rest[2], rest[3], rest[4]
    for i in range(len(values)):
        outliers = a * weights[0, i] + b * weights[1, i] + c * weights[2, i] + d * weights[3, i]
        values[i] = values[i] * step * weights[4, i] + weights[5, i] + outliers


@_compiled
def _round(values: np.ndarray, outliers: np.ndarray, limits: Range, rounded: np.ndarray, rest: np.ndarray) -> None:
    zero, largest, norm = limits
    for at in range(OUTLIERS):
        rest[at], values[outliers[at]] = values[outliers[at]], 0
    up, down, bits, longest = float32(1 / (largest - zero)), float32(-1 / zero), int32(0), float32(1e-30)
    for i in range(len(values)):
        # Positive floats have the order of their bits, and only a maximum of integers is compiled to vectors.
        bits = max(bits, float32(max(values[i] * up, values[i] * down)).view(int32))
    # A width that is no multiple of the span goes to oneDNN, which needs no limit on a group.
    for span in range(len(values) // SPAN):
        first = second = float32(0)
        for i in range(SPAN):
            value = values[np.uintp(span * SPAN + i)]
            first += value * value * _IN_FIRST_GROUP[i]
            second += value * value * (float32(1) - _IN_FIRST_GROUP[i])
        longest = max(longest, first, second)
    rest[-1] = step = max(int32(bits).view(float32), np.sqrt(longest) / float32(norm))
    scale, offset = float32(1) / step, float32(zero + 0.5)
    for i in range(len(values)):
        rounded[i] = int32(values[i] * scale + offset)
    for at in range(OUTLIERS):
        values[outliers[at]] = rest[at]
