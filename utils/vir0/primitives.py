"""Numbers and strings, as the wire format spells them."""

from collections.abc import Sequence

EXTENSION = 0x80


def u8(*values: int) -> bytes:
    return bytes(values)


def u32(*values: int) -> bytes:
    return b"".join((value % 2**32).to_bytes(4, "little") for value in values)


def leb(*values: int) -> bytes:
    """A negative number is written as its 64 bits."""
    data = bytearray()
    for value in values:
        rest = value % 2**64
        while rest >= 0x80:
            data.append(rest & 0x7F | 0x80)
            rest >>= 7
        data.append(rest)
    return bytes(data)


def sized(data: bytes) -> bytes:
    return u32(len(data)) + data


def leb_sized(data: bytes) -> bytes:
    return leb(len(data)) + data


def string(text: str) -> bytes:
    return sized(text.encode())


def optional(data: bytes | None) -> bytes:
    return u8(0) if data is None else u8(1) + data


def counted(items: Sequence[bytes]) -> bytes:
    return u32(len(items)) + b"".join(items)
