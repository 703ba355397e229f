"""Attention and dropout for the CPU, in compiled loops. They compute in fp32, on arrays of fp32 or of bf16's bits.

They share one file because numba's cache does not notice a change to a function in another.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import torch
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import float32, int32, uint16, uint32, uint64

Mask = tuple[int, float]
"""A dropout mask is never stored. Its seed and its rate stand for it."""
Settings = tuple[np.ndarray, float, int, float]
"""Where the texts start and the last one ends, the scale of the scores, and the mask."""

# A tile of a product stays in eight registers, and the weights of a block of queries in the nearest cache.
_LANES = 16
_TILE_ROWS = 8 if torch.backends.cpu.get_cpu_capability() == "AVX512" else 4
_QUERIES = 64

_OPTIONS: dict[str, Any] = {"nogil": True, "cache": True, "fastmath": True, "error_model": "numpy"}
_inner, _parallel = numba.njit(**_OPTIONS), numba.njit(**_OPTIONS, parallel=True)


def launch(kernel: Callable[..., None], settings: Settings | Mask, *tensors: torch.Tensor) -> None:
    """Runs `kernel` with its `settings` on as many threads as torch uses.

    It writes to the last of the `tensors`, which must be contiguous.
    """
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
    if torch.get_num_threads() != threads:
        # The two share OpenMP, whose count numba resets when it starts.
        torch.set_num_threads(threads)
    plain = (one.detach().contiguous() for one in tensors)
    bits = (one.view(torch.uint16) if one.dtype == torch.bfloat16 else one for one in plain)
    kernel(threads, settings, *(one.numpy() for one in bits))


@_parallel
def drop(parts: int, mask: Mask, values: np.ndarray, output: np.ndarray) -> None:
    """Writes the flat `values` to `output` after the dropout `mask`, with the work cut into so many `parts`."""
    for part in numba.prange(parts):
        start, end = len(values) * part // parts, len(values) * (part + 1) // parts
        _drop_stretch(mask[0], mask[1], start, values[start:end], output[start:end])


@_parallel
def attend(parts: int, settings: Settings, *arrays: np.ndarray) -> None:
    """Computes attention within each text, with the work cut into so many `parts`.

    The `arrays` are the query, key, value and output to write, each of the shape (tokens, heads, size).
    """
    # Where numba has no OpenMP, two threads that enter a parallel loop at once end the process.
    if parts == 1:
        _attend(_share(settings[0], arrays[0].shape[1], 0, 1), settings, arrays)
        return
    for part in numba.prange(parts):
        _attend(_share(settings[0], arrays[0].shape[1], part, parts), settings, arrays)


@_parallel
def differentiate_attention(parts: int, settings: Settings, *arrays: np.ndarray) -> None:
    """Computes the gradients of `attend` under the same `settings`, with the work cut into so many `parts`.

    The `arrays` are the query, key and value, the output's gradient, and the three gradients to write.
    """
    for part in numba.prange(parts):
        _differentiate(_share(settings[0], arrays[0].shape[1], part, parts), settings, arrays)


@_inner
def _share(ends: np.ndarray, heads: int, part: int, parts: int) -> list[tuple[int, int, int]]:
    """The (head, start, end) of one thread. torch cuts by tokens too, so they are already in this core's cache."""
    return [
        (head, ends[text], ends[text + 1])
        for text in range(len(ends) - 1)
        for head in range(heads)
        if (ends[text] * (heads - head) + ends[text + 1] * head) * parts // (ends[-1] * heads) == part
    ]


@_inner
def _attend(tasks: list[tuple[int, int, int]], settings: Settings, arrays: tuple[np.ndarray, ...]) -> None:
    query, key, value, output = arrays
    _, scaling, seed, rate = settings
    for head, start, end in tasks:
        k, v = _load(key, head, start, end, scaling), _load(value, head, start, end, 1.0)
        for first in range(start, end, _QUERIES):
            last = min(first + _QUERIES, end)
            weights = _weigh(k, _load(query, head, first, last, 1.0), end - start)
            kept = _drop_weights(seed + head * len(query) + first, rate, weights)
            _store(_multiply(kept.T, v), 1.0, output, head, first, last)


@_inner
def _differentiate(tasks: list[tuple[int, int, int]], settings: Settings, arrays: tuple[np.ndarray, ...]) -> None:
    """Computes the weights again, which is quicker than fetching them from memory."""
    query, key, value, by_output, by_query, by_key, by_value = arrays
    _, scaling, seed, rate = settings
    for head, start, end in tasks:
        k, v = _load(key, head, start, end, scaling), _load(value, head, start, end, 1.0)
        by_k, by_v = np.zeros_like(k), np.zeros_like(v)
        for first in range(start, end, _QUERIES):
            last = min(first + _QUERIES, end)
            q, by_block = _load(query, head, first, last, 1.0), _load(by_output, head, first, last, 1.0)
            weights = _weigh(k, q, end - start)
            kept = _drop_weights(seed + head * len(query) + first, rate, weights)
            by_scores = _differentiate_weights(weights, kept, _multiply(v, _transpose(by_block)))
            _store(_multiply(by_scores.T, k), 1.0, by_query, head, first, last)
            _add_product(by_scores, q, by_k)
            _add_product(kept, by_block, by_v)
        _store(by_k, scaling, by_key, head, start, end)
        _store(by_v, 1.0, by_value, head, start, end)


@_inner
def _weigh(k: np.ndarray, q: np.ndarray, length: int) -> np.ndarray:
    """The softmax over the real keys. Each query is a column, so no loop has to sum across a register."""
    weights = _multiply(k, _transpose(q))
    top, total = weights[0].copy(), np.zeros(len(q), float32)
    for i in range(length):
        for j in range(len(q)):
            # A plain maximum is compiled to a masked store, which takes eight times as long on AMD's CPUs.
            top[j] += max(weights[i, j] - top[j], float32(0))
    for i in range(length):
        for j in range(len(q)):
            weights[i, j] = _exponentiate(weights[i, j] - top[j])
            total[j] += weights[i, j]
    for j in range(len(q)):
        total[j] = float32(1) / total[j]
    for i in range(length):
        for j in range(len(q)):
            weights[i, j] *= total[j]
    return weights


@_inner
def _differentiate_weights(weights: np.ndarray, kept: np.ndarray, by_kept: np.ndarray) -> np.ndarray:
    """Back through dropout and softmax, in place."""
    total = np.zeros(weights.shape[1], float32)
    for i in range(len(weights)):
        for j in range(len(total)):
            by_kept[i, j] *= kept[i, j]
            total[j] += by_kept[i, j]
    for i in range(len(weights)):
        for j in range(len(total)):
            by_kept[i, j] -= total[j] * weights[i, j]
    return by_kept


@_inner
def _exponentiate(value: float32) -> float32:
    """exp, to fp32's accuracy, for values up to 0. The C library's takes one number at a time."""
    power = max(value * float32(1.442695041), float32(-60))
    whole = np.rint(power)
    rest, series = (power - whole) * float32(0.6931471806), float32(1 / 720)
    for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * rest + float32(coefficient)
    return series * int32((int32(whole) + 127) << 23).view(float32)


@_inner
def _drop_weights(seed: int, rate: float, weights: np.ndarray) -> np.ndarray:
    if not rate:
        return weights
    kept = np.empty_like(weights)
    _drop_stretch(seed, rate, 0, weights.reshape(-1), kept.reshape(-1))
    return kept


@_inner
def _drop_stretch(seed: int, rate: float, start: int, values: np.ndarray, output: np.ndarray) -> None:
    """An element's fate is a hash of the seed and its number, so every thread and both passes agree on it."""
    keys = uint64(seed) * uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ keys >> uint64(30)) * uint64(0xBF58476D1CE4E5B9)
    threshold, scale = uint32(rate * 2**32), float32(1 / (1 - rate))
    for index in range(len(values)):
        bits = uint32((uint32(start + index) ^ uint32(keys)) * uint32(0x9E3779B1))
        bits = uint32(((bits ^ bits >> uint32(16)) + uint32(keys >> uint64(32))) * uint32(0x21F0AAAD))
        bits = uint32((bits ^ bits >> uint32(15)) * uint32(0x735A2D97))
        output[index] = _convert(_widen(values[index]) * (scale if bits >= threshold else float32(0)), output[index])


@_inner
def _multiply(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    product = np.zeros((len(left), right.shape[1]), float32)
    _add_product(left, right, product)
    return product


@_inner
def _add_product(left: np.ndarray, right: np.ndarray, total: np.ndarray) -> None:
    """On matrices this small, BLAS spends as long on copying them and on its lock as on the product."""
    for row in range(0, len(total), _TILE_ROWS):
        for column in range(0, total.shape[1], _LANES):
            _add_tile(left, right, total, row, column, len(right))


@intrinsic
def _add_tile(_: Any, left: Any, right: Any, total: Any, row: Any, column: Any, depth: Any) -> Any:
    """total[rows, columns] += left[rows] @ right[:, columns]. A plain loop would keep its sums in memory."""

    def generate(context: Any, builder: Any, signature: Any, arguments: list[Any]) -> None:
        first_row, first_column, steps = arguments[3:]
        vector, lanes = ir.VectorType(ir.FloatType(), _LANES), ir.VectorType(ir.IntType(32), _LANES)

        def point(argument: int, *indices: Any) -> Any:
            array = context.make_array(signature.args[argument])(context, builder, arguments[argument])
            return cgutils.get_item_pointer(context, builder, signature.args[argument], array, indices)

        def point_at_vector(argument: int, index: Any) -> Any:
            return builder.bitcast(point(argument, index, first_column), vector.as_pointer())

        rows = [builder.add(first_row, first_row.type(offset)) for offset in range(_TILE_ROWS)]
        sums = [cgutils.alloca_once_value(builder, builder.load(point_at_vector(2, one), align=4)) for one in rows]
        with cgutils.for_range(builder, steps) as loop:
            line = builder.load(point_at_vector(1, loop.index), align=4)
            for one, held in zip(rows, sums, strict=True):
                single = builder.insert_element(line, builder.load(point(0, one, loop.index)), lanes.element(0))
                product = builder.fmul(builder.shuffle_vector(single, single, lanes(None)), line)
                builder.store(builder.fadd(builder.load(held), product), held)
        for one, held in zip(rows, sums, strict=True):
            builder.store(builder.load(held), point_at_vector(2, one), align=4)

    return numba.void(left, right, total, numba.intp, numba.intp, numba.intp), generate


@_inner
def _transpose(values: np.ndarray) -> np.ndarray:
    turned = np.empty(values.shape[::-1], float32)
    for i in range(len(turned)):
        for j in range(len(values)):
            turned[i, j] = values[j, i]
    return turned


@_inner
def _pad(size: int) -> int:
    return size + -size % _LANES


@_inner
def _load(source: np.ndarray, head: int, start: int, end: int, scale: float) -> np.ndarray:
    """Zeros fill it up to whole tiles."""
    values = np.zeros((_pad(end - start), _pad(source.shape[2])), float32)
    for i in range(end - start):
        for j in range(source.shape[2]):
            values[i, j] = _widen(source[np.uintp(start + i), np.uintp(head), j]) * float32(scale)
    return values


@_inner
def _store(values: np.ndarray, scale: float, target: np.ndarray, head: int, start: int, end: int) -> None:
    for i in range(end - start):
        for j in range(target.shape[2]):
            place = np.uintp(start + i), np.uintp(head), j
            target[place] = _convert(values[i, j] * float32(scale), target[place])


@_inner
def _widen(element: Any) -> float32:
    if isinstance(element, uint16):  # type: ignore[misc]
        return uint32(uint32(element) << uint32(16)).view(float32)
    return element


@_inner
def _convert(value: float32, like: Any) -> Any:
    if isinstance(like, uint16):  # type: ignore[misc]
        return uint16((float32(value).view(uint32) + uint32(0x8000)) >> uint32(16))
    return value
