"""Machine operations that Numba does not offer by name."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from solitaire_env._jit.declare import intrinsic, kernel

_ZERO_IS_DEFINED = ir.Constant(ir.IntType(1), 0)


@intrinsic
def trailing_zeros(typing_context: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.cttz(args[0], _ZERO_IS_DEFINED)


@intrinsic
def leading_zeros(typing_context: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctlz(args[0], _ZERO_IS_DEFINED)


@intrinsic
def count_bits(typing_context: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def wrapping_add(typing_context: Any, first: Any, second: Any) -> Any:
    """For hashes. Numba leaves overflow in `+`, `-` and `*` undefined, and LLVM then drops whole terms."""
    return types.int64(types.int64, types.int64), lambda context, builder, signature, args: builder.add(*args)


@intrinsic
def wrapping_multiply(typing_context: Any, first: Any, second: Any) -> Any:
    return types.int64(types.int64, types.int64), lambda context, builder, signature, args: builder.mul(*args)


@intrinsic
def scratch(typing_context: Any, dtype: Any) -> Any:
    """An uninitialised record on the stack. It must not outlive the kernel that asked for it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with builder.goto_entry_block():
            record = builder.alloca(context.get_data_type(signature.return_type))
        record.align = 32
        return record

    return dtype.dtype(dtype), generate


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


@kernel
def clear(values: Any) -> None:
    for index in range(len(values)):
        values[index] = 0
