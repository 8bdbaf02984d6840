"""Translates laddu's kernel graphs into models, and reads infer-shapes' verdict on them in laddu's terms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from . import RefusedError, Vir

OPS = {"cached": "column", "param": "parameter", "rconst": "constant", "cconst": "constant", "vector": "cvector"}
OPS |= {"matrix": "cmatrix", "matmul": "matmat"}
CLASSES = {"i": "invariant", "e": "event"}
LITERALS_LAST = {"powi", "component", "element"}

# laddu names the rule that an instruction broke.
OPERATIONS = {
    "unary operation": "real imag norm_sqr neg conj sqrt exp sin cos log powi",
    "binary operation": "add sub mul div",
    "atan2": "atan2",
    "addition": "sum",
    "multiplication": "product",
    "complex construction": "complex",
    "vector construction": "vector",
    "matrix construction": "matrix",
    "component": "component",
    "matrix element": "element",
    "matrix multiplication": "matmul",
    "matrix-vector multiplication": "matvec",
    "dot product": "dot",
    "linear solve": "solve",
    "specialized solve row": "solve_row",
    "specialized solve-row adjoint": "solve_row_adjoint",
    "derived instruction": "cached",
}
OPERATION_OF = {op: operation for operation, ops in OPERATIONS.items() for op in ops.split()}


@dataclass(frozen=True)
class Value:
    op: str
    literals: Sequence[str]
    operands: Sequence[int]
    declared: str  # As "m2x3/e", or empty.

    @staticmethod
    def parse(text: str) -> "Value":
        instruction, _, declared = text.partition(":")
        op, *words = instruction.split()
        literals = [word for word in words if not word.startswith("%")]
        return Value(op, literals, [int(word[1:]) for word in words if word.startswith("%")], declared.strip())


def declaration(shape: str) -> str:
    kind, _, event_class = shape.partition("/")
    extents = "".join(f", {extent}" for extent in re.findall(r"\d+", kind))
    name = {"c": "complex", "v": "cvector", "m": "cmatrix"}.get(kind[0])
    return f" : {f'{name}<f64{extents}>' if name else 'f64'} {CLASSES[event_class]}"


def shape_of(kind: str, event_class: str) -> str:
    letter = {"f": "r", "complex": "c", "cvector": "v", "cmatrix": "m"}[re.split(r"[<\d]", kind)[0]]
    return letter + "x".join(re.findall(r", (\d+)", kind)) + "/" + event_class[0]


def line_of(index: int, value: Value) -> str:
    literals = [literal.lower() for literal in value.literals]
    operands = [f"%v{operand}" for operand in value.operands]
    before = ""
    if value.op.startswith("solve_row"):  # The row is a value here, and not a slot.
        length = len(operands) if value.op == "solve_row" else literals.pop()
        before = f"%row{index} = column {literals[0]} : cvector<f64, {length}> "
        literals[0] = f"%row{index}"
    words = [*operands, *literals] if value.op in LITERALS_LAST else [*literals, *operands]
    ending = declaration(value.declared) if value.declared else ""
    return f"{before}%v{index} = {OPS.get(value.op, value.op)} {', '.join(words)}{ending}"


def fault_in(message: str, index: int, value: Value) -> str:
    if "but its kind is" in message:
        return f"KindMismatch %{index}"
    if "but its class is" in message:
        return f"ClassMismatch %{index}"
    if "than a u64 can count" in message:
        return f"InvalidShape %{index} matrix shape"
    is_empty = "takes at least 1 operand," in message
    return f"{'EmptyOperands' if is_empty else 'InvalidShape'} %{index} {OPERATION_OF[value.op]}"


def fault_in_results(message: str, sort: str, results: Sequence[int]) -> str:
    if "returns nothing" in message:
        return "EmptyCacheOutputs"
    if "the root of" in message:
        return f"InvalidShape %{results[0]} {'kernel root' if sort == 'scalar' else 'gradient primal root'}"
    place = re.search(r"result (\d+) .* part of its gradient", message)
    return f"GradientKindMismatch %{results[int(place[1]) - 1]}" if place else message


def verdict(vir: Vir, sort: str, results: Sequence[int], values: Sequence[Value]) -> str:
    """Either "ok" and the shape of each value, or the error. `sort` is scalar, gradient or cache."""
    lines = [f"model @m(){' tabulates' * (sort == 'cache')} {{"]
    lines += [line_of(index, value) for index, value in enumerate(values)]
    lines += [f"return {', '.join(f'%v{result}' for result in results)}", "}"]
    try:
        printed = vir.opt("\n".join(lines), "--passes=infer-shapes")
    except RefusedError as error:
        message = str(error).splitlines()[0]
        place = re.match(r"<stdin>:(\d+):", message)
        if not place:
            return message
        index = int(place[1]) - 2
        return (
            fault_in(message, index, values[index]) if index < len(values) else fault_in_results(message, sort, results)
        )
    return " ".join(["ok", *(shape_of(*found) for found in re.findall(r"%v\d+ = .* : (.*) (\w+)$", printed, re.M))])
