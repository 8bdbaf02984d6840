"""Buffers, and the framing of a file."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from .blake3 import blake3
from .datatypes import Type
from .expressions import ATOMIC, Expr, Operand, encode, operator
from .primitives import leb, leb_sized, optional, string, u8, u32
from .statements import Ordering, Stmt, statement

HEADER_SIZE = 40
NEWEST_VERSION = 6
UNRESTRICTED = 3


class Access(IntEnum):
    READ_ONLY = 0
    READ_WRITE = 1
    UNIFORM = 2
    WORKGROUP = 3
    WRITE_ONLY = 4


class Kind(IntEnum):
    GLOBAL = 0
    SHARED = 1
    UNIFORM = 2
    LOCAL = 3
    READONLY = 4
    PUSH = 5
    PERSISTENT = 6


USUAL_KINDS = {Access.READ_ONLY: Kind.READONLY, Access.UNIFORM: Kind.UNIFORM, Access.WORKGROUP: Kind.SHARED}


class Locality(IntEnum):
    STREAMING = 0
    TEMPORAL = 1
    RANDOM = 2


@dataclass(frozen=True)
class Buffer:
    name: str
    element: Type
    count: int = 0
    access: Access = Access.READ_ONLY
    is_output: bool = False
    live_out: bool = False
    output_range: tuple[int, int] | None = None
    binding: int | None = None  # By default, its index in the table.
    kind: Kind | None = None  # By default, the usual one for its access.
    coalesce_axis: int | None = None
    alignment: int = 0
    locality: Locality = Locality.TEMPORAL
    bytes_extraction: bool = False
    predicate: bytes = u8(0)

    def __getitem__(self, index: Operand) -> Expr:
        return Expr(u8(4) + string(self.name) + encode(index))

    def length(self) -> Expr:
        return Expr(u8(5) + string(self.name))

    def reference(self) -> Expr:
        return Expr(u8(22) + string(self.name))

    def store(self, index: Operand, value: Operand) -> Stmt:
        return statement("store", string(self.name), encode(index, value))

    def atomic(self, op: str | int, index: Operand, value: Operand, expected: Operand | None = None) -> Expr:
        head = u8(14) + operator(ATOMIC, op) + u8(Ordering.SEQ_CST) + string(self.name)
        return Expr(head + encode(index) + optional(None if expected is None else encode(expected)) + encode(value))

    def async_load(self, source: "Buffer", offset: Operand, size: Operand, tag: str) -> Stmt:
        """Copies from `offset` in the source to the start of this buffer."""
        return statement("async_load", string(source.name), string(self.name), encode(offset, size), string(tag))

    def async_store(self, source: "Buffer", offset: Operand, size: Operand, tag: str) -> Stmt:
        """Copies from the start of the source to `offset` in this buffer."""
        return statement("async_store", string(source.name), string(self.name), encode(offset, size), string(tag))


def output(name: str, element: Type, count: int) -> Buffer:
    """A result that starts as zeros. A program can have several."""
    return Buffer(name, element, count, Access.READ_WRITE, live_out=True)


def shared(name: str, element: Type, count: int) -> Buffer:
    return Buffer(name, element, count, Access.WORKGROUP, binding=0)


def _hints(buffer: Buffer) -> bytes:
    axis = None if buffer.coalesce_axis is None else u8(buffer.coalesce_axis)
    return optional(axis) + u32(buffer.alignment) + u8(buffer.locality)


def _entry(index: int, buffer: Buffer, version: int) -> bytes:
    data = string(buffer.name) + u32(index if buffer.binding is None else buffer.binding, buffer.count)
    data += u8(buffer.is_output, buffer.live_out)
    data += optional(None if buffer.output_range is None else leb(*buffer.output_range)) + _hints(buffer)
    return data + u8(UNRESTRICTED, buffer.bytes_extraction) + buffer.predicate if version >= NEWEST_VERSION else data


def _region(index: int, buffer: Buffer) -> bytes:
    kind = USUAL_KINDS.get(buffer.access, Kind.GLOBAL) if buffer.kind is None else buffer.kind
    shape = u8(0) + leb_sized(leb(buffer.count) + buffer.element.buffer_fields)
    return leb(index) + u8(kind, buffer.access, buffer.element.tag) + shape + leb_sized(_hints(buffer))


def _record(op_id: str, payload: bytes) -> bytes:
    return leb_sized(op_id.encode()) + leb_sized(payload) + leb(0)


def seal(body: bytes, version: int = NEWEST_VERSION, flags: int = 4) -> bytes:
    """Puts a header, with the digest, in front of a body."""
    return b"VYRE" + struct.pack("<HH", version, flags) + blake3(body) + body


@dataclass(frozen=True)
class Program:
    buffers: Sequence[Buffer]
    statements: Sequence[Stmt]
    workgroup: tuple[int, int, int] = (1, 1, 1)
    entry_id: str | None = None
    version: int = NEWEST_VERSION

    def _metadata(self) -> bytes:
        head = b"VYRE-META" + optional(None if self.entry_id is None else string(self.entry_id))
        entries = [_entry(index, buffer, self.version) for index, buffer in enumerate(self.buffers)]
        return head + u32(*self.workgroup) + u8(False) + leb(len(entries)) + b"".join(entries)

    def body(self) -> bytes:
        records = [_record("vyre.program.metadata", self._metadata())]
        records += [_record(each.op_id, each.data) for each in self.statements]
        regions = [_region(index, buffer) for index, buffer in enumerate(self.buffers)]
        writable = (Access.READ_WRITE, Access.WRITE_ONLY)
        outputs = [leb(index) for index, buffer in enumerate(self.buffers) if buffer.access in writable]
        return b"".join(leb(len(part)) + b"".join(part) for part in (records, regions, outputs))

    def encode(self) -> bytes:
        return seal(self.body(), self.version)
