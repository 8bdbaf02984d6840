"""Makes SPIR-V by hand. As a program, it checks that each given module survives vir-dis and spirv-as."""

import struct
import subprocess
import sys
from pathlib import Path

MAGIC = 0x07230203
NAME, IMPORT, EXT_INST, VOID, INT, FLOAT, POINTER, CONSTANT, SPEC_OP, UNDEF = 5, 11, 12, 19, 21, 22, 32, 43, 52, 1
FUNCTION_STORAGE = 7


def pack(*words):
    return struct.pack(f"<{len(words)}I", *words)


def inst(opcode, *operands):
    """An operand is a word, or the bytes of a string."""
    body = b"".join(pack(each) if isinstance(each, int) else each + bytes(4 - len(each) % 4) for each in operands)
    return pack((len(body) // 4 + 1) << 16 | opcode) + body


def module(*instructions, bound=1 << 20, version=0x10600):
    return pack(MAGIC, version, 0, bound, 0) + b"".join(instructions)


def call(command, data):
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def disassemble(binary, *options):
    return call(["vir-dis", *options], binary)


def assemble(text, *options):
    return call(["spirv-as", *options, "-o", "-", "-"], text)


def check_round_trip(binary):
    plain = disassemble(binary, "--no-type-names", "--no-constant-names", "--no-debug-names")
    again = assemble(plain, "--preserve-numeric-ids")
    assert again[:8] == binary[:8], "the version differs"
    assert again[20:] == binary[20:], "the instructions differ"
    # Without the option, the assembler numbers ids in the order in which it meets them.
    named = disassemble(binary)
    assert assemble(named) == assemble(plain), "names change the module"
    swapped = b"".join(binary[at : at + 4][::-1] for at in range(0, len(binary), 4))
    assert disassemble(swapped) == named, "the byte order changes the text"


if __name__ == "__main__":
    for path in sys.argv[1:]:
        print(path)
        check_round_trip(Path(path).read_bytes())
