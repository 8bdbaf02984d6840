"""Expressions. Where one is expected, an int is a u32 literal, a float an f32 one, and a bool a bool."""

from __future__ import annotations

import struct
from collections.abc import Callable
from dataclasses import dataclass

from .datatypes import Type
from .primitives import EXTENSION, counted, sized, string, u8, u32

# Operators by name, in the order of their tags, which count from 1.
BINARY = """Add Sub Mul Div Mod BitAnd BitOr BitXor Shl Shr Eq Ne Lt Gt Le Ge And Or AbsDiff Min Max SaturatingAdd
    SaturatingSub SaturatingMul Shuffle Ballot WaveReduce WaveBroadcast RotateLeft RotateRight WrappingAdd WrappingSub
    MulHigh"""
UNARY = """Negate BitNot LogicalNot Popcount Clz Ctz ReverseBits Cos Sin Abs Sqrt Floor Ceil Round Trunc Sign IsNan
    IsInf IsFinite Exp Log Log2 Exp2 Tan Acos Asin Atan Tanh Sinh Cosh InverseSqrt Unpack4Low Unpack4High Unpack8Low
    Unpack8High Reciprocal"""
ATOMIC = "Add Or And Xor Min Max Exchange CompareExchange CompareExchangeWeak FetchNand LruUpdate"
REDUCTION = "Add Mul Min Max And Or Xor"


def operator(family: str, op: str | int) -> bytes:
    """`op` is a name in the family, or the id of an extension."""
    return u8(family.split().index(op) + 1) if isinstance(op, str) else u8(EXTENSION) + u32(op)


def _infix(op: str) -> Callable[[Expr, Operand], Expr]:
    return lambda left, right: binary(op, left, right)


@dataclass(frozen=True)
class Expr:
    data: bytes

    __add__, __sub__, __mul__ = _infix("Add"), _infix("Sub"), _infix("Mul")
    __truediv__, __mod__ = _infix("Div"), _infix("Mod")
    __and__, __or__, __xor__ = _infix("BitAnd"), _infix("BitOr"), _infix("BitXor")
    __lshift__, __rshift__ = _infix("Shl"), _infix("Shr")
    __lt__, __gt__, __le__, __ge__ = _infix("Lt"), _infix("Gt"), _infix("Le"), _infix("Ge")
    equals = _infix("Eq")


Operand = Expr | bool | int | float


def encode(*operands: Operand) -> bytes:
    return b"".join((operand if isinstance(operand, Expr) else literal(operand)).data for operand in operands)


def literal(value: float) -> Expr:
    if isinstance(value, bool):
        return Expr(u8(2, value))
    return Expr(u8(0) + u32(value) if isinstance(value, int) else u8(15) + struct.pack("<f", value))


def literal_i32(value: int) -> Expr:
    return Expr(u8(1) + u32(value))


def extension(kind: str, payload: bytes) -> Expr:
    return Expr(u8(EXTENSION) + string(kind) + sized(payload))


class Var(Expr):
    def __init__(self, name: str) -> None:
        super().__init__(u8(3) + string(name))
        self.name = name


def invocation_id(axis: int = 0) -> Expr:
    return Expr(u8(6, axis))


def workgroup_id(axis: int = 0) -> Expr:
    return Expr(u8(7, axis))


def local_id(axis: int = 0) -> Expr:
    return Expr(u8(8, axis))


def binary(op: str | int, left: Operand, right: Operand) -> Expr:
    return Expr(u8(9) + operator(BINARY, op) + encode(left, right))


def unary(op: str | int, operand: Operand) -> Expr:
    return Expr(u8(10) + operator(UNARY, op) + encode(operand))


def call(op_id: str, *arguments: Operand) -> Expr:
    return Expr(u8(11) + string(op_id) + counted([encode(argument) for argument in arguments]))


def select(condition: Operand, if_true: Operand, if_false: Operand) -> Expr:
    return Expr(u8(12) + encode(condition, if_true, if_false))


def cast(target: Type, operand: Operand) -> Expr:
    return Expr(u8(13) + bytes(target) + encode(operand))


def fma(a: Operand, b: Operand, c: Operand) -> Expr:
    return Expr(u8(16) + encode(a, b, c))


def subgroup_reduce(op: str, operand: Operand) -> Expr:
    return Expr(u8(17) + operator(REDUCTION, op) + encode(operand))


def subgroup_shuffle(operand: Operand, lane: Operand) -> Expr:
    return Expr(u8(18) + encode(operand, lane))


def subgroup_ballot(operand: Operand) -> Expr:
    return Expr(u8(19) + encode(operand))


SUBGROUP_LOCAL_ID, SUBGROUP_SIZE = Expr(u8(20)), Expr(u8(21))
