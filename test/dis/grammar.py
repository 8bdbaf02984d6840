# Each instruction and each enumerant of the core grammar is printed as spirv-as reads it.
# REQUIRES: spirv-tools
# RUN: %python %s

import json
import shutil
from pathlib import Path

from spirv import INT, UNDEF, check_round_trip, inst, module

PREFIX = Path(shutil.which("spirv-as")).parent.parent
GRAMMAR = json.loads((PREFIX / "include/spirv/unified1/spirv.core.grammar.json").read_bytes())
KINDS = {kind["kind"]: kind for kind in GRAMMAR["operand_kinds"]}
TYPE, VALUE = 1, 2
# The operands of these depend on each other. operands.spvasm has them.
LEFT_OUT = {"OpExtInstImport", "OpExtInst", "OpExtInstWithForwardRefsKHR", "OpSpecConstantOp", "OpTypeFloat"}
ids = iter(range(3, 1 << 20))
unseen = {name: list(kind.get("enumerants", [])) for name, kind in KINDS.items()}


def operand(name):
    kind = KINDS[name]
    if "bases" in kind:
        return [word for base in kind["bases"] for word in operand(base)]
    if "enumerants" in kind:
        enumerant = unseen[name].pop() if unseen[name] else kind["enumerants"][0]
        return [int(str(enumerant["value"]), 0), *operands(enumerant.get("parameters", []))]
    if name == "IdResult":
        return [next(ids)]
    return [{"IdResultType": TYPE, "LiteralString": b"text", "LiteralInteger": 32}.get(name, VALUE)]


def operands(listed):
    return [word for each in listed for word in operand(each["kind"])]


def instances(instruction):
    """One, and more for as long as they bring new enumerants."""
    while True:
        before = sum(map(len, unseen.values()))
        yield inst(instruction["opcode"], *operands(instruction.get("operands", [])))
        if sum(map(len, unseen.values())) == before:
            return


taken = [instruction for instruction in GRAMMAR["instructions"] if instruction["opname"] not in LEFT_OUT]
body = [each for instruction in taken for each in instances(instruction)]
check_round_trip(module(inst(INT, TYPE, 32, 0), inst(UNDEF, TYPE, VALUE), *body))
