# Each fault gets one error with its offset, status 1 and no output.
# RUN: %python %s %t

import subprocess
import sys
from pathlib import Path

from spirv import CONSTANT, EXT_INST, IMPORT, INT, NAME, POINTER, SPEC_OP, VOID, inst, module, pack

LOAD, SWITCH = 61, 251
GLSL = inst(IMPORT, 1, b"GLSL.std.450")
CASES = [
    (b"", 0x0, "does not start with the magic number"),
    (b"; SPIR-V\n", 0x0, "does not start with the magic number"),
    (module()[:12], 0xC, "ends inside its header"),
    (module() + b"\0", 0x14, "ends inside a word"),
    (module(version=0x20000), 0x4, "the version is 0x00020000"),
    (module(pack(VOID)), 0x14, "OpTypeVoid has a word count of 0"),
    (module(inst(INT, 1, 32, 0)[:-4]), 0x14, "from 1 to the 3 that the module has left"),
    (module(inst(0xFFF0)), 0x14, "no opcode with the value 65520"),
    (module(inst(INT, 1, 32)), 0x14, "no room for its LiteralInteger"),
    (module(inst(VOID, 1, 2)), 0x1C, "its operands end after 2"),
    (module(inst(VOID, 0)), 0x18, "has the id 0"),
    (module(inst(VOID, 7), bound=7), 0x18, "below the header's bound of 7"),
    (module(inst(VOID, 1), inst(VOID, 1)), 0x20, "the id 1 is defined twice"),
    (module(inst(NAME, 1, 0x61616161)), 0x1C, "has no NUL"),
    (module(inst(NAME, 1)), 0x14, "no room for its LiteralString"),
    (module(inst(POINTER, 1, 99, 2)), 0x1C, "no StorageClass with the value 99"),
    (module(inst(LOAD, 1, 2, 3, 1 << 31)), 0x24, "no MemoryAccess with the value 2147483648"),
    (module(inst(LOAD, 1, 2, 3, 2)), 0x14, "no room for its LiteralInteger"),
    (module(inst(VOID, 1), inst(CONSTANT, 1, 2, 0)), 0x20, "needs a type of number"),
    (module(inst(INT, 1, 0, 0), inst(CONSTANT, 1, 2)), 0x28, "needs a type of number"),
    (module(inst(INT, 1, 0xFFFFFFFF, 0), inst(CONSTANT, 1, 2, 0)), 0x24, "no room"),
    (module(inst(SWITCH, 1, 2, 0, 3)), 0x18, "OpSwitch needs an integer"),
    (module(inst(SPEC_OP, 1, 2, SPEC_OP, SPEC_OP)), 0x20, "with the value 52"),
    (module(inst(EXT_INST, 2, 3, 1, 1)), 0x20, "needs an OpExtInstImport"),
    (module(GLSL, inst(EXT_INST, 2, 3, 1, 9999)), 0x3C, "no GLSL.std.450 with the value 9999"),
    (module(GLSL, inst(EXT_INST, 2, 3, 1)), 0x2C, "no room"),
]

output = Path(sys.argv[1])
output.unlink(missing_ok=True)
for binary, offset, message in CASES:
    done = subprocess.run(["vir-dis", "-o", output], input=binary, capture_output=True, check=False)
    error = done.stderr.decode()
    assert error.startswith(f"<stdin>:+{offset:#x}: error: "), (message, error)
    assert message in error, (message, error)
    assert done.returncode == 1, message
    assert not output.exists(), message
