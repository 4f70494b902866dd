"""`Lanes`: a few numbers that a kernel works on at once, in the CPU's vector registers.

A short loop over piles or cards costs most where the CPU guesses its branches wrong. Lanes have no branches. They work
on any CPU, since LLVM splits them to fit its registers.

Operators act on each lane, as in NumPy, and comparisons give lanes of flags. A number stands for itself in every lane,
and takes the lanes' type. Of two types of lane, the wider is taken. `lanes.py` has the functions.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numba.extending
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from solitaire_env._jit.declare import intrinsic

Lanes = Any  # in annotations


class LanesType(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype} x {count})")


@register_model(LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.count))


def common_type(*kinds: Any) -> LanesType | None:
    """That which lanes and numbers take when they meet, or None if none of them is lanes."""
    lanes = [kind for kind in kinds if isinstance(kind, LanesType)]
    if len({kind.count for kind in lanes}) != 1:
        return None
    dtypes = [types.int16 if kind.dtype == types.uint8 else kind.dtype for kind in lanes]  # all are compared as signed
    widest = max(dtypes, key=lambda dtype: (isinstance(dtype, types.Float), getattr(dtype, "bitwidth", 1)))
    has_number = any(isinstance(kind, types.Integer) for kind in kinds)
    return LanesType(types.int64 if widest == types.boolean and has_number else widest, lanes[0].count)


def shuffled(builder: Any, lanes: Any, order: Any, others: Any = None) -> Any:
    """The lanes that `order` numbers, where those of `others` follow on."""
    numbers = ir.VectorType(ir.IntType(32), len(order))([int(lane) for lane in order])
    return builder.shuffle_vector(lanes, lanes if others is None else others, numbers)


def convert(context: Any, builder: Any, value: Any, given: Any, wanted: LanesType) -> Any:
    """From lanes of as many, or from a number. Floats never become integers."""
    vector = context.get_value_type(wanted)
    if not isinstance(given, LanesType):
        number = context.cast(builder, value, given, wanted.dtype)
        first = builder.insert_element(vector(ir.Undefined), number, ir.IntType(32)(0))
        return shuffled(builder, first, [0] * wanted.count)
    if value.type == vector:
        return value
    is_signed = getattr(given.dtype, "signed", False)
    if isinstance(wanted.dtype, types.Float):
        return (builder.sitofp if is_signed else builder.uitofp)(value, vector)
    if value.type.element.width > vector.element.width:
        return builder.trunc(value, vector)
    return (builder.sext if is_signed else builder.zext)(value, vector)


def _define(operation: Any, generate: Callable[..., Any], *, gives_flags: bool = False, operands: int = 2) -> None:
    @infer_global(operation)
    class Typing(AbstractTemplate):
        def generic(self, args: Any, keywords: Any) -> Any:
            common = common_type(*args)
            return common and (LanesType(types.boolean, common.count) if gives_flags else common)(*args)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        common = common_type(*signature.args)
        assert common is not None
        return generate(
            builder, *(convert(context, builder, *x, common) for x in zip(args, signature.args, strict=True))
        )

    lower_builtin(operation, LanesType, *[types.Any] * (operands - 1))(lower)
    for number in (types.Number, types.Boolean) if operands == 2 else ():
        lower_builtin(operation, number, LanesType)(lower)


def _are_floats(lanes: Any) -> bool:
    return not isinstance(lanes.type.element, ir.IntType)


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, first, second: getattr(builder, f"f{name}" if _are_floats(first) else name)(first, second)


def compared(builder: Any, sign: str, first: Any, second: Any) -> Any:
    return (builder.fcmp_ordered if _are_floats(first) else builder.icmp_signed)(sign, first, second)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, first, second: compared(builder, sign, first, second)


_BUILDER = ir.IRBuilder
for _name, _generate in {
    **{"add": _arithmetic("add"), "sub": _arithmetic("sub"), "mul": _arithmetic("mul"), "truediv": _BUILDER.fdiv},
    **{"and": _BUILDER.and_, "or": _BUILDER.or_, "xor": _BUILDER.xor, "lshift": _BUILDER.shl, "rshift": _BUILDER.ashr},
}.items():
    _define(getattr(operator, f"__{_name}__"), _generate)
    _define(getattr(operator, f"__i{_name}__"), _generate)
for _name, _sign in {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _define(getattr(operator, _name), _comparison(_sign), gives_flags=True)
_define(operator.invert, lambda builder, lanes: builder.xor(lanes, lanes.type(-1)), operands=1)
_define(operator.neg, lambda builder, lanes: builder.sub(lanes.type(0), lanes), operands=1)


_INT64 = ir.IntType(64)


def _with_constants(definition: Callable[..., Any]) -> Callable[..., Lanes]:
    return numba.extending.intrinsic(prefer_literal=True)(definition)


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, start: Any, count: int) -> Any:
    """To so many values of a contiguous array, which is counted as if it were flat."""
    values = context.make_array(array_type)(context, builder, array)
    for index in (start, builder.add(start, start.type(count - 1))) if context.enable_boundscheck else ():
        cgutils.do_boundscheck(context, builder, index, values.nitems)
    vector = ir.VectorType(context.get_data_type(array_type.dtype), count)
    return builder.bitcast(builder.gep(values.data, [start]), vector.as_pointer())


def _operands(context: Any, builder: Any, signature: Any, args: Any, skipped: int = 0) -> list[Any]:
    given = zip(args[skipped:], signature.args[skipped:], strict=True)
    return [convert(context, builder, *each, signature.return_type) for each in given]


# From arrays and back.


@intrinsic
def lanes_of(typing_context: Any, field: Any) -> Any:
    """A record's whole array field."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, field, args[0], _INT64(0), field.nitems), align=1)

    return LanesType(field.dtype, field.nitems)(field), generate


@_with_constants
def lanes_at(typing_context: Any, values: Any, start: Any, count: Any) -> Any:
    """`values[start : start + count]`, for a constant count."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, values, args[0], args[1], count.literal_value), align=1)

    if isinstance(count, types.IntegerLiteral) and values.layout == "C":
        return LanesType(values.dtype, count.literal_value)(values, types.int64, count), generate
    return None


@_with_constants
def lanes_before(typing_context: Any, field: Any, end: Any, count: Any) -> Any:
    """`field[end - 1]`, `field[end - 2]` and so on. Lanes from before its start hold whatever the record has there."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, values = (
            context.get_value_type(signature.return_type),
            context.make_array(field)(context, builder, args[0]),
        )
        first = builder.gep(values.data, [builder.sub(args[1], _INT64(vector.count))])
        return shuffled(
            builder, builder.load(builder.bitcast(first, vector.as_pointer()), align=1), range(vector.count)[::-1]
        )

    if isinstance(count, types.IntegerLiteral):
        return LanesType(field.dtype, count.literal_value)(field, types.int64, count), generate
    return None


@_with_constants
def lane_numbers(typing_context: Any, count: Any) -> Any:
    """0, 1, 2 and so on, as int16, for a constant count."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_value_type(signature.return_type)(list(range(count.literal_value)))

    if isinstance(count, types.IntegerLiteral):
        return LanesType(types.int16, count.literal_value)(count), generate
    return None


@intrinsic
def write_lanes(typing_context: Any, out: Any, start: Any, lanes: Any) -> Any:
    """Write them into a contiguous array from `out[start]` on, in its type."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = convert(context, builder, args[2], lanes, LanesType(out.dtype, lanes.count))
        builder.store(values, _pointer(context, builder, out, args[0], args[1], lanes.count), align=1)
        return context.get_dummy_value()

    return (types.none(out, types.int64, lanes), generate) if out.layout == "C" else None


@intrinsic
def add_row(typing_context: Any, target: Any, target_row: Any, source: Any, source_row: Any, scale: Any) -> Any:
    """`target[target_row] += scale * source[source_row]`, in float32 fields. One with one dimension counts as row 0."""
    row = LanesType(types.float32, source.shape[-1])

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        into, added = (
            _pointer(context, builder, kind, args[n], builder.mul(args[n + 1], _INT64(row.count)), row.count)
            for n, kind in ((0, target), (2, source))
        )
        scaled = builder.fmul(convert(context, builder, args[4], types.float32, row), builder.load(added, align=4))
        builder.store(builder.fadd(builder.load(into, align=4), scaled), into, align=4)
        return context.get_dummy_value()

    if target.shape[-1] != source.shape[-1]:
        return None
    return types.none(target, types.int64, source, types.int64, types.float32), generate


# Lane by lane.


def _converter(dtype: Any) -> Callable[[Lanes], Lanes]:
    def converted(typing_context: Any, lanes: Any) -> Any:
        return LanesType(dtype, lanes.count)(lanes), lambda *call: _operands(*call)[0]

    return intrinsic(converted)


as_int8, as_int64, as_float32 = map(_converter, (types.int8, types.int64, types.float32))


@intrinsic
def where(typing_context: Any, flags: Any, if_set: Any, otherwise: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(args[0], *_operands(context, builder, signature, args, skipped=1))

    return common_type(flags, if_set, otherwise)(flags, if_set, otherwise), generate  # type: ignore[misc]


def _extreme(comparison: str) -> Callable[[Lanes, Lanes], Lanes]:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first, second = _operands(context, builder, signature, args)
        return builder.select(compared(builder, comparison, first, second), first, second)

    def extreme(typing_context: Any, first: Any, second: Any) -> Any:
        return common_type(first, second)(first, second), generate  # type: ignore[misc]

    return intrinsic(extreme)


least, most = _extreme("<"), _extreme(">")


# Across the lanes.


@intrinsic
def bits_of(typing_context: Any, flags: Any) -> Any:
    """An integer with a bit for each lane whose flag is set."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(flags.count)), _INT64)

    return (types.int64(flags), generate) if flags.dtype == types.boolean else None


@intrinsic
def flags_of(typing_context: Any, bits: Any) -> Any:
    """A lane for each of an integer's 64 bits."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(signature.return_type))

    return LanesType(types.boolean, 64)(types.int64), generate


def _reduction(name: str) -> Callable[[Lanes], int]:
    def reduced(typing_context: Any, lanes: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            kind = ir.FunctionType(args[0].type.element, [args[0].type])
            full_name = f"llvm.vector.reduce.{name}.v{lanes.count}{kind.return_type}"
            result = builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), args)
            return context.cast(builder, result, lanes.dtype, types.int64)

        return types.int64(lanes), generate

    return intrinsic(reduced)


union_of, sum_of = _reduction("or"), _reduction("add")  # in the lanes' own type


def rearranger(order: Sequence[int]) -> Callable[[Lanes], Lanes]:
    """A function that gives the lanes with these numbers. A number below zero gives a lane of 0."""

    def rearranged(typing_context: Any, lanes: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return shuffled(builder, args[0], [lane if lane >= 0 else lanes.count for lane in order], args[0].type(0))

        return LanesType(lanes.dtype, len(order))(lanes), generate

    return intrinsic(rearranged)


@intrinsic
def interleaved(typing_context: Any, columns: Any) -> Any:
    """A table, row after row, from a tuple of its columns."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts, rows = cgutils.unpack_tuple(builder, args[0]), columns.dtype.count
        while len(parts) > 1:  # a shuffle takes two parts of one length
            pairs = zip(parts[::2], [*parts[1::2], None], strict=False)
            parts = [shuffled(builder, left, range(2 * left.type.count), right) for left, right in pairs]
        order = [column * rows + row for row in range(rows) for column in range(columns.count)]
        return shuffled(builder, parts[0], order)

    return LanesType(columns.dtype.dtype, columns.count * columns.dtype.count)(columns), generate


@intrinsic
def multiply_add(typing_context: Any, lanes: Any, scale: Any, added: Any) -> Any:
    """`lanes * scale + added`, for floats. It rounds once on every CPU, so that results are the same everywhere."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(args[0].type, [args[0].type] * 3)
        fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fma.v{lanes.count}f32")
        return builder.call(fused, _operands(context, builder, signature, args))

    return lanes(lanes, scale, added), generate
