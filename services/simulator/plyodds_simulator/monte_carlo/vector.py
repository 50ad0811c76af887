"""Working on many numbers at once in compiled code, where the compiler would not by itself.

These read and write past the end of what is wanted, so their arrays must have room to spare.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from plyodds_simulator.monte_carlo.jit import small

WORD = 64


@small
def padded(count: int) -> int:
    """Rounded up to whole vectors, as a loop's odd end takes longer than all the rest of it."""
    return (count + 31) & ~31


@small
def copy_run(target: Any, at: int, source: Any, first: int, count: int) -> None:
    """Copy at least `count` two-byte numbers."""
    for done in range(0, count, 16):
        _copy_32_bytes(target, at + done, source, first + done)


def _address(context: Any, builder: Any, kind: Any, place: Any, of: Any) -> Any:
    array, index = place
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), of.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def _copy_32_bytes(_: Any, target: Any, at: Any, source: Any, first: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row = ir.VectorType(ir.IntType(8), 32)
        content = builder.load(_address(context, builder, source, arguments[2:], row), align=1)
        builder.store(content, _address(context, builder, target, arguments[:2], row), align=1)

    return types.void(target, types.int64, source, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def equal_bits(_: Any, array: Any, first: Any, value: Any) -> Any:
    """A bit for each of the WORD bytes from `array[first]` on that equals `value`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = ir.VectorType(ir.IntType(8), WORD)
        content = builder.load(_address(context, builder, array, arguments[:2], row), align=1)
        one = builder.insert_element(row(None), arguments[2], ir.IntType(32)(0))
        every = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), WORD)(None))
        return builder.bitcast(builder.icmp_unsigned("==", content, every), ir.IntType(WORD))

    return types.uint64(array, types.int64, types.uint8), emit


@intrinsic  # type: ignore[untyped-decorator]
def count_bits(_: Any, bits: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Have `array.flat[index]` brought into the cache, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, array, arguments, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # to read; near; data

    return types.void(array, types.int64), emit
