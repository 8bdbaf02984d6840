# RUN: env BACKEND=interp %python %s
# RUN: %if llvm %{ env BACKEND=cpu %python %s %}
"""The values of operators and casts, above all where vyre's reference fails or is wrong."""

import math
import operator
import struct
import unittest

from harness import RunTest, kernel, pack, words
from vir0.datatypes import BF16, BOOL, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64, VEC2U32, VEC4U32
from vir0.expressions import Expr, Var, binary, cast, extension, fma, invocation_id, literal_i32, select, unary
from vir0.primitives import u8
from vir0.program import output
from vir0.statements import assign, if_, let

INT_MIN, INT_MAX, ALL = -(2**31), 2**31 - 1, 2**32 - 1
NAN, ODD_NAN, SUBNORMAL = words(0x7FC00000), words(0xFF800123), words(0x80000001)


class Values(RunTest):
    def binary(self, op, element, left, right):
        return binary(op, self.load(element, left), self.load(element, right))

    def test_division_never_traps(self):
        self.stores(
            (I32, self.binary("Div", I32, -7, 0), -1),
            (I32, self.binary("Mod", I32, -7, 0), 0),
            (I32, self.binary("Div", I32, INT_MIN, -1), INT_MIN),
            (I32, self.binary("Mod", I32, INT_MIN, -1), 0),
            (I32, self.binary("Div", I32, -7, 2), -3),
            (I32, self.binary("Mod", I32, -7, 2), -1),
            (U32, self.binary("Div", U32, 7, 0), ALL),
            (U32, self.load(U32, 7) % 0, 0),
        )

    def test_64_bit_integers(self):
        self.stores(
            (U32, self.binary("Lt", I64, -1, 1), 1),
            (U32, self.binary("Ge", I64, -1, 1), 0),
            (U32, self.binary("Gt", I64, -1, 1), 0),
            (U32, self.binary("Le", I64, -1, 1), 1),
            (U32, self.binary("Gt", U64, 2**63, 1), 1),
            (I64, self.binary("WrappingAdd", I64, 2**63 - 1, 1), -(2**63)),
            (U32, self.binary("WrappingSub", U64, 2**40, 1), ALL),
            (U64, self.binary("MulHigh", U64, 2**64 - 1, 2**63), 2**63 - 1),
            (I64, self.binary("MulHigh", I64, -1, 4), 3),
            (U64, unary("Clz", self.load(U64, 1)), 63),
            (U32, cast(U32, self.load(I64, 2**40 + 5)), 5),
            (I32, cast(I32, self.load(I64, -2)), -2),
            (U32, cast(BOOL, self.load(I64, 0)), 0),
            (U32, cast(BOOL, self.load(I64, 2**32)), 1),
            (U64, cast(U64, self.load(I32, -1)), 2**64 - 1),
            (I64, cast(I64, self.load(U32, ALL)), ALL),
            (U64, extension("vyre.literal.u64", pack(U64, 2**63 + 9)), 2**63 + 9),
            (U32, extension("vyre.literal.i64", pack(I64, -2)) < self.load(I64, 0), 1),
        )

    def test_narrow_integers_compute_in_32_bits(self):
        self.stores(
            (I32, cast(I32, self.load(I8, -3)), -3),
            (U32, cast(U32, self.load(I16, -1)), ALL),
            (U64, cast(U64, self.load(I8, -1)), 2**64 - 1),
            (U32, self.binary("Add", U8, 200, 100), 300),
            (U8, cast(U8, self.binary("Add", U8, 200, 100)), 44),
            (I32, self.binary("WrappingAdd", I8, 127, 1), 128),
            (U32, self.binary("WrappingSub", U16, 0, 1), ALL),
            (U32, self.binary("AbsDiff", I16, -32768, 32767), 65535),
            (U32, self.binary("AbsDiff", I8, -1, 1) > literal_i32(-1), 0),
            (U32, self.binary("MulHigh", U16, 65535, 65535), 0),
            (U32, self.binary("MulHigh", I16, -1, 4), 3),
            (U32, self.binary("AbsDiff", U8, 1, 255), 254),
            (I32, self.binary("WrappingSub", I16, -32768, 1), -32769),
            (I32, cast(I8, self.load(U32, 0x180)), -128),
        )

    def test_types_follow_values(self):
        signed = self.binary("BitOr", I32, -8, 0)
        x = Var("x")
        self.stores(
            (I32, signed >> 1, -4),
            (U32, signed < 0, 1),
            (U32, self.load(U32, 0) < signed, 1),
            (U32, self.load(U32, ALL) / signed, 1),
            (F32, cast(F32, signed), -8.0),
            (I32, binary("SaturatingMul", signed, self.load(I32, 2**28 + 1)), INT_MIN),
            (I32, binary("SaturatingMul", signed, self.load(I32, -(2**28))), INT_MAX),
            (I32, binary("SaturatingMul", signed, self.load(I32, 3)), -24),
            (U32, self.binary("SaturatingMul", U32, 65536, 65536), ALL),
            (U32, unary("Unpack8High", signed), 255),
            (U32, unary("Unpack4High", self.load(U32, 0x1234)), 3),
            (U32, x >> 28, 15),
            before=[let(x, 0), assign(x, signed)],
        )

    def test_an_unpacked_word_is_stored_to_floats_as_bits(self):
        word = unary("Unpack8Low", self.load(U32, 0x1F3))
        self.stores((F32, word, 0.0), (F16, word, 0.0), (BF16, word, 0), (F64, word, pack(U64, 0xF3)))

    def test_a_type_error_that_vyre_does_not_check_traps_where_it_is_reached(self):
        i, out = invocation_id(), output("out", U32, 2)
        faults = {
            "AbsDiff does not take f32": binary("AbsDiff", 1.0, 2.0),
            "Lt does not take bool": binary("Lt", True, False),
            "Sqrt does not take u32": unary("Sqrt", unary("Unpack4Low", i)),
        }
        for fault, value in faults.items():
            program = kernel([out], out.store(i, 7), if_(i > 1, out.store(0, value)))
            self.assertEqual(self.results(program)["out"], words(7, 7))
            self.fails("trap.*" + fault, program, grid=3)

    def test_a_bool_element_is_its_word(self):
        self.stores(
            (U32, cast(U32, self.load(BOOL, 6)), 6),
            (U64, cast(U64, self.load(BOOL, ALL)), ALL),
            (BOOL, self.load(BOOL, 6), 6),
            (BOOL, cast(BOOL, self.load(BOOL, 6)), 1),
            (U32, self.load(BOOL, 6).equals(True), 1),
            (U32, select(True, self.load(BOOL, 6), False), 1),
            (U32, binary("And", self.load(BOOL, 6), True), 1),
            (U32, self.binary("And", U32, 1, 2), 1),
            (U32, unary("LogicalNot", self.load(U32, 256)), 0),
        )

    def test_vectors(self):
        self.stores(
            (U32, cast(BOOL, self.load(VEC4U32, (0, 0, 0, 0))), 0),
            (U32, cast(BOOL, self.load(VEC4U32, (0, 0, 0, 8))), 1),
            (U32, cast(BOOL, self.load(VEC2U32, (0, 0))), 0),
            (U32, cast(BOOL, self.load(VEC2U32, (0, 1))), 1),
            (U32, cast(U32, self.load(VEC2U32, (5, 6))), 5),
            (I32, cast(I32, self.load(VEC4U32, (ALL, 2, 3, 4))), -1),
            (U64, cast(U64, self.load(VEC4U32, (1, 2, 3, 4))), 2**33 + 1),
            (VEC2U32, cast(VEC2U32, self.load(VEC4U32, (1, 2, 3, 4))), (1, 2)),
            (VEC2U32, cast(VEC2U32, self.load(U64, 2**33 + 1)), (1, 2)),
            (VEC4U32, cast(VEC4U32, self.load(I32, -1)), (ALL, 0, 0, 0)),
            (VEC2U32, select(self.load(U32, 0), cast(VEC2U32, True), self.load(VEC2U32, (7, 8))), (7, 8)),
        )

    def test_f64_is_real_and_f32_still_flushes(self):
        near_one, tiny = 1 + 2**-40, 5e-324
        arithmetic = {"Add": operator.add, "Sub": operator.sub, "Mul": operator.mul, "Div": operator.truediv}
        arithmetic |= {"Min": min, "Max": max}
        comparisons = {"Eq": 0, "Ne": 1, "Lt": 0, "Le": 0, "Gt": 1, "Ge": 1}
        self.stores(
            *((F64, self.binary(op, F64, near_one, 1.0000001), f(near_one, 1.0000001)) for op, f in arithmetic.items()),
            *((U32, self.binary(op, F64, near_one, 1.0), truth) for op, truth in comparisons.items()),
            (F64, self.binary("Add", F64, tiny, tiny), 2 * tiny),
            (F64, extension("vyre.literal.f64", pack(F64, 0.1)), 0.1),
            (F32, self.load(F32, 2**-126) * 0.5 * 4.0, 0.0),
        )

    def test_f32_is_canonical(self):
        self.stores(
            (F32, self.load(F32, ODD_NAN), NAN),
            (F32, self.load(F32, SUBNORMAL), -0.0),
            (F32, Expr(u8(15) + ODD_NAN), NAN),
            (F32, Expr(u8(15) + SUBNORMAL), -0.0),
            (F32, unary("Negate", self.binary("Div", F32, 0.0, 0.0)), NAN),
            (F32, self.load(F32, SUBNORMAL) * 2.0**100, -0.0),
            (F32, self.load(F32, 2**-126) * 0.5 * 4.0, 0.0),
            (U32, cast(BOOL, self.load(F32, SUBNORMAL)), 0),
            (U32, cast(BOOL, self.load(F32, ODD_NAN)), 1),
        )

    def test_f32_operators(self):
        a = 1 + 2**-12
        signs = {-3.0: -1.0, 2**-126: 1.0, -0.0: 0.0, SUBNORMAL: 0.0, ODD_NAN: NAN}
        self.stores(
            (F32, self.binary("Min", F32, NAN, 2.0), 2.0),
            (F32, self.binary("Max", F32, -2.0, ODD_NAN), -2.0),
            (U32, self.binary("Ne", F32, NAN, NAN), 1),
            (U32, self.binary("Ge", F32, NAN, NAN), 0),
            (F32, unary("Round", self.load(F32, -2.5)), -3.0),
            (F32, unary("Round", self.load(F32, 0.5 - 2**-25)), 0.0),
            (F32, self.binary("Mul", F32, a, a) - 1.0, 2**-11),
            (F32, fma(self.load(F32, a), a, -1.0), 2**-11 + 2**-24),
            (F32, unary("InverseSqrt", self.load(F32, 16.0)), 0.25),
            *((F32, unary("Sign", self.load(F32, value)), sign) for value, sign in signs.items()),
            (U32, unary("IsInf", self.load(F32, -math.inf)), 1),
            (U32, unary("IsFinite", self.load(F32, NAN)), 0),
            (U32, unary("IsNan", self.load(F32, ODD_NAN)), 1),
            (I32, cast(I32, self.load(F32, -1e30)), INT_MIN),
            (U32, cast(U32, self.load(F32, NAN)), 0),
        )

    def test_halves_compute_in_f32(self):
        self.stores(
            (F32, self.binary("Add", F16, 2048.0, 1.0), 2049.0),
            (F32, cast(F16, self.binary("Add", F16, 2048.0, 1.0)), 2048.0),
            (F16, self.binary("Add", F16, 2048.0, 3.0), 2052.0),
            (F16, self.load(F32, 65520.0), math.inf),
            (F16, self.load(F32, 2**-24), 2**-24),
            (F16, self.load(F32, ODD_NAN), struct.pack("<H", 0x7E00)),
            (BF16, self.load(F32, ODD_NAN), 0x7FC0),
            (BF16, self.load(BF16, 0x8001), 0x8000),
            (BF16, self.load(F32, words(0x007FFFFF)), 0),
            (BF16, self.load(F32, words(0x3F818000)), 0x3F82),
        )


unittest.main()
