"""`Lanes`: a few numbers that a kernel works on at once, in the CPU's vector registers.

Operators act on each lane, as in NumPy, and comparisons give lanes of flags. A number stands for itself in every lane,
and takes the lanes' type. Of two types of lane, the wider is taken. `lanes.py` has the functions.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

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
