# RUN: env BACKEND=interp %python %s
# RUN: %if llvm %{ env BACKEND=cpu %python %s %}
"""Quantized buffers, and casts of the types that hold their codes."""

import itertools
import math
import random
import unittest

from harness import ReaderTest, RunTest, kernel, pack
from vir0.datatypes import F8E4M3, F8E5M2, F16, F32, FP4, I4, I8, I16, I32, NF4, U8, U16, U32, Sharing, quantized
from vir0.expressions import Var, cast, invocation_id, literal_i32, select
from vir0.primitives import u8
from vir0.program import Buffer, output
from vir0.statements import GRID_SYNC, assign, if_, let, loop

i, x, k = invocation_id(), Var("x"), Var("k")
ABSENT, TENSOR = (Sharing.ABSENT, 0), (Sharing.PER_TENSOR, 0)
ROWS, COLUMNS = (Sharing.PER_CHANNEL, 0), (Sharing.PER_CHANNEL, 1)


def group(size):
    return Sharing.PER_GROUP, size


def nibbles(codes):
    return bytes(sum(code % 16 << 4 * at for at, code in enumerate(codes[n : n + 2])) for n in range(0, len(codes), 2))


def reading(element, count=0, scales=0, zero_points=0, results=1):
    """A program that casts each code of `w` to F32."""
    w, y = Buffer("w", element, count), output("y", F32, results)
    companions = [Buffer("w_scale", F32, scales), Buffer("w_zero_point", I32, zero_points)]
    return kernel([w, y, *companions], y.store(i, cast(F32, w[i])), workgroup=(16, 1, 1))


class Meaning(RunTest):
    def test_every_form_both_ways(self):
        rows, columns = 3, 4
        codes = [-8, 7, 0, 1, -1, 5, -3, 2, 6, -7, 3, -4]
        slots = {
            TENSOR: lambda n: 0,
            ROWS: lambda n: n // columns,
            COLUMNS: lambda n: n % columns,
            group(5): lambda n: n // 5,
        }
        buffers, body, inputs, expected = [], [], {}, {}
        for form, (scale, zero_point) in enumerate(itertools.product(slots, [*slots, ABSENT])):
            element = quantized(I4, scale, zero_point)
            scales = [0.25 * (n + 1) for n in range(slots[scale](rows * columns - 1) + 1)]
            slot = slots.get(zero_point)
            zeros = [2 * n - 3 for n in range(slot(rows * columns - 1) + 1)] if slot else []
            w, y, v = Buffer(f"w{form}", element), output(f"y{form}", F32, 13), output(f"v{form}", element, 12)
            buffers += [w, y, v]
            body += [y.store(i, cast(F32, w[i])), v.store(i, cast(F32, w[i]))]
            inputs[w.name] = expected[v.name] = nibbles(codes)
            for name in (w.name, v.name):
                buffers += [Buffer(f"{name}_scale", F32)] + [Buffer(f"{name}_zero_point", I8)] * bool(slot)
                inputs[f"{name}_scale"] = pack(F32, *scales)
                inputs |= {f"{name}_zero_point": pack(I8, *zeros)} if slot else {}
            values = [
                (code - (zeros[slot(n)] if slot else 0)) * scales[slots[scale](n)] for n, code in enumerate(codes)
            ]
            expected[y.name] = pack(F32, *values, 0)
        results = self.results(kernel(buffers, *body, workgroup=(4, 1, 1)), **inputs)
        for name, data in expected.items():
            self.assertEqual(results[name], data, name)

    def test_the_last_group_has_a_scale_of_its_own(self):
        seeded = random.Random(1)
        cases = [(count, 32) for count in (1, 31, 33, 4304)] + [(4304, size) for size in (16, 64, 128, 256)] + [(3, 3)]
        for (count, size), is_declared in zip(cases, itertools.cycle([True, False, False])):
            with self.subTest(count=count, size=size):
                codes = [seeded.randrange(-8, 8) for _ in range(count)]
                scales = [1 + n / 8 for n in range(math.ceil(count / size))]
                program = reading(quantized(I4, group(size), ABSENT), count * is_declared, results=count)
                inputs = {"w": nibbles(codes), "w_scale": pack(F32, *scales), "w_zero_point": b""}
                values = [code * scales[n // size] for n, code in enumerate(codes)]
                self.assertEqual(self.results(program, **inputs)["y"], pack(F32, *values))
                inputs["w_scale"] = pack(F32, *scales[:-1])
                self.fails(f"'w_scale' has {len(scales) - 1} elements?, but .* need", program, None, **inputs)

    def stored(self, storage, values, scales, zero_point=None):
        element = quantized(storage, group(len(values) // len(scales)), ABSENT if zero_point is None else TENSOR)
        a, q = Buffer("a", F32), output("q", element, len(values))
        program = kernel([a, q, Buffer("q_scale", F32), Buffer("q_zero_point", F32)], q.store(i, a[i]))
        inputs = {"a": pack(F32, *values), "q_scale": pack(F32, *scales), "q_zero_point": pack(F32, zero_point or 0)}
        return self.results(program, **inputs)["q"]

    def test_a_store_rounds_to_even_and_saturates(self):
        values = [1, 3, 5, -1, -3, 1.1, 1e6, -1e6, math.inf, math.nan]
        self.assertEqual(self.stored(I8, values, [2]), pack(I8, 0, 2, 2, 0, -2, 1, 127, -128, 127, 0))
        self.assertEqual(self.stored(U8, values, [2], 1), pack(U8, 1, 3, 3, 1, 0, 2, 255, 0, 255, 0))
        self.assertEqual(self.stored(I16, values[5:8], [2]), pack(I16, 1, 32767, -32768))
        self.assertEqual(self.stored(U16, values[5:8], [2], 0.75), pack(U16, 1, 65535, 0))
        self.assertEqual(self.stored(I4, values[:8], [2]), nibbles([0, 2, 2, 0, -2, 1, 7, -8]))
        values = [2, 2.125, -0.0, 1e6, -math.inf, -math.nan]
        self.assertEqual(self.stored(F8E4M3, values, [2]), u8(0x38, 0x38, 0x80, 0x7E, 0xFE, 0x7F))
        self.assertEqual(self.stored(F8E5M2, values, [2]), u8(0x3C, 0x3C, 0x80, 0x7B, 0xFB, 0x7E))
        self.assertEqual(self.stored(FP4, [5, 7, 1e6, -1e6], [2]), nibbles([4, 6, 7, 15]))
        self.assertEqual(self.stored(NF4, [0, 1, 1e6, -1e6], [2]), nibbles([7, 12, 15, 0]))

    def test_a_block_of_zeros_has_a_zero_scale(self):
        self.assertEqual(self.stored(I8, [0, 5, 2, 4], [0, 2], 3), pack(I8, 3, 3, 4, 5))
        self.assertEqual(self.stored(F8E4M3, [0, 5, 2, 4], [0, 2]), u8(0, 0, 0x38, 0x40))
        self.assertEqual(self.stored(NF4, [0, 0], [0]), nibbles([7, 7]))

    def test_a_code_keeps_its_meaning_until_it_is_computed_with(self):
        w, v = Buffer("w", quantized(I8, group(1), ABSENT)), Buffer("v", quantized(FP4, TENSOR, ABSENT))
        y = output("y", F32, 7)
        floats = [x, select(w[1], w[1], x), select(w[2], x, literal_i32(9)), cast(I32, x), x + literal_i32(1), v[1]]
        program = kernel(
            [w, v, y, Buffer("w_scale", F32), Buffer("v_scale", F16)],
            y.store(6, cast(F16, w[1])),
            GRID_SYNC,
            let(x, w[0]),
            *(y.store(at, cast(F32, value)) for at, value in enumerate(floats)),
        )
        inputs = {"w": pack(I8, 3, -5, 0), "w_scale": pack(F32, 2, 4, 8), "v": u8(0xD0), "v_scale": pack(F16, 0.5)}
        self.assertEqual(self.results(program, **inputs)["y"], pack(F32, 6, -20, 9, 3, 4, -1.5, -20))

    def test_casts_of_small_types(self):
        def through(element, value):
            return cast(F32, cast(element, self.load(F32, value)))

        self.stores(
            (F32, through(F8E4M3, 464), 448),
            (F32, through(F8E4M3, -465), math.nan),
            (F32, cast(F32, cast(F8E4M3, 465.0)), math.nan),
            (F32, through(F8E5M2, 61440), math.inf),
            (F32, through(FP4, 2.5), 2),
            (F32, through(NF4, -0.7), -0.6961928009986877),
            (F32, through(I4, -9.5), -8),
            (I32, cast(I32, cast(FP4, self.load(U32, 5))), 4),
            (F32, cast(F32, cast(FP4, cast(F8E5M2, self.load(F32, -7)))), -6),
        )

    def test_lengths_at_run_time(self):
        def fails(pattern, scale, zero_point, scales, zeros):
            inputs = {"w": bytes(12), "w_scale": bytes(4 * scales), "w_zero_point": bytes(4 * zeros)}
            self.fails(pattern, reading(quantized(I8, scale, zero_point)), None, **inputs)

        fails("'w_scale' has 0 elements, but 'w' needs 1", TENSOR, ABSENT, 0, 0)
        fails("'w_zero_point' has 2 elements, but the 12 codes of 'w' need 3, for groups of 5", TENSOR, group(5), 1, 2)
        fails("'w_scale' has 5 elements, but the 12 codes of 'w' do not divide", ROWS, ABSENT, 5, 0)
        fails("'w_scale' has 0 elements, but the 12 codes of 'w' do not divide", COLUMNS, ABSENT, 0, 0)
        fails("'w_zero_point' has 2 elements, but 'w' has 4 channels", COLUMNS, COLUMNS, 4, 2)


class Faults(ReaderTest):
    def test_declarations(self):
        w, y = Buffer("w", quantized(I8, group(32), TENSOR)), output("y", F32, 1)
        q = output("q", quantized(I8, TENSOR, ABSENT), 1)
        use, scale = y.store(0, cast(F32, w[0])), Buffer("w_scale", F32)
        self.refused(
            (kernel([w, y], use), "there is no buffer 'w_scale'"),
            (kernel([w, y, scale], use), "there is no buffer 'w_zero_point'"),
            (kernel([q], q.store(0, 1.0)), "there is no buffer 'q_scale'"),
            (kernel([w, y, Buffer("w_scale", U32)], use), "'w_scale' holds U32, which cannot be the scales of 'w'"),
            (reading(w.element, 4304, 134), "'w_scale' has 134 elements, but the 4304 codes of 'w' need 135"),
            (reading(quantized(I8, ROWS, ABSENT), 12, 5), "'w_scale' has 5 elements, but the 12 codes"),
            (reading(quantized(I8, (Sharing.PER_CHANNEL, 2), ABSENT)), "'w' has its scales along axis 2"),
            (reading(quantized(I8, TENSOR, (Sharing.PER_CHANNEL, 7))), "'w' has its zero points along axis 7"),
            (reading(quantized(I8, group(0), ABSENT)), "buffer 'w' has a per-group scale with group size 0"),
        )

    def test_a_code_that_a_branch_assigns(self):
        w, y = Buffer("w", quantized(I8, TENSOR, ABSENT)), output("y", F32, 1)
        buffers, use = [w, y, Buffer("w_scale", F32)], y.store(0, cast(F32, x))
        zero = let(x, literal_i32(0))
        self.refused(
            (kernel(buffers, zero, if_(i, assign(x, w[1])), use), "has lost its scale"),
            (kernel(buffers, let(x, w[0]), loop(k, 0, 2, use, assign(x, w[k]))), "has lost its scale"),
            (kernel(buffers, zero, loop(k, 0, 2, use, assign(x, w[k]))), "has lost its scale"),
        )

    def test_a_code_that_a_loop_assigns_after_it_is_passed_on(self):
        w, y, z = Buffer("w", quantized(I8, TENSOR, ABSENT)), output("y", F32, 1), Var("z")
        start = [w, y, Buffer("w_scale", F32)], let(x, literal_i32(0)), let(z, literal_i32(0))
        late, either = assign(x, w[k]), select(i, x, literal_i32(1))

        def use(value):
            return y.store(0, cast(F32, value))

        self.refused(
            (kernel(*start, loop(k, 0, 2, use(either), late)), "has lost its scale"),
            (kernel(*start, loop(k, 0, 2, use(select(i, w[0], x)), late)), "has lost its scale"),
            (kernel(*start, loop(k, 0, 2, if_(i, assign(z, x)), use(z), late)), "has lost its scale"),
            (kernel(*start, loop(k, 0, 2, assign(z, either), late), use(z)), "has lost its scale"),
            (kernel(*start, loop(k, 0, 3, use(z), assign(z, either), late)), "has lost its scale"),
        )

    def test_the_ir(self):
        self.printed((reading(quantized(I8, group(32), ABSENT)), " = dequantize "))


unittest.main()
