"""Checks modules with spirv-val."""

import struct

from . import RefusedError, call

HEADER_BYTES = 20
OP_CAPABILITY = struct.pack("<HH", 17, 2)  # The opcode, and the words in the instruction.
CAPABILITY_BYTES = 8
# Vulkan demands StorageBuffer16BitAccess and StorageBuffer8BitAccess, but spirv-val takes a type's arithmetic for them.
UNCHECKED = {4433, 4448}


def validate(module: bytes, environment: str) -> None:
    call(["spirv-val", "--target-env", environment, "-"], module)


def spare_capabilities(module: bytes, environment: str) -> list[int]:
    """The declared capabilities without which the module is still valid. It is an error if it is not valid as it is."""
    validate(module, environment)
    spare = []
    at = HEADER_BYTES
    while module.startswith(OP_CAPABILITY, at):
        try:
            validate(module[:at] + module[at + CAPABILITY_BYTES :], environment)
            spare.append(struct.unpack_from("<I", module, at + len(OP_CAPABILITY))[0])
        except RefusedError:
            pass
        at += CAPABILITY_BYTES
    return [capability for capability in spare if capability not in UNCHECKED]
