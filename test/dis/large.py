# Neither the text nor the work grows faster than the module.
# RUN: %python %s

import re

from spirv import FUNCTION_STORAGE, INT, NAME, POINTER, UNDEF, VOID, disassemble, inst, module

COUNT = 30_000


def names(binary):
    text = disassemble(binary)
    assert len(text) < (20 << 20) + 64 * len(binary)
    found = re.findall(rb"^ *%(\w+) = ", text, re.MULTILINE)
    assert len(set(found)) == len(found)
    return found


def named(wanted):
    ids = range(2, 2 + len(wanted))
    debug = (inst(NAME, id, name) for id, name in zip(ids, wanted, strict=True))
    return module(*debug, inst(VOID, 1), *(inst(UNDEF, 1, id) for id in ids))


nested = names(module(inst(INT, 1, 32, 1), *(inst(POINTER, id + 1, FUNCTION_STORAGE, id) for id in range(1, COUNT))))
assert len(nested) == COUNT
assert nested[100] == b"_ptr_Function_" * 100 + b"int"

assert names(named([b"x"] * COUNT))[-1] == b"x_%d" % (COUNT - 2)
assert names(named([b"x_%d" % i for i in range(COUNT)] + [b"x"] * COUNT))[-1] == b"x_%d" % (2 * COUNT - 2)

LONG = b"a" * 200_000
assert names(named([LONG]))[-1] == LONG
assert names(named([LONG]) + b"".join(inst(UNDEF, 2, id) for id in range(3, COUNT)))[1] == b"2"

assert names(module(inst(VOID, 0xFFFFFFFE), inst(UNDEF, 0xFFFFFFFE, 1 << 31), bound=0xFFFFFFFF)) == [
    b"void",
    b"2147483648",
]
