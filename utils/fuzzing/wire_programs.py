"""Random VIR0 programs in vyre's own terms: mutable variables, nested expressions and its operators.

They pass its validator, are free of races, and keep clear of the places where its reference interpreter fails or where
vir has chosen otherwise (docs/wire.md). Nothing here goes through vir's wire writer.
"""

import random
import struct
from dataclasses import dataclass, replace
from itertools import count

from vir0 import expressions as e
from vir0 import statements as s
from vir0.datatypes import BF16, BOOL, F16, F32, I8, I16, I32, U8, U16, U32, U64, Type
from vir0.expressions import Expr, Var
from vir0.program import Access, Buffer, Program, output, shared
from vir0.statements import Stmt

WORKGROUPS = [(1, 1, 1), (3, 1, 1), (8, 1, 1), (32, 1, 1), (33, 1, 1), (64, 1, 1), (5, 3, 1), (4, 4, 2)]
WORDS = [0, 1, 2, 3, 7, 31, 32, 33, 255, 256, 65535, 2**31 - 1, 2**31, 2**32 - 2, 2**32 - 1]
FLOATS = [0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 2.5, 1e-40, -1e-40, 65520.0, 2.0**31, 2.0**32, 3e38]
FLOATS += [float("inf"), float("-inf"), float("nan")]
BINARY = {
    U32: """Add Sub Mul WrappingAdd WrappingSub SaturatingAdd SaturatingSub SaturatingMul MulHigh AbsDiff Min Max BitAnd
        BitOr BitXor Shl Shr RotateLeft RotateRight""",
    I32: "Add Sub Mul Min Max",
    F32: "Add Add Sub Mul Mul",
    BOOL: "And Or Eq Ne",
}
UNARY = {
    U32: "Negate BitNot Popcount ReverseBits Clz Ctz",
    I32: "BitNot Popcount ReverseBits Clz Ctz",
    F32: "Negate Abs Floor Ceil Trunc Round Sqrt Sign Reciprocal InverseSqrt",
    BOOL: "LogicalNot",
}
NUMBERS = [U32, U32, I32, F32]
CELLS = 2  # Of each lane, in a buffer that is written.
DEEPEST = 4


@dataclass(frozen=True)
class Scope:
    variables: tuple[tuple[Var, Type], ...] = ()
    counters: tuple[Var, ...] = ()
    depth: int = 0
    is_uniform: bool = True  # As the validator sees it.


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.names = count()
        self.workgroup = self.random.choice(WORKGROUPS)
        self.group_lanes = self.workgroup[0] * self.workgroup[1] * self.workgroup[2]
        self.grid = (self.random.randint(1, 2 if self.group_lanes > 8 else 5), 1, 1)
        self.lanes = self.group_lanes * self.grid[0]
        self.has_subgroups = self.one_in(4)
        self.has_returns = not self.has_subgroups and self.one_in(3)
        self.combine = self.one_of("Add Or And Xor Min Max LruUpdate")

        loaded = [U32, I32, F32, self.random.choice([U8, U16, F16, BF16])]
        self.inputs = [Buffer(f"in{i}", t, self.random.randint(1, 2 * self.lanes)) for i, t in enumerate(loaded)]
        stored = [U32, I32, F32, self.random.choice([U8, I8, U16, I16, F16, BF16, U64])]
        self.results = [output(f"out{i}", t, self.lanes * CELLS - self.one_in(4)) for i, t in enumerate(stored)]
        self.digest = output("digest", U32, self.lanes)
        self.sums = Buffer("sums", U32, 7, Access.READ_WRITE)
        self.own = Buffer("own", U32, self.lanes, Access.READ_WRITE)
        self.tile = shared("tile", U32, self.group_lanes)
        self.buffers = [*self.inputs, *self.results, self.digest, self.sums, self.own, self.tile]
        self.readable = list(self.inputs)
        self.local, self.lane = Var("local"), Var("lane")

    def one_in(self, n: int) -> bool:
        return self.random.randrange(n) == 0

    def one_of(self, names: str) -> str:
        return self.random.choice(names.split())

    def fresh(self) -> Var:
        return Var(f"v{next(self.names)}")

    def word(self) -> int:
        return self.random.choice([self.random.choice(WORDS), self.random.randrange(20), self.random.getrandbits(32)])

    def real(self) -> float:
        return self.random.choice(FLOATS) if self.one_in(5) else self.random.uniform(-100, 100)

    def data(self, buffer: Buffer) -> bytes:
        if buffer.element == F32:
            return b"".join(struct.pack("<f", self.real()) for _ in range(buffer.count))
        size = {U8: 1, U16: 2, F16: 2, BF16: 2}.get(buffer.element, 4)
        return b"".join((self.word() % 256**size).to_bytes(size, "little") for _ in range(buffer.count))

    def literal(self, t: Type) -> Expr:
        if t == I32:
            return e.literal_i32(self.word())
        return e.literal({U32: self.word(), F32: self.real(), BOOL: self.one_in(2)}[t])

    def index(self, scope: Scope) -> Expr:
        counter = self.random.choice([self.lane, self.local, *scope.counters])
        if self.one_in(4):
            return self.expression(U32, scope, 1) % self.random.randint(1, 2 * self.lanes)
        return counter if self.one_in(2) else counter * self.random.randint(1, 3) + self.random.randrange(5) - 1

    def load(self, t: Type, scope: Scope) -> Expr:
        buffer = self.random.choice(self.readable)
        value, held = buffer[self.index(scope)], buffer.element
        if held not in NUMBERS:
            held = F32 if held in (F16, BF16) else U32
            value = e.cast(held, value)
        return value if held == t else e.cast(t, value)

    def leaf(self, t: Type, scope: Scope) -> Expr:
        variables = [variable for variable, held in scope.variables if held == t]
        if variables and not self.one_in(3):
            return self.random.choice(variables[-4:])
        if t == U32 and self.one_in(3):
            ids = [e.invocation_id, e.local_id, e.workgroup_id]
            facts = [e.SUBGROUP_LOCAL_ID, e.SUBGROUP_SIZE, self.random.choice(self.inputs).length(), *scope.counters]
            return self.random.choice([*facts, *(make(self.random.randrange(3)) for make in ids)])
        return self.literal(t) if self.one_in(3) else self.load(t, scope)

    def special(self, t: Type, a: Expr, b: Expr) -> Expr:
        """Operators whose static type is not their value's, or that need a care of their own."""
        if t == U32:
            if self.one_in(3):
                return e.unary(self.one_of("Unpack4Low Unpack4High Unpack8Low Unpack8High"), a) | b
            if self.one_in(3):
                return e.cast(U32, e.cast(self.random.choice([U8, U16]), a))
            return e.binary(self.one_of("Div Mod"), a, b ^ self.local)
        if t == I32:
            if self.one_in(3):
                return e.cast(I32, e.cast(self.random.choice([I8, I16]), a))
            if self.one_in(2):
                return e.cast(I32, e.binary(self.one_of("BitAnd BitOr BitXor WrappingAdd WrappingSub"), a, b))
            return e.cast(I32, e.binary(self.one_of("Div Mod"), a, e.binary("Max", b, e.literal_i32(1))))
        if self.one_in(3):
            return e.cast(F32, e.cast(self.random.choice([F16, BF16]), a))
        if self.one_in(3):  # They may give either zero.
            return e.binary(self.one_of("Min Max"), a, b) + 0.0
        return e.fma(a, b, self.literal(F32)) if self.one_in(2) else a / e.unary("Negate", b)

    def truth(self, scope: Scope, depth: int) -> Expr:
        t = self.random.choice(NUMBERS)
        if t == F32 and self.one_in(3):
            return e.unary(self.one_of("IsNan IsInf IsFinite"), self.expression(t, scope, depth))
        if self.one_in(3):
            return self.index(scope) < self.random.randrange(self.lanes + 1)
        a, b = self.expression(t, scope, depth), self.expression(t, scope, depth)
        return e.binary(self.one_of("Eq Ne Lt Gt Le Ge"), a, b)

    def expression(self, t: Type, scope: Scope, depth: int = 3) -> Expr:
        if depth == 0 or self.one_in(5):
            return self.leaf(t, scope)
        if t == BOOL and not self.one_in(3):
            return self.truth(scope, depth - 1)
        if self.one_in(8):
            return e.cast(t, self.expression(self.random.choice([*NUMBERS, BOOL]), scope, depth - 1))
        a = self.expression(t, scope, depth - 1)
        if self.one_in(5):
            return e.unary(self.one_of(UNARY[t]), a)
        b = self.expression(t, scope, depth - 1)
        if self.one_in(6):
            return e.select(self.expression(self.random.choice([BOOL, BOOL, U32]), scope, depth - 1), a, b)
        return self.special(t, a, b) if t != BOOL and self.one_in(3) else e.binary(self.one_of(BINARY[t]), a, b)

    def store(self, scope: Scope) -> Stmt:
        buffer = self.random.choice([each for each in self.results if each not in self.readable])
        computed = F32 if buffer.element in (F32, F16, BF16) else self.random.choice([U32, I32])
        cell = self.expression(U32, scope, 1) % CELLS
        return buffer.store(self.lane * CELLS + cell, e.cast(buffer.element, self.expression(computed, scope)))

    def own_atomic(self, scope: Scope) -> Expr:
        op = self.one_of("Add Or And Xor Min Max Exchange CompareExchange")
        expected = self.expression(U32, scope, 1) % 3 if op == "CompareExchange" else None
        return self.own.atomic(op, self.lane, self.expression(U32, scope, 1), expected)

    def subgroup_expression(self, t: Type, operand: Var) -> Expr:
        if t == U32 and self.one_in(3):
            return e.subgroup_ballot(operand > self.word())
        if self.one_in(2):
            return e.subgroup_shuffle(operand, (self.local + self.random.randrange(32)) % self.random.randint(30, 34))
        return e.subgroup_reduce(self.one_of("Add Mul Min Max And Or Xor" if t == U32 else "Add Mul"), operand)

    def exchange(self, scope: Scope, result: Var) -> tuple[list[Stmt], Type]:
        """Statements in which lanes meet. The barrier in front brings those of the reference into step."""
        if self.has_subgroups and self.one_in(2):
            t, operand = self.random.choice([U32, F32]), self.fresh()
            given = s.let(operand, self.expression(t, scope, 2))
            return [given, s.barrier(), s.let(result, self.subgroup_expression(t, operand))], t
        write = self.tile.store(self.local, self.expression(U32, scope, 2))
        return [write, s.barrier(), s.let(result, self.tile[self.index(scope)]), s.barrier()], U32

    def control(self, scope: Scope) -> Stmt:
        inner = replace(scope, depth=scope.depth + 1)
        divergent = replace(inner, is_uniform=False)
        if self.one_in(2):
            condition = self.expression(self.random.choice([BOOL, BOOL, BOOL, U32]), scope, 2)
            then = self.body(divergent, 3) + [s.RETURN] * (self.has_returns and self.one_in(4))
            return s.if_(condition, *then, otherwise=self.body(divergent, 2) if self.one_in(2) else ())
        if self.one_in(5):
            return s.block(*self.body(inner, 3))
        turn, is_literal = self.fresh(), self.one_in(2)
        end = self.random.randrange(5) if is_literal else self.expression(U32, scope, 1) % 5
        inner = replace(inner if is_literal and not self.has_returns else divergent, counters=(*scope.counters, turn))
        return s.loop(turn, self.random.randrange(2), end, *self.body(inner, 3))

    def body(self, scope: Scope, most: int) -> list[Stmt]:
        """Ends by adding its own variables to the digest, so that a fault in them shows."""
        statements: list[Stmt] = []
        outer = len(scope.variables)
        for _ in range(self.random.randint(1 + most // 3, most)):
            choice, variable, t = self.random.randrange(12), self.fresh(), self.random.choice([*NUMBERS, BOOL])
            if choice < 3 and scope.depth < DEEPEST:
                statements.append(self.control(scope))
            elif choice < 5 and scope.variables:
                variable, t = self.random.choice(scope.variables)
                statements.append(s.assign(variable, self.expression(t, scope)))
            elif choice == 5:
                statements.append(self.store(scope))
            elif choice == 6 and self.one_in(2):
                value = self.expression(U32, scope, 1)
                statements.append(s.let(variable, self.sums.atomic(self.combine, self.index(scope) % 8, value)))
            else:
                if choice == 7 and scope.is_uniform:
                    made, t = self.exchange(scope, variable)
                else:
                    is_atomic = choice == 6 and t == U32
                    made = [s.let(variable, self.own_atomic(scope) if is_atomic else self.expression(t, scope))]
                statements += made
                scope = replace(scope, variables=(*scope.variables, (variable, t)))
        for variable, t in scope.variables[outer:]:
            bits = e.cast(U32, e.cast(I32, variable * 4096.0) if t == F32 else variable)
            statements.append(self.digest.store(self.lane, self.digest[self.lane] * 31 + bits))
        return statements

    def phase(self, most: int) -> Stmt:
        x, y, _ = self.workgroup
        local = s.let(self.local, e.local_id(0) + (e.local_id(1) + e.local_id(2) * y) * x)
        lane = s.let(self.lane, e.workgroup_id(0) * self.group_lanes + self.local)
        return s.block(local, lane, *self.body(Scope(), most))

    def program(self) -> Program:
        phases = [self.phase(9)]
        if self.one_in(6):
            self.readable.append(self.random.choice(self.results[:3]))
            phases += [s.GRID_SYNC, self.phase(4)]
        return Program(self.buffers, [s.region("random", *phases)], self.workgroup)
