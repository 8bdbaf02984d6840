# RUN: %python %s
"""The header, the records, the buffer table and the limits."""

import itertools
import random
import subprocess
import unittest
from dataclasses import replace

from harness import ReaderTest, kernel, read_all
from vir0.blake3 import blake3
from vir0.datatypes import BYTES, F16, F32, I4, TENSOR, U32, VEC4U32, Sharing, Type, opaque, quantized
from vir0.expressions import Expr, Var, call, cast, extension, invocation_id, literal, select, subgroup_reduce, unary
from vir0.primitives import leb, sized, string, u8, u32
from vir0.program import Access, Buffer, Program, output, seal, shared
from vir0.statements import GRID_SYNC, Stmt, assign, async_wait, barrier, block, if_, let, loop, statement, trap

a, out, x = Buffer("a", U32, 4), output("out", U32, 4), Var("x")
SMALL = kernel([a, out], out.store(invocation_id(), a[invocation_id()] + 1), workgroup=(64, 1, 1))
BODY = SMALL.body()
REGIONS = BODY.rindex(u8(2, 0, 4, 0, 1))  # Their number, then the id, kind, access and element of the first.


def patched(at, data, size=None):
    return seal(BODY[:at] + data + BODY[at + (len(data) if size is None else size) :])


def with_buffer(buffer=a, **changes):
    return kernel([replace(buffer, **changes)])


def with_value(value):
    return Program([out], [let(x, Expr(value) if isinstance(value, bytes) else value)])


def nested(wrap, inner, count):
    for _ in range(count):
        inner = wrap(inner)
    return inner


def varied():
    """A program with many kinds of statements, expressions and buffers."""
    h, q = output("h", F16, 4), Buffer("q", quantized(I4, (Sharing.PER_GROUP, 2), (Sharing.ABSENT, 0)), 4)
    raw, tile = output("raw", BYTES, 8), shared("tile", VEC4U32, 2)
    k = Var("k")
    return kernel(
        [replace(a, predicate=u8(7, 1) + u32(1) + u8(9, 3) + u32(9)), replace(h, output_range=(0, 4)), q, raw, tile],
        let(x, cast(U32, q[0])),
        tile.async_load(a, 0, 16, "t"),
        loop(k, 0, 3, if_(k < x, assign(x, x + subgroup_reduce("Max", k)), async_wait("t"), otherwise=[trap(k, "t")])),
        barrier(),
        raw.store(cast(U32, tile[0]), select(x, raw[1], raw[2])),
        GRID_SYNC,
        h.store(0, unary("Sqrt", cast(F32, a.length()))),
    )


class Header(ReaderTest):
    def test_versions(self):
        self.printed(*((replace(SMALL, version=version), "%a: in u32[4]") for version in (4, 5, 6)))
        self.refused(*((seal(BODY, v), f"0x4: .*version {v}, and vir reads 4 to 6") for v in (0, 3, 7, 0x106, 0xFFFF)))
        self.refused((seal(BODY, 5), "error: "), (seal(replace(SMALL, version=5).body(), 6), "error: "))

    def test_versions_in_each_tool(self):
        """vir-quant reads with vir_format_read, and the others with vir_module_read."""
        tools = ["vir-opt -", "vir-run - --backend=interp", "vir-reduce - -- true", "vir-quant - bench"]
        for tool, version in itertools.product(tools, range(3, 8)):
            with self.subTest(tool=tool, version=version):
                file = replace(SMALL, version=version).encode()
                said = subprocess.run(tool.split(), input=file, capture_output=True, check=False).stderr.decode()
                self.assertEqual("<stdin>:+0x4: error: unsupported version" in said, version in (3, 7), said)

    def test_flags(self):
        self.refused(*((seal(BODY, flags=f), f"0x6: .*flags are {f:#06x}") for f in (0, 5, 6, 0x8004)))

    def test_another_magic_is_refused(self):
        self.assertEqual([status for status, _ in read_all([b"VIR0" + seal(BODY)[4:], b"VYR"])], [1, 1])

    def test_digest_of_the_encoder(self):
        """The start of BLAKE3's published digests, of the bytes 0, 1, ..., 250, 0, 1, ..."""
        known = {0: "af1349b9f5f9a1a6", 1024: "42214739f095a406", 1025: "d00278ae47eb27b3", 3073: "7124b49501012f81"}
        for size, start in known.items():
            self.assertEqual(blake3(bytes(i % 251 for i in range(size))).hex()[:16], start)

    def test_digest_across_blocks_and_chunks(self):
        sizes = [0, 1] + [edge + step for edge in (64, 128, 1024, 2048, 3072, 4096, 7168, 8192) for step in (-1, 0, 1)]
        files = [seal(random.Random(size).randbytes(size)) for size in sizes]
        self.refused(*((file, "error: (?!corrupt)") for file in files))
        self.refused(*((file[:-1] + u8(file[-1] ^ 1), "0x8: error: corrupt file") for file in files))


class Framing(ReaderTest):
    def test_records(self):
        operands = BODY.index(b"\x10vyre.node.region") - 1
        self.refused(
            (seal(leb(0, 0, 0)), "0x28: .*there is no record"),
            (seal(BODY + u8(0)), "the file should end here"),
            (seal(BODY.replace(b"metadata", b"metadatA")), "first record must be"),
            (seal(BODY.replace(b"VYRE-META", b"VYRE-MEAT")), 'must start with "VYRE-META"'),
            (seal(BODY.replace(b"node.region", b"node.assign")), "op id is 'vyre.node.assign'"),
            (patched(operands, u8(1)), f"{40 + operands:#x}: .*no operands"),
            (Program([], [Stmt("vyre.node.return", u8(5, 5))]), "the record should end here"),
            (Program([], [Stmt("vyre.node.let", u8(0) + string("x"))]), "the record is truncated"),
            (Program([], [Stmt("other", u8(0x80) + string("kind") + sized(b""))]), "its statement is 'kind'"),
            (replace(SMALL, workgroup=(1, 0, 1)), "size 0 along y"),
            (patched(BODY.index(b"-META") + 5, u8(2)), "0x02 is no flag"),
        )

    def test_leb(self):
        self.printed((patched(0, u8(0x82, *[0x80] * 8, 0), 1), "kernel @test"))
        self.refused(
            (patched(0, u8(0x82, *[0x80] * 8, 2), 1), "0x28: .*does not fit in 64 bits"),
            (patched(0, u8(0x82, *[0x80] * 9, 0), 1), "does not fit in 64 bits"),
            (with_buffer(element=Type(0x13, buffer_fields=leb(2**32))), "does not fit in 32 bits"),
        )

    def test_utf8(self):
        bad = ["80", "c080", "c1bf", "e09fbf", "eda080", "f08fbfbf", "f4908080", "f8888080", "e282", "e228a1"]
        files = [Program([], [statement("resume", sized(b"ok" + bytes.fromhex(text)))]) for text in bad]
        self.refused(*((file, f"bad encoding: byte 0x{text[:2]}") for file, text in zip(files, bad, strict=True)))

    def test_regions_and_output_set(self):
        self.refused(
            (patched(REGIONS, u8(1)), "number of regions is 1"),
            (patched(REGIONS + 1, u8(1)), "id of this region is 1"),
            (patched(REGIONS + 2, u8(7)), "0x07 is no memory kind"),
            (patched(REGIONS + 3, u8(5)), "0x05 is no buffer access"),
            (patched(REGIONS + 4, u8(0)), "0x00 is no data type"),
            (patched(REGIONS + 4, u8(0x14)), "a buffer cannot hold Vec"),
            (patched(REGIONS + 5, u8(1)), "0x01 is no shape"),
            (patched(REGIONS + 7, u8(5)), "count of this region is 5"),
            (patched(REGIONS + 6, u8(2, 4, 0), 2), "the shape should end here"),
            (patched(REGIONS + 14, u8(3)), "0x03 is no cache locality"),
            (patched(len(BODY) - 2, u8(0), 2), "size of the output set is 0"),
            (patched(len(BODY) - 1, u8(0)), "member of the output set is 0"),
        )

    def test_buffer_entries(self):
        self.refused(
            (with_buffer(count=0, is_output=True), "is an output, so its count"),
            (with_buffer(count=0, live_out=True), "is an output, so its count"),
            (with_buffer(count=0, access=Access.WORKGROUP), "is shared, so its count"),
            (with_buffer(out, output_range=(0, 17)), "output range 0 to 17"),
            (with_buffer(out, output_range=(8, 4)), "output range 8 to 4"),
            (with_buffer(out, element=TENSOR, output_range=(0, 0)), "not in 4 of Tensor"),
            (with_buffer(element=opaque(5)), "extension id 0x00000005"),
            (kernel([a, a]), "two buffers are called 'a'"),
            (kernel([a, replace(out, binding=0)]), "'out' has binding 0, as 'a' has"),
        )

    def test_quantization_forms(self):
        tensor, absent = (Sharing.PER_TENSOR, 0), (Sharing.ABSENT, 0)
        wrong = {
            "type 0x0b cannot store": quantized(F32, tensor, absent),
            "per-group scale with group size 0": quantized(I4, (Sharing.PER_GROUP, 0), absent),
            "per-group zero point with group size 0": quantized(I4, tensor, (Sharing.PER_GROUP, 0)),
            "scale has parameter 1": quantized(I4, (Sharing.PER_TENSOR, 1), absent),
            "zero point has parameter 2": quantized(I4, tensor, (Sharing.ABSENT, 2)),
            "3 is no layout of a scale": quantized(I4, (4, 0), absent),
            "4 is no layout of a zero point": quantized(I4, tensor, (4, 0)),
        }
        self.refused(*((with_buffer(element=element), pattern) for pattern, element in wrong.items()))
        self.refused(*((with_value(cast(element, 0)), pattern) for pattern, element in wrong.items()))

    def test_shape_predicates(self):
        yes, no = u8(3) + u32(4), u8(3) + u32(5)
        holding = [u8(1) + u32(4), u8(2) + u32(4), yes, u8(4) + u32(2), u8(5) + u32(3, 1), u8(6) + leb(-2, 1, -7, -7)]
        holding += [u8(7) + yes + yes, u8(8) + no + yes, u8(9) + no]
        broken = [u8(1) + u32(5), u8(2) + u32(3), no, u8(4) + u32(0), u8(5) + u32(3, 0), u8(6) + leb(2**62, 0, 0, 9)]
        broken += [u8(7) + no + yes, u8(8) + no + no, u8(9) + yes]
        self.printed(*((with_buffer(predicate=each), "u32[4]") for each in holding))
        self.refused(*((with_buffer(predicate=each), "breaks its shape predicate") for each in broken))
        self.refused(*((with_buffer(predicate=each), "is no shape predicate") for each in (u8(10), u8(9, 0))))

    def test_tags(self):
        one = literal(1).data
        self.refused(
            (kernel([], Stmt("", u8(19))), "0x13 is no statement"),
            (kernel([], statement("barrier", u8(6))), "0x06 is no memory ordering"),
            (kernel([a], statement("all_reduce", string("a"), u8(7), u32(0))), "0x07 is no collective operator"),
            (with_value(u8(23)), "0x17 is no expression"),
            (with_value(u8(9, 0x22) + one + one), "0x22 is no binary operator"),
            (with_value(u8(10, 0) + one), "0x00 is no unary operator"),
            (with_value(u8(14, 0x0C)), "0x0c is no atomic operator"),
            (with_value(u8(17, 0x80) + one), "0x80 is no subgroup reduction"),
            (with_value(u8(13, 0x20) + one), "0x20 is no data type"),
            (with_value(unary(7, 1)), "must have bit 31 set"),
            (with_value(extension("vyre.literal.u64", b"1234")), "has 8 bytes, not 4"),
        )


class Limits(ReaderTest):
    def test_counts(self):
        huge_table = b"VYRE-META" + u8(0) + u32(1, 1, 1) + u8(0) + leb(16385)
        metadata = leb(1, 21) + b"vyre.program.metadata"
        self.refused(
            (patched(0, leb(1000001), 1), "over a limit: 1000001 records"),
            (patched(0, leb(1000000), 1), "truncated: 1000000 records"),
            (seal(metadata + leb(2**22 + 1)), "over a limit: 4194305 bytes in a payload"),
            (seal(metadata + leb(len(huge_table)) + huge_table + leb(0)), "over a limit: 16385 buffers"),
            (patched(REGIONS + 6, u8(65)), "over a limit: 65 bytes in a payload"),
            (kernel([], statement("block", u32(1000001))), "over a limit: 1000001 statements"),
            (with_value(u8(3) + u32(2**20 + 1)), "over a limit: 1048577 bytes in a string"),
            (with_value(u8(0x80) + string("k") + u32(2**22 + 1)), "over a limit: 4194305 bytes in an extension"),
            (with_value(call("f", *[True] * 4097)), "over a limit: 4097 arguments"),
            (with_value(u8(13, 0x1E) + u32(4097)), "over a limit: 4097 dimensions"),
            (kernel([], *[GRID_SYNC] * 16384), "one phase more than the most, 16384"),
        )
        self.printed((with_value(call("f", *[True] * 4096)), "call of f"))

    def test_sizes(self):
        files = [
            replace(SMALL, workgroup=(2**31, 2**31, 4)),
            with_buffer(out, count=2**29),
            kernel([shared("s", U32, 2**24 + 1)], let(x, shared("s", U32, 1)[0])),
            seal(BODY) + bytes(2**26),
        ]
        patterns = ["1 to 65536 lanes", "2147483648 bytes; the limit", "bytes of shared memory", "limit of 64 MiB"]
        for (status, text), pattern in zip(read_all(files), patterns, strict=True):
            self.assertEqual(status, 1)
            self.assertIn(pattern, text)

    def test_nesting(self):
        def files(depth):
            sparse = nested(lambda inner: Type(0x16, bytes(inner)), U32, depth - 3)
            return [
                Program([], [nested(block, barrier(), depth - 1)]),
                with_value(nested(lambda inner: unary("BitNot", inner), literal(1), depth - 2)),
                with_value(cast(sparse, 1)),
                with_buffer(predicate=u8(9) * (depth - 33) + u8(3) + u32(5)),
            ]

        self.printed(*((file, "kernel") for file in files(64)))
        self.refused(*((file, "nested more than (64|32) deep") for depth in (65, 2000) for file in files(depth)))


class Damage(ReaderTest):
    def test_truncation(self):
        whole = varied().encode()
        self.printed((whole, "program @test"))
        self.refused(*((whole[:size], "truncated|corrupt") for size in range(4, len(whole))))
        self.refused(*((seal(BODY[:size]), "truncated") for size in range(len(BODY))))

    def test_truncated_statement(self):
        program = varied()
        whole = program.statements[0]
        cuts = [Stmt(whole.op_id, whole.data[:size]) for size in range(len(whole.data))]
        self.refused(*((replace(program, statements=[cut]), "the record is truncated") for cut in cuts))

    def test_mutation(self):
        generator, body, files = random.Random(1), varied().body(), []
        for _ in range(600):
            mutant = bytearray(body)
            for _ in range(generator.choice([1, 1, 2])):
                byte = generator.choice([generator.randrange(256), generator.randrange(32), 0, 0x80])
                mutant[generator.randrange(len(body))] = byte
            files.append(seal(bytes(mutant)))
        replies = read_all(files)
        self.assertEqual({status for status, _ in replies}, {0, 1})
        for status, text in replies:
            self.assertRegex(text, r"^<input>:\+0x[0-9a-f]+: error: " if status else "^kernel ")


unittest.main()
