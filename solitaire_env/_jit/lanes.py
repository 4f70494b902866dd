"""Operations on a record's whole array field at once. Numba would unroll such short loops, not vectorise them."""

from typing import Any

from llvmlite import ir
from numba.core import types

from solitaire_env._jit.declare import intrinsic


def _row(context: Any, builder: Any, array_type: Any, array: Any, row: Any = None) -> Any:
    """A pointer to one row of a field, as a vector."""
    vector = ir.VectorType(context.get_data_type(array_type.dtype), array_type.shape[-1])
    first = builder.bitcast(context.make_array(array_type)(context, builder, array).data, vector.as_pointer())
    return first if row is None else builder.gep(first, [row])


def _in_every_lane(builder: Any, value: Any, lanes: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes)(None))


def _as_bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), ir.IntType(64))


@intrinsic
def add_row(typing_context: Any, target: Any, target_row: Any, source: Any, source_row: Any, scale: Any) -> Any:
    """`target[target_row] += scale * source[source_row]`, in float32. A one-dimensional field counts as row 0."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        into = _row(context, builder, target, args[0], args[1])
        added = builder.load(_row(context, builder, source, args[2], args[3]), align=4)
        scaled = builder.fmul(_in_every_lane(builder, args[4], source.shape[-1]), added)
        builder.store(builder.fadd(builder.load(into, align=4), scaled), into, align=4)
        return context.get_dummy_value()

    if target.shape[-1] != source.shape[-1]:
        return None
    return types.none(target, types.int64, source, types.int64, types.float32), generate


@intrinsic
def lanes_equal_to(typing_context: Any, field: Any, value: Any) -> Any:
    """A bit for each of a field's integers that equals this value."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = builder.load(_row(context, builder, field, args[0]), align=1)
        return _as_bits(builder, builder.icmp_signed("==", lanes, _in_every_lane(builder, args[1], field.nitems)))

    return types.int64(field, field.dtype), generate


@intrinsic
def count_in_lanes(typing_context: Any, field: Any, bits: Any) -> Any:
    """Add one to each of a field's 64 integers whose bit is set."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        counts = _row(context, builder, field, args[0])
        lanes = builder.load(counts, align=1)
        flags = builder.bitcast(args[1], ir.VectorType(ir.IntType(1), 64))
        builder.store(builder.add(lanes, builder.zext(flags, lanes.type)), counts, align=1)
        return context.get_dummy_value()

    return (types.none(field, types.int64), generate) if field.nitems == 64 else None


@intrinsic
def write_shares(typing_context: Any, out: Any, start: Any, field: Any, whole: Any) -> Any:
    """`out[start : start + len(field)] = field / whole`, from int8 to contiguous float32."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wholes = _in_every_lane(builder, args[3], field.nitems)
        values = builder.sitofp(builder.load(_row(context, builder, field, args[2]), align=1), wholes.type)
        into = builder.gep(context.make_array(out)(context, builder, args[0]).data, [args[1]])
        builder.store(builder.fdiv(values, wholes), builder.bitcast(into, wholes.type.as_pointer()), align=4)
        return context.get_dummy_value()

    return (types.none(out, types.int64, field, types.float32), generate) if out.layout == "C" else None


@intrinsic
def lanes_meeting(typing_context: Any, field: Any, bits: Any) -> Any:
    """A bit for each of a field's 64-bit integers that shares a bit with these."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = builder.load(_row(context, builder, field, args[0]), align=8)
        shared = builder.and_(lanes, _in_every_lane(builder, args[1], field.nitems))
        return _as_bits(builder, builder.icmp_signed("!=", shared, lanes.type(None)))

    return types.int64(field, types.int64), generate
