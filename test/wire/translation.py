# RUN: %python %s
"""The IR that a wire program becomes, and the programs that have none."""

import itertools
import unittest
from dataclasses import replace

from harness import ReaderTest, kernel, read_all
from vir0 import datatypes
from vir0.datatypes import BYTES, F32, I4, I32, NF4, TENSOR, U32, Sharing, Type, array, handle, opaque, quantized
from vir0.expressions import Var, binary, call, cast, extension, fma, invocation_id, select, subgroup_reduce, unary
from vir0.primitives import string, u8, u32
from vir0.program import Access, Buffer, Kind, Locality, Program, output, shared
from vir0.statements import (
    GRID_SYNC,
    assign,
    async_wait,
    block,
    extension_statement,
    if_,
    let,
    loop,
    region,
    statement,
)

a, out, tile = Buffer("a", U32, 4), output("out", U32, 4), shared("tile", U32, 8)
x, y, k = Var("x"), Var("y"), Var("k")
EXTENSION = 0x80000001


def declared(**changes):
    return kernel([replace(a, **changes), out])


def computed(value, *buffers):
    return kernel([a, out, *buffers], let(x, value))


class Signature(ReaderTest):
    def test_data_types(self):
        same = ["U8", "U16", "U32", "U64", "I4", "I8", "I16", "I32", "I64", "F16", "BF16", "F32", "F64"]
        names = {name: name.lower() for name in [*same, "F8E4M3", "F8E5M2", "FP4", "NF4"]}
        names |= {"BOOL": "u32", "BYTES": "u8", "VEC2U32": "u32x2", "VEC4U32": "u32x4", "TENSOR": "opaque<Tensor, 0>"}
        elements = {getattr(datatypes, name): text for name, text in names.items()}
        elements |= {handle(7): "u32", array(12): "opaque<Array, 96>"}
        elements |= {opaque(EXTENSION): "opaque<Extension_80000001, 0>"}
        self.printed(*((declared(element=element), f"%a: in {text}[4]") for element, text in elements.items()))

    def test_quantization_forms(self):
        storages = ["I4", "I8", "I16", "U8", "U16", "F8E4M3", "F8E5M2", "FP4", "NF4"]
        scales = {(Sharing.PER_TENSOR, 0): "tensor", (Sharing.PER_CHANNEL, 0): "channel(0)"}
        scales |= {(Sharing.PER_GROUP, 300): "group(300)"}
        zero_points = scales | {(Sharing.ABSENT, 0): "none"}
        cases = []
        for storage, scale, zero_point in itertools.product(storages, scales, zero_points):
            element = quantized(getattr(datatypes, storage), scale, zero_point)
            codes = output("codes", element, 2)
            text = f"quantized<{storage.lower()}, scale {scales[scale]}, zero_point {zero_points[zero_point]}>[2]"
            cases.append((kernel([codes], codes.store(0, cast(element, codes[1]))), text))
        self.printed(*cases)

    def test_roles(self):
        self.printed(
            (declared(access=Access.UNIFORM), "%a: in u32[4],"),
            (declared(live_out=True), "%a: in u32[4],"),
            (declared(access=Access.READ_WRITE, count=0), "%a: inout u32[],"),
            (declared(access=Access.READ_WRITE, is_output=True), "%a: out u32[4],"),
            (declared(access=Access.WRITE_ONLY, output_range=(4, 12)), "%a: out u32[4] range(4, 12),"),
            (declared(access=Access.WRITE_ONLY, element=I4, output_range=(1, 4)), "%a: out i4[4] range(1, 2),"),
            (kernel([tile, out], out.store(0, tile[0])), "(%out: out u32[4] binding(1))"),
        )

    def test_kinds_and_hints(self):
        unusual = [kind for kind in Kind if kind != Kind.READONLY]
        self.printed(
            *((declared(kind=kind), f"%a: in u32[4] memory({kind.name.lower()}),") for kind in unusual),
            (declared(access=Access.READ_WRITE, kind=Kind.READONLY), "memory(readonly)"),
            (declared(locality=Locality.STREAMING), "u32[4] locality(streaming),"),
            (declared(locality=Locality.RANDOM), "u32[4] locality(random),"),
            (declared(coalesce_axis=0), "u32[4] coalesce(0),"),
            (declared(coalesce_axis=255, alignment=3, binding=9), "binding(9) coalesce(255) align(3),"),
        )

    def test_names(self):
        odd = ["", "a b", "0", 'q"\\', "\0", "\0x", "é\U0010ffff", "a\nb"]
        buffers = [Buffer(name, U32, 1) for name in odd]
        lets = [let(Var(buffer.name), buffer[0]) for buffer in buffers]
        self.printed(
            (kernel(buffers, *lets), '%"a b": in u32[1]'),
            (replace(kernel([]), entry_id="lib::op"), 'kernel @"lib::op"('),
            (Program([], [block(region("inner"), region("second"))]), "kernel @inner("),
            (Program([], []), "kernel @main("),
            (replace(kernel([], GRID_SYNC), entry_id="n" * 300), "kernel @main.phase1("),
        )


class Body(ReaderTest):
    def test_only_assigned_variables_are_carried(self):
        body = [let(x, a[0]), let(y, a[1]), loop(k, 0, y, let(Var("t"), k), if_(k < 2, assign(x, x + k)))]
        self.printed(
            (kernel([a], *body), "%x.1 = for %k = 0 to %y carry(%x.2 = %x) {"),
            (kernel([a], *body), "} else {\n      yield %x.2\n"),
        )

    def test_many_live_variables(self):
        variables = [Var(f"v{i}") for i in range(2000)]
        branches = [if_(each, assign(each, 0)) for each in variables]
        [(status, text)] = read_all([kernel([a], *(let(each, a[0]) for each in variables), *branches)])
        self.assertEqual((status, text.count("yield"), text.count(",")), (0, 4000, 2000))

    def test_phases_take_what_they_use(self):
        program = kernel([out, tile, a], out.store(a[0], tile[0]), block(GRID_SYNC), let(x, a.length()))
        self.printed(
            (program, "kernel @test.phase0(%out: inout u32[4], %a: in u32[4] binding(2))"),
            (program, "kernel @test.phase1(%a: in u32[4] binding(2)) workgroup(1) float(flush) {\n  %x = len %a\n}"),
            (program, "launch @test.phase0(%out, %a)\n  launch @test.phase1(%a)\n"),
        )

    def test_a_paired_transfer_is_a_plain_copy(self):
        copy = [tile.async_load(a, k, 8, "t"), if_(k, out.store(0, 1)), async_wait("t")]
        [(status, text)] = read_all([kernel([a, out, tile], loop(k, 0, 4, *copy))])
        self.assertEqual(status, 0)
        self.assertNotRegex(text, "trap|carry")

    def test_foreign(self):
        rows = Buffer("rows", array(8), 2, Access.READ_WRITE)
        no_values = {
            "Vec": Type(0x14, bytes(F32) + u8(0)),
            "TensorShaped": Type(0x15, bytes(F32) + u32(2, 3, 0)),
            "SparseCsr": Type(0x16, bytes(F32)),
            "SparseCoo": Type(0x17, bytes(TENSOR)),
            "SparseBsr": Type(0x18, bytes(F32) + u32(2, 2)),
            "DeviceMesh": Type(0x1E, u32(1, 4)),
            "Array": array(0),
            "Opaque": opaque(EXTENSION),
        }
        self.printed(
            *((computed(cast(element, 1)), f'"cast to {name}"') for name, element in no_values.items()),
            (computed(call("lib::op", a.reference(), 2)), '%a, 2, "call of lib::op"'),
            (computed(unary("Sqrt", call("f") + 1.0)), '"Sqrt"'),
            (computed(extension("app.thing", u8(0, 0xAB))), '"extension app.thing [00ab]"'),
            (computed(binary(EXTENSION, 1, 2)), '"extension operator 0x80000001"'),
            (computed(unary(EXTENSION, 1.0)), '"extension operator 0x80000001" : f32'),
            (computed(out.atomic(EXTENSION, 0, 1)), '"extension atomic 0x80000001"'),
            (computed(rows[0], rows), '"load of Array"'),
            (kernel([rows], rows.store(0, rows[1])), '"store of Array"'),
            (Program([], [extension_statement("app.step", b"")]), '"extension app.step []"'),
            (kernel([a], statement("indirect_dispatch", string("a"), u32(8, 0))), '"indirect_dispatch at byte 8"'),
        )


class NoMeaning(ReaderTest):
    def test_the_offset_is_that_of_the_expression(self):
        wrong = unary("Sqrt", 12345)
        data = computed(select(True, 1.0, wrong)).encode()
        self.refused((data, f"{data.index(wrong.data):#x}: error: bad type: Sqrt does not take u32"))

    def test_names(self):
        self.refused(
            (computed(y), "no variable called 'y'"),
            (computed(x), "no variable called 'x'"),
            (kernel([a], assign(Var("a"), 1)), "no variable called 'a'"),
            (kernel([], block(let(x, 1)), let(y, x)), "no variable called 'x'"),
            (kernel([], loop(k, 0, 1), let(y, k)), "no variable called 'k'"),
            (kernel([], if_(True, let(x, 1), otherwise=[let(y, x)])), "no variable called 'x'"),
            (kernel([], let(x, 1), if_(True, let(x, 2))), "'x' is visible already"),
            (kernel([], let(k, 1), loop(k, 0, 1)), "'k' is visible already"),
            (kernel([], loop(k, 0, 1, assign(k, 0))), "loop variable 'k' cannot be assigned"),
            (computed(tile[0]), "no buffer called 'tile'"),
        )

    def test_grid_sync(self):
        self.refused(
            (kernel([], if_(True, block(GRID_SYNC))), "cannot be inside an 'if' or a 'loop'"),
            (kernel([], loop(k, 0, 1, GRID_SYNC)), "cannot be inside an 'if' or a 'loop'"),
            (kernel([], let(x, 1), GRID_SYNC, let(y, x)), "'x' is declared before a GridSync"),
            (kernel([], let(x, 1), GRID_SYNC, if_(True, assign(x, 2))), "'x' is declared before a GridSync"),
        )

    def test_types(self):
        codes, cells, floats = Buffer("codes", NF4, 2), output("cells", I32, 1), output("floats", F32, 1)
        self.refused(
            (computed(binary("Add", 1, 1.0)), "Add does not take u32 and f32"),
            (computed(binary("Add", True, False)), "Add does not take bool and bool"),
            (computed(binary("Lt", 1, 1.0)), "Lt does not take u32 and f32"),
            (computed(binary("Mod", 1.0, 2.0)), "Mod does not take f32 and f32"),
            (computed(unary("Abs", 1)), "Abs does not take u32"),
            (computed(fma(1, 2, 3)), "Fma does not take u32"),
            (computed(select(True, 1, 1.0)), "Select does not take u32 and f32"),
            (computed(subgroup_reduce("Xor", 1.0)), "Xor does not take f32"),
            (computed(cast(datatypes.VEC2U32, codes[0]), codes), "a cast to u32x2 does not take nf4"),
            (computed(cast(BYTES, 1)), "a cast to Bytes does not take u32"),
            (kernel([out], out.store(0, 1.0)), "a buffer of U32 does not take f32"),
            (kernel([floats], floats.store(0, 1)), "a buffer of F32 does not take u32"),
            (computed(cells.atomic("Add", 0, 1), cells), "'cells' holds I32"),
        )

    def test_other_faults(self):
        self.refused(
            (computed(invocation_id(3)), "axis 3"),
            (computed(a.reference()), "argument of a Call"),
            (computed(binary("Ballot", 1, 1)), "Ballot has no definition"),
            (computed(out.atomic("Add", 0, 1, expected=2)), "Add takes no expected value"),
            (computed(out.atomic("CompareExchangeWeak", 0, 1)), "needs an expected value"),
            (computed(a.atomic("Add", 0, 1)), "'a' is read-only"),
            (kernel([a], a.store(0, 1)), "'a' is read-only"),
            (kernel([out], statement("all_reduce", string("out"), u8(1), u32(2))), "has group 2"),
            (kernel([out], statement("broadcast", string("out"), u32(1, 0))), "has root 1"),
        )


unittest.main()
