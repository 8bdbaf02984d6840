"""Data types."""

from dataclasses import dataclass
from enum import IntEnum

from .primitives import EXTENSION, leb, u8, u32


@dataclass(frozen=True)
class Type:
    """A cast and a buffer spell the fields after the tag differently."""

    tag: int
    cast_fields: bytes = b""
    buffer_fields: bytes = b""

    def __bytes__(self) -> bytes:
        return u8(self.tag) + self.cast_fields


U32, I32, U64, VEC2U32, VEC4U32, BOOL, BYTES = map(Type, range(0x01, 0x08))
F16, BF16, F32, F64, TENSOR, U8, U16, I8, I16, I64 = map(Type, range(0x09, 0x13))
F8E4M3, F8E5M2, I4, FP4, NF4 = map(Type, range(0x19, 0x1E))


class Sharing(IntEnum):
    """Which elements have one scale, or one zero point. A scale cannot be absent."""

    ABSENT = 0
    PER_TENSOR = 1
    PER_CHANNEL = 2
    PER_GROUP = 3


def array(element_size: int) -> Type:
    return Type(0x08, u32(element_size), leb(element_size))


def handle(kind: int) -> Type:
    return Type(0x13, u32(kind), leb(kind))


def opaque(extension: int) -> Type:
    return Type(EXTENSION, u32(extension), leb(extension))


def quantized(storage: Type, scale: tuple[Sharing, int], zero_point: tuple[Sharing, int]) -> Type:
    """The number after a sharing is the axis of a channel, the size of a group, or else 0."""
    return Type(
        0x1F,
        bytes(storage) + u8(scale[0] - 1) + u32(scale[1]) + u8(zero_point[0]) + u32(zero_point[1]),
        leb(storage.tag, scale[0] - 1, scale[1], *zero_point),
    )
