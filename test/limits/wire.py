# RUN: %python %s
"""A wire file at each limit is accepted. One past it is refused, as is a count that promises more than the file has."""

from capped import accepted, limit, refused
from vir0.datatypes import U32
from vir0.expressions import Expr, Var, call, extension, literal, unary
from vir0.primitives import leb, u8, u32
from vir0.program import Buffer, Program, seal
from vir0.statements import GRID_SYNC, RETURN, barrier, block, let, statement

x = Var("x")


def file(*statements, buffers=()):
    return Program(buffers, statements, version=5).encode()


def nested(wrap, inner, count):
    for _ in range(count):
        inner = wrap(inner)
    return inner


def deep_expression(depth):
    return Expr(unary("BitNot", Expr(b"")).data * (depth - 2) + literal(1).data)


limit(lambda n: file(nested(block, barrier(), n - 1)), 64, "nested more than 64 deep", beyond=[5000])
limit(lambda n: file(let(x, deep_expression(n))), 64, "nested more than 64 deep", beyond=[50_000])
limit(lambda n: file(let(x, call("f", *[True] * n))), 4096, "4097 arguments")
limit(lambda n: file(block(*[GRID_SYNC] * (n - 1))), 16384, "one phase more than the most")
limit(lambda n: file(buffers=[Buffer(f"b{k}", U32, 1) for k in range(n)]), 16384, "16385 buffers")
accepted(file(let(Var("x" * (1 << 20)), 1)))
refused(file(let(x, Expr(u8(3) + u32((1 << 20) + 1)))), "1048577 bytes in a string")
accepted(file(statement("block", u32(1_000_000), RETURN.data * 1_000_000)))
refused(file(statement("block", u32(1_000_001))), "1000001 statements")
refused(file(let(x, Expr(extension("k", b"").data[:-4] + u32((4 << 20) + 1)))), "4194305 bytes in an extension")
refused(seal(leb(1, 21) + b"vyre.program.metadata" + leb((4 << 20) + 1)), "4194305 bytes in a payload")

for promise in (
    seal(leb(1_000_000)),
    file(statement("block", u32(1_000_000))),
    file(nested(lambda inner: statement("block", u32(1_000_000), inner.data), barrier(), 60)),
    file(let(x, Expr(u8(3) + u32(1 << 20)))),
):
    refused(promise, "truncated", mebibytes=512)
