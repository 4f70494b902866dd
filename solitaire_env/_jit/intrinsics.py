"""Machine operations that Numba does not offer by name."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from solitaire_env._jit.declare import intrinsic, kernel
from solitaire_env._jit.lanes import LanesType


def _bit_count(name: str, *flags: Any) -> Callable[[Any], Any]:
    """Of an integer, or of each lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = args[0].type
        suffix = f"v{bits.count}{bits.element}" if isinstance(bits, ir.VectorType) else bits
        kind = ir.FunctionType(bits, [bits, *(flag.type for flag in flags)])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}"), [*args, *flags]
        )

    def count(typing_context: Any, bits: Any) -> Any:
        return (bits(bits) if isinstance(bits, LanesType) else types.int64(types.int64)), generate

    return intrinsic(count)


_ZERO_IS_DEFINED = ir.IntType(1)(0)
trailing_zeros, leading_zeros = _bit_count("cttz", _ZERO_IS_DEFINED), _bit_count("ctlz", _ZERO_IS_DEFINED)
count_bits = _bit_count("ctpop")


@intrinsic
def wrapping_add(typing_context: Any, first: Any, second: Any) -> Any:
    """For hashes. Numba leaves overflow in `+`, `-` and `*` undefined, and LLVM then drops whole terms."""
    return types.int64(types.int64, types.int64), lambda context, builder, signature, args: builder.add(*args)


@intrinsic
def wrapping_multiply(typing_context: Any, first: Any, second: Any) -> Any:
    return types.int64(types.int64, types.int64), lambda context, builder, signature, args: builder.mul(*args)


def _on_stack(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    with builder.goto_entry_block():
        record = builder.alloca(context.get_data_type(signature.return_type))
    record.align = 32
    return record


@intrinsic
def scratch(typing_context: Any, dtype: Any) -> Any:
    """An uninitialised record on the stack. It must not outlive the kernel that asked for it."""
    return dtype.dtype(dtype), _on_stack


@intrinsic
def scratch_like(typing_context: Any, record: Any) -> Any:
    return record(record), _on_stack


@intrinsic
def record_at(typing_context: Any, dtype: Any, values: Any, start: Any) -> Any:
    """Part of a contiguous array as a record, so that its columns can be written by name."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(values)(context, builder, args[1])
        if context.enable_boundscheck:
            length = dtype.dtype.size // (values.dtype.bitwidth // 8)
            last = builder.add(args[2], context.get_constant(types.int64, length - 1))
            cgutils.do_boundscheck(context, builder, last, array.nitems)
        return builder.bitcast(builder.gep(array.data, [args[2]]), context.get_value_type(signature.return_type))

    return (dtype.dtype(dtype, values, types.int64), generate) if values.layout == "C" else None


@intrinsic
def eight_bytes(typing_context: Any, values: Any, start: Any) -> Any:
    """Part of a contiguous int8 array as one integer, with the first value lowest. Nothing checks that it fits."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.gep(context.make_array(values)(context, builder, args[0]).data, [args[1]])
        return builder.load(builder.bitcast(first, ir.IntType(64).as_pointer()), align=1)

    return (types.int64(values, types.int64), generate) if values.layout == "C" else None


@intrinsic
def copy_record(typing_context: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.raw_memmove(builder, args[0], args[1], context.get_constant(types.intp, source.size), 1)
        return context.get_dummy_value()

    return (types.none(target, source), generate) if target == source else None


@intrinsic
def clear_record(typing_context: Any, record: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.memset(builder, args[0], context.get_constant(types.intp, record.size), 0)
        return context.get_dummy_value()

    return types.none(record), generate


@intrinsic
def slide(typing_context: Any, values: Any, start: Any, count: Any, distance: Any) -> Any:
    """Move `count` values of a contiguous int8 array along by a distance, which may be negative."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, (_, first, length, by) = context.make_array(values)(context, builder, args[0]), args
        if context.enable_boundscheck:
            end, one_past = builder.add(builder.add(first, by), length), builder.add(array.nitems, first.type(1))
            cgutils.do_boundscheck(context, builder, end, one_past)
        source = builder.gep(array.data, [first])
        cgutils.raw_memmove(builder, builder.gep(source, [by]), source, length, 1)
        return context.get_dummy_value()

    return types.none(values, types.int64, types.int64, types.int64), generate


@intrinsic
def write_row(typing_context: Any, out: Any, start: Any, table: Any, row: Any) -> Any:
    """`out[start : start + width] = table[row]`. For a constant table, that is one load and one store."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        into, rows = (context.make_array(kind)(context, builder, args[n]) for n, kind in ((0, out), (2, table)))
        height, width = cgutils.unpack_tuple(builder, rows.shape)
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, args[3], height)
            cgutils.do_boundscheck(
                context, builder, builder.add(args[1], builder.sub(width, width.type(1))), into.nitems
            )
        source = builder.gep(rows.data, [builder.mul(args[3], width)])
        cgutils.raw_memcpy(builder, builder.gep(into.data, [args[1]]), source, width, rows.itemsize)
        return context.get_dummy_value()

    fits = out.layout == table.layout == "C" and out.dtype == table.dtype
    return (types.none(out, types.int64, table, types.int64), generate) if fits else None


@intrinsic
def _prefetch(typing_context: Any, values: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.bitcast(context.make_array(values)(context, builder, args[0]).data, cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [first.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.gep(first, [args[1]]), *map(cgutils.int32_t, (0, 3, 1))])  # as data to read
        return context.get_dummy_value()

    return types.none(values, types.int64), generate


@kernel
def prefetch(values: Any, start: int, count: int) -> None:
    """Ask for some elements of a contiguous array, counted as if it were flat, to be brought into the CPU's cache."""
    for offset in range(start * values.itemsize, (start + count) * values.itemsize, 128):
        _prefetch(values, offset)
        _prefetch(values, offset + 64)


@kernel
def clear(values: Any) -> None:
    for index in range(len(values)):
        values[index] = 0
