#!/usr/bin/env python3
"""Writes the wire programs of examples/. They are shaped as programs for a GPU are."""

import argparse
from pathlib import Path

from vir0.datatypes import F32, U32
from vir0.expressions import Expr, Var, binary, cast, invocation_id, literal, local_id, select, unary, workgroup_id
from vir0.program import Access, Buffer, Program, output, shared
from vir0.statements import GRID_SYNC, RETURN, Stmt, assign, barrier, if_, let, loop, region

LANES = 256
MATRIX_SIDE = 512
LINEAR_SIDE, LINEAR_GROUP = 4096, 128
SOFTMAX_ROWS, SOFTMAX_COLUMNS = 512, 4096
BINS = 256
SCAN_LANES = 1024

i, k, lane, total, value = map(Var, ["i", "k", "lane", "total", "value"])


def program(name: str, buffers: list[Buffer], *body: Stmt, lanes: int = LANES) -> Program:
    return Program(buffers, [region(name, *body)], (lanes, 1, 1), name)


def gelu() -> Program:
    """The tanh form of GELU, in place, on any number of values."""
    x = Buffer("x", F32, access=Access.READ_WRITE)
    inner = (value + value * value * value * 0.044715) * 0.7978845608
    return program(
        "gelu",
        [x],
        let(i, invocation_id()),
        if_(i < x.length(), let(value, x[i]), x.store(i, value * 0.5 * (unary("Tanh", inner) + 1.0))),
    )


def matmul() -> Program:
    """A lane for each element of the product of two square matrices."""
    n = MATRIX_SIDE
    a, b, c = Buffer("a", F32, n * n), Buffer("b", F32, n * n), output("c", F32, n * n)
    row, column = Var("row"), Var("column")
    return program(
        "matmul",
        [a, b, c],
        let(i, invocation_id()),
        if_(
            i < n * n,
            let(row, i / n),
            let(column, i % n),
            let(total, 0.0),
            loop(k, 0, n, assign(total, total + a[row * n + k] * b[k * n + column])),
            c.store(i, total),
        ),
    )


def linear_4bit() -> Program:
    """A lane for each output. A word holds the codes of 8 inputs in a row, and a weight is (code - 8) * scale."""
    n, words_in_group = LINEAR_SIDE, LINEAR_GROUP // 8
    x, codes = Buffer("x", F32, n), Buffer("codes", U32, n // 8 * n)
    scales, y = Buffer("scales", F32, n // LINEAR_GROUP * n), output("y", F32, n)
    group, partial, word = Var("group"), Var("partial"), Var("word")
    products = [x[k * 8 + j] * (cast(F32, word >> 4 * j & 15) - 8.0) for j in range(8)]
    return program(
        "linear_4bit",
        [x, codes, scales, y],
        let(i, invocation_id()),
        if_(i >= n, RETURN),
        let(total, 0.0),
        loop(
            group,
            0,
            n // LINEAR_GROUP,
            let(partial, 0.0),
            loop(
                k,
                group * words_in_group,
                (group + 1) * words_in_group,
                let(word, codes[k * n + i]),
                *(assign(partial, partial + product) for product in products),
            ),
            assign(total, total + partial * scales[group * n + i]),
        ),
        y.store(i, total),
    )


def tree_reduce(op: str, tile: Buffer, variable: Var) -> list[Stmt]:
    """Combines the variable over the workgroup, and gives the result to each lane."""
    half = Var("half")
    step = if_(lane < half, tile.store(lane, binary(op, tile[lane], tile[lane + half])))
    return [
        tile.store(lane, variable),
        barrier(),
        loop(k, 1, LANES.bit_length(), let(half, literal(LANES) >> k), step, barrier()),
        assign(variable, tile[0]),
        barrier(),
    ]


def softmax() -> Program:
    """A workgroup for each row."""
    size, turns = SOFTMAX_ROWS * SOFTMAX_COLUMNS, SOFTMAX_COLUMNS // LANES
    x, y, tile = Buffer("x", F32, size), output("y", F32, size), shared("tile", F32, LANES)
    first, peak = Var("first"), Var("peak")
    at = first + k * LANES
    return program(
        "softmax",
        [x, y, tile],
        if_(workgroup_id() >= SOFTMAX_ROWS, RETURN),
        let(lane, local_id()),
        let(first, workgroup_id() * SOFTMAX_COLUMNS + lane),
        let(peak, x[first]),
        loop(k, 1, turns, assign(peak, binary("Max", peak, x[at]))),
        *tree_reduce("Max", tile, peak),
        let(total, 0.0),
        loop(k, 0, turns, let(value, unary("Exp", x[at] - peak)), y.store(at, value), assign(total, total + value)),
        *tree_reduce("Add", tile, total),
        loop(k, 0, turns, y.store(at, y[at] / total)),
    )


def histogram() -> Program:
    """Counts any number of keys by their low byte, with an atomic for each."""
    keys, bins = Buffer("keys", U32), output("bins", U32, BINS)
    return program(
        "histogram",
        [keys, bins],
        let(i, invocation_id()),
        if_(i < keys.length(), let(Var("old"), bins.atomic("Add", keys[i] % BINS, 1))),
    )


def scan_workgroup(tile: Buffer, start: Expr) -> list[Stmt]:
    """Sets `total` to the sum of `start` over this lane and those before it."""
    distance = Var("distance")
    return [
        let(lane, local_id()),
        let(total, start),
        loop(
            k,
            0,
            SCAN_LANES.bit_length() - 1,
            let(distance, literal(1) << k),
            tile.store(lane, total),
            barrier(),
            assign(total, total + select(lane >= distance, tile[lane - distance], 0)),
            barrier(),
        ),
    ]


def prefix_sum() -> Program:
    """Three phases: each workgroup scans its block, the first scans the blocks' sums, and each adds its offset."""
    size = SCAN_LANES * SCAN_LANES
    x, y = Buffer("x", U32, size), output("y", U32, size)
    sums, tile = output("sums", U32, SCAN_LANES), shared("tile", U32, SCAN_LANES)
    at, block = invocation_id(), workgroup_id()
    return program(
        "prefix_sum",
        [x, y, sums, tile],
        region(
            "scan_blocks",
            *scan_workgroup(tile, x[at]),
            y.store(at, total),
            if_(lane.equals(SCAN_LANES - 1), sums.store(block, total)),
        ),
        GRID_SYNC,
        if_(block.equals(0), *scan_workgroup(tile, sums[local_id()]), sums.store(lane, total)),
        GRID_SYNC,
        if_(block > 0, y.store(at, y[at] + sums[block - 1])),
        lanes=SCAN_LANES,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the .vir0 files")
    folder = parser.parse_args().folder
    for example in gelu(), matmul(), linear_4bit(), softmax(), histogram(), prefix_sum():
        (folder / f"{example.entry_id}.vir0").write_bytes(example.encode())


if __name__ == "__main__":
    main()
