# RUN: env BACKEND=interp %python %s
# RUN: %if llvm %{ env BACKEND=cpu %python %s %}
"""Buffers of each layout, atomics, async transfers and collectives."""

import unittest
from dataclasses import replace

from harness import RunTest, kernel, pack, words
from vir0.datatypes import BYTES, F8E4M3, F32, FP4, I4, I8, I32, NF4, U8, U32, Sharing, array, handle, quantized
from vir0.expressions import Var, call, cast, invocation_id, literal_i32, select
from vir0.primitives import string, u8, u32
from vir0.program import Access, Buffer, Kind, output
from vir0.statements import GRID_SYNC, RETURN, assign, async_wait, if_, let, loop, statement

i, x, k = invocation_id(), Var("x"), Var("k")
ALL = 2**32 - 1
GROUPED = (Sharing.PER_GROUP, 2), (Sharing.ABSENT, 0)


class Elements(RunTest):
    def test_an_index_is_cast_to_u32(self):
        a, out = Buffer("a", U32, kind=Kind.SHARED), output("out", U32, 5)
        indices = [literal_i32(-1), literal_i32(2), 2.9, True, 3]
        program = kernel([a, out], *(out.store(at, a[index]) for at, index in enumerate(indices)), out.store(ALL, 9))
        self.assertEqual(self.results(program, a=words(10, 11, 12))["out"], words(0, 12, 12, 11, 0))

    def test_an_output_range_limits_only_what_is_returned(self):
        out = replace(output("out", U32, 3), output_range=(4, 8))
        self.assertEqual(self.results(kernel([out], out.store(2, 5), out.store(1, out[2])))["out"], words(5))

    def test_nibbles(self):
        """Each lane reads one half of a byte and writes the other, while its neighbour writes the rest."""
        data = bytes(range(256)) * 4
        elements = [I4, FP4, NF4, quantized(I4, *GROUPED), quantized(NF4, *GROUPED)]
        sources = [Buffer(f"a{n}", element) for n, element in enumerate(elements)]
        targets = [output(f"b{n}", element, 2 * len(data)) for n, element in enumerate(elements)]
        numbers, length = output("numbers", I32, 4), output("length", U32, 1)
        program = kernel(
            [*sources, *targets, numbers, length],
            *(target.store(i ^ 1, source[i]) for source, target in zip(sources, targets, strict=True)),
            numbers.store(i, cast(I32, sources[0][i + 2 * 0x78])),
            length.store(i, sources[0].length()),
            workgroup=(3, 1, 1),
        )
        results = self.results(program, **{source.name: data for source in sources})
        for target in targets:
            self.assertEqual(results[target.name], bytes(byte >> 4 | byte << 4 & 0xFF for byte in data))
        self.assertEqual(results["numbers"], pack(I32, -8, 7, -7, 7))
        self.assertEqual(results["length"], words(2 * len(data)))

    def test_byte_sized_elements_leave_their_neighbours(self):
        elements = [U8, F8E4M3, quantized(I8, *GROUPED)]
        buffers = [Buffer(f"b{n}", element, access=Access.READ_WRITE) for n, element in enumerate(elements)]
        handles = Buffer("handles", handle(1), access=Access.READ_WRITE)
        program = kernel([*buffers, handles], *(b.store(i * 2, b[i * 2 + 1]) for b in [*buffers, handles]))
        results = self.results(program, handles=words(1, 2), **{b.name: u8(1, 0xFF, 3, 0x7F, 5) for b in buffers})
        self.assertEqual(results, {"handles": words(2, 2)} | {b.name: u8(0xFF, 0xFF, 0x7F, 0x7F, 0) for b in buffers})

    def test_a_load_of_bytes_is_the_whole_tail(self):
        a, b = Buffer("a", BYTES), Buffer("b", BYTES)
        out, copy, spelled = output("out", U32, 3), output("copy", BYTES, 8), output("spelled", BYTES, 6)
        program = kernel(
            [a, b, out, copy, spelled],
            *(out.store(at, a[offset]) for at, offset in enumerate([1, 4, ALL - 1])),
            let(x, a[0]),
            copy.store(3, x),
            if_(a.length() > 1, assign(x, select(False, x, b[1]))),
            copy.store(0, x),
            spelled.store(3, 0x04030201),
            spelled.store(ALL, ALL),
        )
        results = self.results(program, a=b"abcdef", b=b"XYZ")
        self.assertEqual(results, {"out": b"bcdeef" + bytes(6), "copy": b"YZ\0abcde", "spelled": u8(0, 0, 0, 1, 2, 3)})

    def test_what_is_foreign_is_not_run(self):
        rows, out = Buffer("rows", array(8), 1), output("out", U32, 1)
        self.fails("call of lib::op", kernel([out], out.store(0, call("lib::op"))))
        self.fails("load of Array", kernel([rows, out], out.store(0, rows[0])), rows=bytes(8))
        counted = kernel([rows, out], out.store(0, rows.length()))
        self.assertEqual(self.results(counted, rows=bytes(25))["out"], words(3))

    def test_collectives_have_one_rank(self):
        a = Buffer("a", F32)
        gathered, scattered = (Buffer(name, F32, access=Access.READ_WRITE) for name in ("gathered", "scattered"))
        program = kernel(
            [a, gathered, scattered],
            statement("all_gather", string("a"), string("gathered"), u32(0)),
            statement("reduce_scatter", string("a"), string("scattered"), u8(1), u32(0)),
            statement("all_reduce", string("gathered"), u8(1), u32(0)),
            statement("broadcast", string("gathered"), u32(0, 0)),
        )
        results = self.results(program, a=pack(F32, 1, 2), gathered=pack(F32, 7, 8, 9), scattered=pack(F32, 7))
        self.assertEqual(results, {"gathered": pack(F32, 1, 2, 9), "scattered": pack(F32, 1)})


class Atomics(RunTest):
    def test_each_operator(self):
        news = {"Add": 22, "Or": 14, "And": 8, "Xor": 6, "Min": 10, "Max": 12, "Exchange": 10, "LruUpdate": 12}
        news |= {"FetchNand": ALL - 8}
        cases = [(op, None, new) for op, new in news.items()]
        cases += [("CompareExchange", 12, 10), ("CompareExchangeWeak", 12, 10), ("CompareExchangeWeak", 11, 12)]
        cells, old = Buffer("cells", U32, access=Access.READ_WRITE), output("old", U32, len(cases))
        body = [old.store(at, cells.atomic(op, at, 10, expected)) for at, (op, expected, _) in enumerate(cases)]
        outside = old.store(0, old[0] + cells.atomic("FetchNand", 99, 1))
        results = self.results(kernel([cells, old], *body, outside), grid=1, cells=words(12) * len(cases))
        self.assertEqual(results, {"cells": words(*(new for _, _, new in cases)), "old": words(12) * len(cases)})

    def test_contended_nand(self):
        """With all ones, each lane flips the cell, so just over half of them find a zero."""
        cells = output("cells", U32, 2)
        flip = if_(cells.atomic("FetchNand", 0, ALL).equals(0), let(x, cells.atomic("Add", 1, 1)))
        self.assertEqual(self.results(kernel([cells], flip, workgroup=(33, 1, 1)), grid=9)["cells"], words(ALL, 149))


class Transfers(RunTest):
    a, b = Buffer("a", U8), Buffer("b", U8)
    out = Buffer("out", U8, access=Access.READ_WRITE)

    def program(self, *body):
        return kernel([self.a, self.b, self.out], *body)

    def after(self, *body, grid=1):
        return self.results(self.program(*body), grid, a=b"abcdef", b=b"UVWXYZ", out=b"01234567")["out"]

    def traps(self, pattern, *body):
        self.fails("trap.*" + pattern, self.program(*body), 1, a=b"a", b=b"b", out=b"0")

    def test_clipping(self):
        a, out, wait = self.a, self.out, async_wait("t")
        self.assertEqual(self.after(out.async_load(a, 4, ALL, "t"), wait), b"ef" + bytes(6))
        self.assertEqual(self.after(out.async_load(a, ALL, 3, "t"), wait), b"\0\0\0" + b"34567")
        stores = [out.async_store(a, 5, ALL, "t"), wait, out.async_store(a, ALL, 4, "t"), wait]
        self.assertEqual(self.after(*stores), b"01234abc")

    def test_within_one_buffer(self):
        out, wait = self.out, async_wait("t")
        self.assertEqual(self.after(out.async_load(out, 2, 5, "t"), wait), b"23456567")
        self.assertEqual(self.after(out.async_store(out, 2, 5, "t"), wait), b"01012347")

    def test_a_read_only_destination(self):
        body = [self.b.async_load(self.a, 2, 2, "t"), async_wait("t"), self.out.store(i, self.b[i])]
        self.assertEqual(self.after(*body, grid=3), b"cdW34567")

    def test_operands_are_read_at_the_start_and_bytes_land_at_the_wait(self):
        out = self.out
        body = [let(x, 1), out.async_load(self.a, x, x, "t"), assign(x, 3), out.store(7, out[0]), async_wait("t")]
        self.assertEqual(self.after(*body), b"b1234560")

    def test_pending_across_control_flow(self):
        a, b, out, wait = self.a, self.b, self.out, async_wait("t")
        either = if_(i, out.async_store(a, 6, 2, "t"), otherwise=[out.async_load(b, 1, 2, "t")])
        self.assertEqual(self.after(either, wait, grid=2), b"VW2345ab")
        pipelined = loop(k, 1, 4, wait, out.async_store(a, k * 2, 1, "t"))
        self.assertEqual(self.after(out.async_store(b, 0, 1, "t"), pipelined, wait), b"U1a3a5a7")

    def test_misuse_traps_where_it_is_reached(self):
        start, wait = self.out.async_load(self.a, 0, 1, "t"), async_wait("t")
        self.traps("no pending transfer", wait)
        self.traps("no pending transfer", if_(i, start), wait)
        self.traps("its tag is pending", start, start, wait)
        self.traps("ends with an async transfer pending", start, if_(i, wait))
        self.traps("ends with an async transfer pending", start, if_(i.equals(0), RETURN), wait)
        self.traps("ends with an async transfer pending", start, GRID_SYNC, wait)
        self.assertEqual(self.after(if_(i, wait, start, start)), b"01234567")


unittest.main()
