"""Statements. Those that name a buffer are its methods."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from .expressions import Operand, Var, encode
from .primitives import EXTENSION, counted, optional, sized, string, u8

# In the order of their tags.
KINDS = """let assign store if loop return block barrier indirect_dispatch async_load async_wait region async_store
    trap resume all_reduce all_gather reduce_scatter broadcast"""


class Ordering(IntEnum):
    RELAXED = 0
    ACQUIRE = 1
    RELEASE = 2
    ACQ_REL = 3
    SEQ_CST = 4
    GRID_SYNC = 5


@dataclass(frozen=True)
class Stmt:
    op_id: str
    data: bytes


def statement(kind: str, *fields: bytes) -> Stmt:
    return Stmt(f"vyre.node.{kind}", u8(KINDS.split().index(kind)) + b"".join(fields))


def _body(statements: Sequence[Stmt]) -> bytes:
    return counted([each.data for each in statements])


def let(variable: Var, value: Operand) -> Stmt:
    return statement("let", string(variable.name), encode(value))


def assign(variable: Var, value: Operand) -> Stmt:
    return statement("assign", string(variable.name), encode(value))


def if_(condition: Operand, *then: Stmt, otherwise: Sequence[Stmt] = ()) -> Stmt:
    return statement("if", encode(condition), _body(then), _body(otherwise))


def loop(variable: Var, start: Operand, end: Operand, *body: Stmt) -> Stmt:
    return statement("loop", string(variable.name), encode(start, end), _body(body))


def block(*body: Stmt) -> Stmt:
    return statement("block", _body(body))


def region(generator: str, *body: Stmt) -> Stmt:
    return statement("region", string(generator), optional(None), _body(body))


def barrier(ordering: Ordering = Ordering.SEQ_CST) -> Stmt:
    return statement("barrier", u8(ordering))


def trap(address: Operand, tag: str) -> Stmt:
    return statement("trap", encode(address), string(tag))


def async_wait(tag: str) -> Stmt:
    return statement("async_wait", string(tag))


def extension_statement(kind: str, payload: bytes) -> Stmt:
    return Stmt(kind, u8(EXTENSION) + string(kind) + sized(payload))


RETURN = statement("return")
GRID_SYNC = barrier(Ordering.GRID_SYNC)
