"""Products of byte matrices, which are exact, by oneDNN or by a loop for the CPUs on which oneDNN is slow.

Without the VNNI instructions, oneDNN widens every pair of products to 32 bits. The loop adds 64 products in 16 bits
first, which is nearly twice as fast. The limits below keep such a sum from overflowing, by the Cauchy-Schwarz
inequality. They are applied whichever of the two runs, so all CPUs give the same numbers.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
import torch
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

SPAN = 128
"""Of so many columns, those that are 0 or 1 modulo 4 make one group, and the rest another."""
LARGEST_WEIGHT = 63
"""One instruction adds two products, and would clip them with larger weights."""
WEIGHT_NORM, INPUT_NORM = 139, 225
"""The greatest Euclidean length of a group before rounding, which adds at most 4."""

# These are the operators that torch.compile emits for a quantised linear layer.
_ONEDNN = torch.ops.onednn
# An unscaled output in fp32, and no activation.
_PLAIN_FP32: tuple[object, ...] = 1.0, 0, torch.float32, "none", [], ""
# A tile's sums fill twelve of the sixteen registers. A panel of weights meets so many rows while it is in the cache.
_TILE_ROWS, _TILE_COLUMNS, _BLOCK_ROWS = 6, 16, 48
_STEPS = SPAN // 4
# llvm.prefetch's arguments: for a write, into the nearest cache, of data.
_FOR_WRITING = 1, 3, 1
_CPU = torch.cpu.get_capabilities()
_SUITS_LOOP = not (_CPU.get("avx_vnni") or _CPU.get("avx512_vnni") or numba.config.CPU_NAME)


def prepare_product(weights: np.ndarray, zero: int) -> Callable[[np.ndarray], np.ndarray]:
    """A function that gives `(rows - zero) @ weights.T` in fp32, for six or more rows of uint8.

    `weights` is int8, in the shape (outputs, inputs). They and the rows must keep to the limits above.
    """
    outputs, inputs = weights.shape
    tensor = torch.from_numpy(weights)
    if _SUITS_LOOP and not inputs % SPAN and not outputs % _TILE_COLUMNS:
        panels = tensor.view(-1, _TILE_COLUMNS, inputs // SPAN, _STEPS, 4).permute(0, 2, 3, 1, 4).contiguous()
        # A sum that starts here may wrap around on its way, but ends within 16 bits.
        starts = -zero * panels.sum(dim=2, dtype=torch.int16).unflatten(-1, (2, 2)).sum(dim=-1, dtype=torch.int16)
        return partial(_multiply, panels.numpy(), starts.numpy())
    packed = _ONEDNN.qlinear_prepack(tensor, None), torch.ones(outputs), torch.zeros(outputs, dtype=torch.long)
    bias = -zero * tensor.sum(dim=1, dtype=torch.float32)
    return lambda rows: _ONEDNN.qlinear_pointwise(torch.from_numpy(rows), 1.0, 0, *packed, bias, *_PLAIN_FP32).numpy()


@numba.njit(nogil=True, cache=True)
def _multiply(panels: np.ndarray, starts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    assert len(rows) >= _TILE_ROWS
    product = np.empty((len(rows), len(panels) * _TILE_COLUMNS), np.float32)
    for block in range(0, len(rows), _BLOCK_ROWS):
        for panel in range(len(panels)):
            for row in range(block, min(block + _BLOCK_ROWS, len(rows)), _TILE_ROWS):
                _write_tile(panels, starts, rows, product, panel, min(row, len(rows) - _TILE_ROWS), panels.shape[1])
    return product


@intrinsic
def _write_tile(_: Any, panels: Any, starts: Any, rows: Any, product: Any, panel: Any, row: Any, spans: Any) -> Any:
    """No compiler finds these AVX2 instructions in a plain loop."""

    def generate(context: Any, builder: Any, signature: Any, arguments: list[Any]) -> None:
        panel, first_row, spans = arguments[4:]
        bytes_, shorts, ints = (ir.VectorType(ir.IntType(bits), 256 // bits) for bits in (8, 16, 32))
        floats, index, halves = ir.VectorType(ir.FloatType(), 8), panel.type, (0, _TILE_COLUMNS // 2)

        def point(argument: int, kind: Any, *indices: Any) -> Any:
            array = context.make_array(signature.args[argument])(context, builder, arguments[argument])
            place = [index(one) if isinstance(one, int) else one for one in indices]
            pointer = cgutils.get_item_pointer(context, builder, signature.args[argument], array, place)
            return builder.bitcast(pointer, kind.as_pointer())

        def load(pointer: Any, offset: Any) -> Any:
            return builder.load(builder.gep(pointer, [offset]), align=1)

        def call(name: str, result: Any, *values: Any) -> Any:
            kind = ir.FunctionType(result, [one.type for one in values])
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), values)

        def add_pairs(total: Any, name: str, left: Any, right: Any) -> None:
            held = builder.load(total)
            builder.store(builder.add(held, call(f"x86.avx2.pmadd.{name}", held.type, left, right)), total)

        hold = partial(cgutils.alloca_once_value, builder)
        own_rows = [builder.add(first_row, index(offset)) for offset in range(_TILE_ROWS)]
        first_column = builder.mul(panel, index(_TILE_COLUMNS))
        for one in own_rows:
            # The CPU does not foresee writes to so many rows, and would wait for each.
            last = point(3, floats, one, builder.add(first_column, index(_TILE_COLUMNS - 1)))
            call("prefetch.p0", ir.VoidType(), last, *map(ints.element, _FOR_WRITING))
        totals = {(one, half): hold(ints(None)) for one in own_rows for half in halves}
        with cgutils.for_range(builder, spans) as span:
            sums = {place: hold(load(point(1, shorts, panel, span.index, place[1], 0), index(0))) for place in totals}
            # Offsets from these need no multiplication by the arrays' sizes.
            inputs = {one: point(2, ints.element, one, builder.mul(span.index, index(SPAN))) for one in own_rows}
            columns = {half: point(0, bytes_, panel, span.index, 0, half, 0) for half in halves}
            with cgutils.for_range(builder, index(_STEPS)) as step:
                weights = {half: load(columns[half], builder.mul(step.index, index(len(halves)))) for half in halves}
                for one in own_rows:
                    four = builder.insert_element(ints(None), load(inputs[one], step.index), ints.element(0))
                    repeated = builder.bitcast(builder.shuffle_vector(four, four, ints(None)), bytes_)
                    for half in halves:
                        add_pairs(sums[one, half], "ub.sw", repeated, weights[half])
            for place, total in totals.items():
                add_pairs(total, "wd", builder.load(sums[place]), shorts(1))
        for (one, half), total in totals.items():
            column = builder.add(first_column, index(half))
            builder.store(builder.sitofp(builder.load(total), floats), point(3, floats, one, column), align=4)

    return numba.void(panels, starts, rows, product, numba.intp, numba.intp, numba.intp), generate
